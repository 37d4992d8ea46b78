export { customGrad, noGrad, type CustomRule } from './recording.js';
export { grad, valueAndGrad, type TensorTree } from './transforms.js';
export type { BackwardOptions } from '../tensor/gradients.js';
