import { runPass } from './pass.js';
import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call, callAs } from '../runtime/call.js';
import { markAsChild } from '../runtime/returned.js';
import { ProductMethods } from './products.js';
import type { Tensor } from './tensor.js';
import type { Operand } from './types.js';

/** The options of `backward`. */
export interface BackwardOptions {
  /** Keeps the tape, so that another pass can go through it. */
  retainGraph?: boolean;
}

/** Reverse-mode gradients. */
export abstract class GradientMethods<out D extends DType> extends ProductMethods<D> {
  /** The handle that `grad` gave out. Later passes add into its storage, so it stays current. */
  #grad: Tensor<D> | undefined;

  /**
   * The sum of the gradients that `backward` has brought to this leaf, or null if there is none. The leaf owns it: it
   * outlives a `tidy`, and is disposed with the leaf or when replaced. Assign null to clear it, or a tensor to copy.
   */
  get grad(): Tensor<D> | null {
    if (this.#grad?.isDisposed !== false) {
      this.#grad = call<Tensor<D> | undefined>('grad', this)?.keep();
      if (this.#grad) markAsChild(this.#grad, this);
    }
    return this.#grad ?? null;
  }

  /** Replaces the gradient, or with `null` frees it. */
  set grad(value: Tensor | null) {
    if (this.#grad?.isDisposed === false && value === this.#grad) return;
    callAs('grad', 'setGrad', this, value);
    this.#dropGrad();
  }

  /** False for the result of a recorded op. Only leaves collect a `grad`. */
  get isLeaf(): boolean {
    return call('isLeaf', this);
  }

  /**
   * Adds the gradient of this tensor to the `grad` of each leaf that it was computed from, and frees the tape.
   * A tensor of more than one element needs `gradient`, of its own shape, to start from.
   */
  backward(gradient?: Operand, options?: BackwardOptions): void {
    const { retainGraph } = checkOptions('backward', options, ['retainGraph']);
    runPass('backward', this, { seed: gradient, retainGraph });
  }

  /** A view of the same elements that does not require gradients. */
  detach(): Tensor<D> {
    return call('detach', this);
  }

  /** Frees this, and its `grad`. Its storage lives until its last view is gone. A second call does nothing. */
  override dispose(): void {
    if (this.#grad !== undefined) this.#dropGrad();
    super.dispose();
  }

  #dropGrad(): void {
    this.#grad?.dispose();
    this.#grad = undefined;
  }
}
