// Reverse-mode gradients.
import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { markAsChild } from '../runtime/returned.js';
import { runPass } from './pass.js';
import type { Tensor } from './tensor.js';
import type { Operand } from './types.js';

/** The options of `backward`. */
export interface BackwardOptions {
  /** Keeps the tape, so that another pass can go through it. */
  retainGraph?: boolean;
}

/** Only a leaf that a pass has reached has one. */
const gradientOf = <D extends DType>(leaf: Tensor<D>): Tensor<D> | undefined => call('grad', leaf);

/** A new handle to the leaf's gradient, which no `tidy` frees but through the leaf. */
export function adoptGradient<D extends DType>(leaf: Tensor<D>): Tensor<D> | undefined {
  const gradient = gradientOf(leaf)?.keep();
  if (gradient) markAsChild(gradient, leaf);
  return gradient;
}

export function backward(result: Tensor, seed?: Operand, options?: BackwardOptions): void {
  const { retainGraph } = checkOptions('backward', options, ['retainGraph']);
  runPass('backward', result, { seed, retainGraph });
}
