// Recipes for arguments. A recipe is a function of the pool of earlier results, so that it can be used again.
const { Tensor, tensor } = require('flattensor');
const { DTYPES } = require('../checks/naive.cjs');
const { packed } = require('./arguments.cjs');

const SHAPES = [
  [],
  [1],
  [2],
  [3],
  [4],
  [0],
  [2, 2],
  [2, 3],
  [3, 2],
  [4, 4],
  [1, 4],
  [2, 0],
  [2, 3, 4],
  [1, 2, 4],
  [2, 2, 2],
];
const IMAGE_SHAPES = [
  [1, 2, 4, 4],
  [2, 2, 2, 2],
  [2, 1, 3, 3],
  [1, 1, 1, 1],
  [0, 2, 3, 3],
  [1, 2, 0, 4],
];
const ODD_SHAPES = [[70, 70], [0, 2 ** 31], [2 ** 32 - 1, 0], [65535, 0, 65535], [1, 2 ** 30, 0, 2], Array(16).fill(1)];
const ODD_NUMBERS = [0.5, -0, NaN, Infinity, -Infinity, 17, 255, 65536, 2 ** 31 - 1, 2 ** 31, -(2 ** 31), 2 ** 32];
const HUGE_NUMBERS = [2 ** 32 + 1, 2 ** 53, 2 ** 62, 2 ** 63, -(2 ** 63), 1e300, 2n ** 63n, -(2n ** 63n), 2n ** 64n];
const TEXTS = ['', 'a', '1:', '::-1', '...', 'ij,jk', '...i,...i->...', 'ii->i', '__proto__', '\ud800'];
const OTHER_TYPES = [
  ...[() => null, () => true, () => false, () => 1n, () => Symbol('odd'), () => () => 1, () => new Date(0)],
  ...[() => ({}), () => Object.create(null), () => new Map(), () => [[[1]]], () => Array(3), () => Array(17).fill(1)],
  ...[() => Uint8Array.of(1, 0, 0, 1), () => Float32Array.of(1, 2), () => new ArrayBuffer(8), () => [true, false]],
  () => ({ re: 1, im: -2 }),
  () => Object.create(Tensor.prototype),
  // Like a tensor, it has a shape, a dtype and a handle.
  packed([2, 2]),
  () => ({ data: new Uint8ClampedArray(8), width: 2, height: 1 }),
];
const VIEWS = [(x) => x, (x) => x, (x) => x.T, (x) => x.flip(), (x) => x.asReadOnly()];

class Recipes {
  #state;

  constructor(seed) {
    this.#state = Math.imul(seed, 0x9e3779b1) | 1;
  }

  /** Marsaglia's xorshift. */
  below(count) {
    for (const shift of [13, -17, 5]) this.#state ^= shift > 0 ? this.#state << shift : this.#state >>> -shift;
    return (this.#state >>> 0) % count;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  constant(choices) {
    const value = this.pick(choices);
    return () => structuredClone(value);
  }

  number() {
    return this.constant(this.below(5) > 0 ? [0, 1, 1, 2, 2, 3, 4, -1, -2] : this.pick([ODD_NUMBERS, HUGE_NUMBERS]));
  }

  list(member) {
    const members = Array.from({ length: this.pick([0, 1, 2, 2, 2, 3, 4]) }, member);
    if (this.below(2) === 0) members.fill(members[0]);
    return (pool) => members.map((each) => each(pool));
  }

  tensor() {
    if (this.below(4) === 0) return this.earlier('tensors');
    const shape = this.pick(this.pick([SHAPES, SHAPES, SHAPES, IMAGE_SHAPES, IMAGE_SHAPES, ODD_SHAPES]));
    const dtype = this.pick(['float32', 'float32', 'float32', 'int32', this.pick(DTYPES), this.pick(DTYPES)]);
    const elements = this.pick([[0, 1], [1, 2, 0], [-1, 1], ODD_NUMBERS]);
    const [view, isDisposed] = [this.pick(VIEWS), this.below(40) === 0];
    const requiresGrad = /float|complex/.test(dtype) && this.below(3) === 0;
    return (pool) => {
      const length = shape.reduce((product, size) => product * size, 1);
      const values = Float64Array.from({ length }, (_, index) => elements[index % elements.length]);
      const x = pool.add(
        tensor(dtype === 'string' ? Array.from(values, String) : values, { shape, dtype, requiresGrad }),
      );
      const result = pool.add(view(x));
      if (isDisposed) result.dispose();
      return result;
    };
  }

  /** One of the latest results of a kind. */
  earlier(kind) {
    const age = this.below(6);
    return (pool) => pool[kind].at(-1 - (age % pool[kind].length));
  }

  /** An options object with some of the keys that the callee is known to take. */
  options(hints) {
    const entries = Array.from({ length: 1 + this.below(2) }, () => {
      const key = this.pick(hints.keys);
      return [key, key === 'dtype' && this.below(4) > 0 ? this.constant(DTYPES) : this.pick(this.#makers(hints))()];
    });
    return (pool) => Object.fromEntries(entries.map(([key, recipe]) => [key, recipe(pool)]));
  }

  #makers(hints) {
    return [
      ...Array(6).fill(() => this.tensor()),
      ...Array(5).fill(() => this.number()),
      ...Array(2).fill(() => this.list(() => this.number())),
      ...Array(2).fill(() => this.list(() => this.tensor())),
      () => this.list(() => this.list(() => this.number())),
      () => this.constant([undefined, null, true, false]),
      () => this.constant(this.pick([TEXTS, hints.words])),
      () => this.constant(DTYPES),
      () => (pool) => (x) => (x instanceof Tensor ? pool.add(x.sum()) : x),
      () => this.pick(OTHER_TYPES),
      () => this.earlier('objects'),
    ];
  }

  /** What `previous` gives, with one byte or one member at any depth changed or dropped. */
  changedWithin(previous, hints) {
    const [place, byte, isDropped] = [
      this.below(2 ** 30),
      this.pick([0, 1, 0x7f, 0xff, this.below(256)]),
      this.below(6) === 0,
    ];
    const other = this.replacement(undefined, hints);
    const change = (value, pool, choice) => {
      if (ArrayBuffer.isView(value) && value.BYTES_PER_ELEMENT === 1) {
        // Headers come first.
        const at = (choice >> 1) % (choice % 2 ? value.length : Math.min(value.length, 256));
        return isDropped ? value.subarray(0, at) : Uint8Array.from(value).fill(byte, at, at + 1);
      }
      const isPlain = [Object.prototype, Array.prototype].includes(Object.getPrototypeOf(value ?? 0));
      const keys = isPlain ? Object.keys(value) : [];
      if (keys.length === 0 || (choice !== place && choice % 3 === 0)) return isDropped ? undefined : other(pool);
      const key = keys[(choice >> 2) % keys.length];
      const copy = Array.isArray(value) ? value.slice() : { ...value };
      copy[key] = change(value[key], pool, choice >> 6);
      // In a list, this leaves a hole.
      if (copy[key] === undefined && choice % 2 === 0) delete copy[key];
      return copy;
    };
    return async (pool) => change(await previous(pool), pool, place);
  }

  /** Usually a recipe of the same kind as `previous`, if there is one. */
  replacement(previous, hints) {
    const makers = [...this.#makers(hints), ...Array(5).fill(() => this.options(hints))];
    const make = previous && this.below(3) > 0 ? (previous.make ?? this.pick(makers)) : this.pick(makers);
    const recipe = make();
    return Object.assign((pool) => recipe(pool), { make });
  }
}

module.exports = { Recipes };
