// Turns a checkpoint into layers without holding any weight twice.
import { type Device, type Tensor, tidy } from 'flattensor';
import { pack, type PackedWeight } from 'flattensor/nn';

import type { Precision } from '../models/catalog.js';

/** A linear or convolutional layer, ready for the kernels. */
export interface Packed {
  weight: PackedWeight;
  bias: Tensor;
}

/** Owns a model's weights. Each tensor of the checkpoint is taken once, and freed as soon as it is packed. */
export class Weights {
  readonly #unused: Map<string, Tensor>;
  readonly #owned: (Tensor | PackedWeight)[] = [];
  readonly #device: Device;

  /** Packed layers go to `device`. */
  constructor(checkpoint: Record<string, Tensor>, device: Device = 'cpu') {
    this.#unused = new Map(Object.entries(checkpoint));
    this.#device = device;
  }

  own<T extends Tensor | PackedWeight>(value: T): T {
    this.#owned.push(value);
    return value;
  }

  take(name: string): Tensor {
    const tensor = this.#unused.get(name);
    if (!tensor) throw new Error(`the weights are for another model: they have no ${name}`);
    this.#unused.delete(name);
    return this.own(tensor);
  }

  /** A tensor computed from others of the checkpoint. Those that `compute` takes are freed afterwards. */
  derive(compute: () => Tensor): Tensor {
    const before = this.#owned.length;
    const result = tidy(compute);
    for (const input of this.#owned.splice(before)) input.dispose();
    return this.own(result);
  }

  /** Packs a weight, and frees the original. */
  pack(weight: Tensor, bias: Tensor, precision: Precision): Packed {
    const packed = this.own(pack(weight, precision === 'int8' ? { dtype: 'int8' } : {}));
    weight.dispose();
    if (this.#device === 'cpu') return { weight: packed, bias };
    const moved = { weight: this.own(packed.gpu()), bias: this.own(bias.gpu()) };
    packed.dispose();
    return moved;
  }

  dropUnused(): void {
    for (const tensor of this.#unused.values()) tensor.dispose();
    this.#unused.clear();
  }

  dispose(): void {
    this.dropUnused();
    for (const value of this.#owned.splice(0)) value.dispose();
  }
}

/** Passes `x` through layers. It is freed, as is all that each layer makes once the next has read it. */
export function through<Layer>(x: Tensor, layers: Layer[], apply: (x: Tensor, layer: Layer) => Tensor): Tensor {
  return layers.reduce((input, layer) => {
    const output = tidy(() => apply(input, layer));
    input.dispose();
    return output;
  }, x);
}
