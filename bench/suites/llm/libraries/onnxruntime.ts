import { onnxPage } from './onnx.js';

export const { load, generate } = onnxPage('onnxruntime-web');
