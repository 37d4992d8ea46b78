import type { DType } from '../dtype.js';
import { refuseOptions } from '../options.js';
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

/** A test fails if a method that would ignore options is missing here. */
const WITHOUT_OPTIONS = `asReadOnly asStrided astype broadcastTo clone contiguous copyFrom detach diag diff dot
expandDims fill flatten flip indexAdd isin maskedAssign maskedFill maskedSelect matrixTranspose moveaxis nonzero
outer put putAlongAxis repeat reshape roll scatterAdd set split squeeze swapaxes take takeAlongAxis tensordot tile
toImageData toTypedArray transpose tril triu unfold unique uniqueAll uniqueCounts uniqueInverse unstack vecdot`;

const methods = Tensor.prototype as unknown as Record<string, (...args: unknown[]) => unknown>;
for (const name of WITHOUT_OPTIONS.split(/\s/)) {
  const method = methods[name];
  function value(this: Tensor, ...args: unknown[]): unknown {
    refuseOptions(name, args.at(-1));
    return method?.apply(this, args);
  }
  Object.defineProperty(methods, name, { value, writable: true, configurable: true });
}

// Minifiers rename classes.
Object.defineProperty(Tensor, 'name', { value: 'Tensor' });
wrapResultsIn(Tensor);
