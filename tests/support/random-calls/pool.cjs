const { Tensor } = require('flattensor');
const { InferenceSession } = require('flattensor/ort');

/** A larger view is a fair result, but an op on it would rightly take long. */
const MAX_POOLED_SIZE = 10_000;

/** What an episode has made. */
class Pool {
  tensors = [];
  objects = [];
  #owned = new Set();

  add(value) {
    if (typeof value !== 'object' || value === null || this.#owned.has(value)) return value;
    this.#owned.add(value);
    const isPlain = [Object.prototype, Array.prototype, null].includes(Object.getPrototypeOf(value));
    if (isPlain) for (const member of Object.values(value)) this.add(member);
    else if (value instanceof Tensor) this.#addTensor(value);
    // A typed array may be the `.data` of a tensor that is disposed later.
    else this.objects.push(ArrayBuffer.isView(value) ? value.slice() : value);
    return value;
  }

  /** Makes the arguments in order, since a recipe may use what an earlier one made. */
  async make(recipes) {
    const values = [];
    for (const recipe of recipes) values.push(await recipe(this));
    return values;
  }

  #addTensor(x) {
    if (x.isDisposed || x.size <= MAX_POOLED_SIZE) this.tensors.push(x);
  }

  async dispose() {
    for (const value of this.#owned) {
      if (value instanceof InferenceSession) await value.release();
      else value.dispose?.();
    }
  }
}

module.exports = { Pool };
