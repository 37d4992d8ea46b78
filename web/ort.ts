/**
 * The API of onnxruntime-web, over `flattensor/onnx`.
 * @module flattensor/ort
 */
import { env } from './ort/env.js';
import { InferenceSession } from './ort/session.js';
import { Tensor } from './ort/tensor.js';

export type { Env } from './ort/env.js';
export { env, InferenceSession, Tensor };

/** The same three, for `import ort from 'flattensor/ort'`. */
const ort = { env, InferenceSession, Tensor };
export default ort;
