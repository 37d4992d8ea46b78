import { describe, fail } from '../errors.js';
import { isPlainObject } from '../options.js';

/** All that an {@link Rng} is, in a form that survives JSON and `postMessage`. */
export interface RngState {
  /** The seed, in decimal. */
  readonly seed: string;
  /** How many calls have drawn from the generator. */
  readonly calls: number;
}

/** The `RandomKey` of src/ops/create/random.h. */
type RandomKey = readonly [seedLow: number, seedHigh: number, calls: number];

/** @internal Runs an op with the next key of `rng`, or of an unseeded generator. One that throws uses no key up. */
export let withRandomKey: <T>(op: string, rng: Rng | undefined, draw: (key: RandomKey) => T) => T;

let unseeded: Rng | undefined;

function isState(value: unknown): value is RngState {
  if (!isPlainObject(value)) return false;
  const { seed, calls } = value;
  return typeof seed === 'string' && /^\d{1,20}$/.test(seed) && Number.isSafeInteger(calls) && Number(calls) >= 0;
}

/**
 * A seeded source of random numbers (Philox 4x32-10), for the `rng` option. The same calls give the same values in
 * every engine, on every CPU and with any number of threads. It needs no disposal. It is not for cryptography.
 */
export class Rng {
  /** A snapshot, from which `new Rng(state)` goes on as this generator would. */
  declare readonly state: RngState;
  readonly #seed: bigint;
  #calls = 0;

  static {
    withRandomKey = (op, rng = (unseeded ??= new Rng()), draw) => {
      if (Object(rng) !== rng || !(#seed in rng)) fail('ARGUMENT', op, `rng must be an Rng, got ${describe(rng)}`);
      const result = draw([Number(rng.#seed & 0xffffffffn), Number(rng.#seed >> 32n), rng.#calls]);
      ++rng.#calls;
      return result;
    };
  }

  /** Starts from an integer, of which the low 64 bits count; from a saved `state`; or else from an arbitrary seed. */
  constructor(seed: number | bigint | RngState = Math.floor(Math.random() * 2 ** 53)) {
    if (isState(seed)) {
      this.#calls = seed.calls;
    } else if (typeof seed !== 'bigint' && !Number.isInteger(seed)) {
      fail('ARGUMENT', 'Rng', `the seed must be an integer or the state of an Rng, got ${describe(seed)}`);
    }
    this.#seed = BigInt.asUintN(64, BigInt(typeof seed === 'object' ? seed.seed : seed));
    // Deep comparisons see only own, enumerable properties.
    Object.defineProperty(this, 'state', { enumerable: true, get: () => this.toJSON() });
  }

  /** @internal With a tag, Vue does not wrap this in a proxy, which would have no private fields. */
  get [Symbol.toStringTag](): string {
    return 'Rng';
  }

  /** The {@link state}, for `JSON.stringify`. */
  toJSON(): RngState {
    return { seed: String(this.#seed), calls: this.#calls };
  }
}
