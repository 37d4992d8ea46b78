// What the three models share: turning a checkpoint into layers without holding any weight twice.
import { type Tensor, tidy } from 'flattensor';
import { pack, type PackedWeight } from 'flattensor/nn';

export type Precision = 'float32' | 'int8';

/** A linear or convolutional layer, ready for the kernels. */
export interface Packed {
  weight: PackedWeight;
  bias: Tensor;
}

export interface Norm {
  weight: Tensor;
  bias: Tensor;
}

/** Owns a model's weights. Each tensor of the checkpoint is taken once, and freed as soon as it is packed. */
export class Weights {
  readonly #unused: Map<string, Tensor>;
  readonly #owned: (Tensor | PackedWeight)[] = [];

  constructor(checkpoint: Record<string, Tensor>) {
    this.#unused = new Map(Object.entries(checkpoint));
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

  norm(name: string): Norm {
    return { weight: this.take(`${name}.weight`), bias: this.take(`${name}.bias`) };
  }

  /** Packs a weight, and frees the original. */
  pack(weight: Tensor, bias: Tensor, precision: Precision): Packed {
    const packed = this.own(pack(weight, precision === 'int8' ? { dtype: 'int8' } : {}));
    weight.dispose();
    return { weight: packed, bias };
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

/** Views `[batch, length, 3 * width]` as the queries, keys and values: `[3, batch, heads, length, depth]`. */
export function splitHeads(x: Tensor, heads: number): Tensor {
  return x.reshape([...x.shape.slice(0, 2), 3, heads, -1]).transpose([2, 0, 3, 1, 4]);
}

/** Turns `[batch, heads, length, depth]` into the shape of `like`, which is `[batch, length, width]`. */
export function mergeHeads(x: Tensor, like: Tensor): Tensor {
  return x.swapaxes(1, 2).reshape(like.shape);
}
