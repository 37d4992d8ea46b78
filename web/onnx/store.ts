import type { PackedWeight } from '../nn/pack.js';
import type { Handle } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import { Constant, type Holdings } from './constant.js';
import { Edge } from './node.js';
import type { Sizes } from './values.js';

/** Makes a model's edges, and owns its memory. */
export class Store implements Holdings {
  readonly owned = new Set<Handle>();
  bytes = 0;
  #count = 0;
  readonly #constants: Edge[] = [];

  edge(): Edge {
    return new Edge(this.#count++);
  }

  /** Takes over the value. */
  constant(value: Tensor | Sizes | PackedWeight): Edge {
    const edge = new Edge(this.#count++, new Constant(value, this));
    if (!edge.constant?.sizes) this.#constants.push(edge);
    return edge;
  }

  /** Frees the constants that nothing reads. */
  closeUnused(): void {
    for (const { uses, constant } of this.#constants.splice(0)) if (uses === 0) constant?.close();
  }

  dispose(): void {
    for (const handle of this.owned) handle.dispose();
    this.owned.clear();
    this.#constants.length = this.bytes = 0;
  }
}
