import type { DType } from '../dtype.js';
import { wrapResultsIn } from '../runtime/call.js';
import { GradientMethods } from './gradients.js';

/**
 * An n-dimensional array in WASM memory. Ops are synchronous, leave their inputs as they are, and return
 * new tensors, which `dispose()`, `using` or `tidy()` frees.
 *
 * Each family of methods is a class in its own file, and each extends the one before.
 */
export class Tensor<out D extends DType = DType> extends GradientMethods<D> {
  /** @internal */
  get [Symbol.toStringTag](): string {
    return 'Tensor';
  }
}

// Minifiers rename classes.
Object.defineProperty(Tensor, 'name', { value: 'Tensor' });
wrapResultsIn(Tensor);
