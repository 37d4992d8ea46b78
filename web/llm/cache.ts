// The keys and values of the tokens that a decoder has read.
import { empty } from '../functions/create.js';
import type { Device } from '../runtime/devices.js';
import { tidy } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Design } from './design.js';

const GROWTH = 1.5;
const STEP_TOKENS = 256;

export class Cache {
  readonly tokens: number[] = [];
  /** Each layer's keys and then its values, as `[1, heads, capacity, depth]`. */
  readonly #stores: Tensor[];
  #isSpoilt = false;

  constructor(
    private readonly design: Design,
    private readonly dtype: 'float16' | 'float32',
    private readonly context: number,
    private readonly device: Device,
  ) {
    this.#stores = tidy(() => design.layers.flatMap(() => [this.#allocate(0), this.#allocate(0)]));
    for (const store of this.#stores) store.keep();
  }

  /** Forgets all but the start that it has in common with these tokens, and at most `limit` of that. */
  keepPrefix(tokens: readonly number[], limit: number): void {
    let length = 0;
    while (length < limit && this.tokens[length] === tokens[length]) ++length;
    this.tokens.length = length;
  }

  /** After work on the GPU has failed, the stores would pass that failure on to every later step. */
  spoil(): void {
    this.tokens.length = 0;
    this.#isSpoilt = true;
  }

  /** Makes room for so many tokens, one store at a time, so that the larger ones can reuse the smaller ones' memory. */
  reserve(length: number): void {
    const stores = this.#stores;
    const capacity = this.#isSpoilt ? 0 : (stores.at(-1)?.shape[2] ?? 0);
    if (length <= capacity) return;
    const wanted = Math.min(this.context, STEP_TOKENS * Math.ceil(Math.max(length, capacity * GROWTH) / STEP_TOKENS));
    const used = [0, this.tokens.length] as const;
    for (const [index, old] of stores.entries()) {
      stores[index] = tidy(() => {
        const larger = this.#allocate(wanted);
        larger.slice('...', used, []).copyFrom(old.slice('...', used, []));
        return larger.keep();
      });
      old.dispose();
    }
    this.#isSpoilt = false;
  }

  /** Writes new rows after those of `tokens`, and gives a view of the rows from `first` to the last new one. */
  extend(store: number, rows: Tensor, first: number, end: number): Tensor {
    const all = this.#stores[store] as Tensor;
    all.slice('...', [this.tokens.length, end], []).copyFrom(rows);
    return all.slice('...', [first, end], []);
  }

  dispose(): void {
    for (const store of this.#stores) store.dispose();
  }

  #allocate(capacity: number): Tensor {
    return empty([1, this.design.keyHeads, capacity, this.design.depth], { dtype: this.dtype, device: this.device });
  }
}
