/**
 * Runs ONNX models.
 * @module flattensor/onnx
 */
export { loadOnnx, type OnnxOptions } from './onnx/load.js';
export type { OnnxModel, OnnxValue, ProfileEntry, RunOptions } from './onnx/model.js';
export type { ValueInfo } from './tensor/declared.js';
