// What the attention operators share.
import { where } from '../../functions/broadcast.js';
import { concat } from '../../functions/join.js';
import { call } from '../../runtime/call.js';
import { showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape } from '../errors.js';
import type { Frame } from '../frame.js';
import { dim, widened } from '../values.js';
import { positions } from './indexing.js';

/** [batch, heads, length, depth], from that or from [batch, length, heads * depth]. */
export function splitHeads(x: Tensor, heads: number): Tensor {
  if (x.ndim === 4) return x;
  checkShape(
    x.ndim === 3 && Number.isInteger(heads) && heads > 0 && dim(x, 2) % heads === 0,
    () => `cannot split shape ${showShape(x.shape)} into ${String(heads)} heads`,
  );
  return x.reshape([dim(x, 0), dim(x, 1), heads, dim(x, 2) / heads]).swapaxes(1, 2);
}

export const joinHeads = (x: Tensor): Tensor => x.swapaxes(1, 2).reshape([dim(x, 0), dim(x, 2), dim(x, 1) * dim(x, 3)]);

/** Keys or values, after those of a cache. */
export const afterPast = (past: Tensor | undefined, fresh: Tensor, { caches }: Frame, axis = 2): Tensor =>
  past ? (caches?.append(past, fresh, axis) ?? concat([past, fresh], axis)) : fresh;

/** One mask that does what both do. A bool mask says what may be seen, and a float one is added. */
export function both(a: Tensor | undefined, b: Tensor | undefined): Tensor | undefined {
  if (!a || !b) return a ?? b;
  if (a.dtype === 'bool') return b.dtype === 'bool' ? a.logicalAnd(b) : where(a, b, -Infinity);
  return b.dtype === 'bool' ? both(b, a) : widened(a).add(b);
}

export interface Attending {
  /** Each of [batch, heads, length, depth]. */
  readonly q: Tensor;
  readonly k: Tensor;
  readonly v: Tensor;
  readonly mask?: Tensor | undefined;
  readonly scale?: number | undefined;
  readonly softcap?: number;
  /** The key that lines up with the first query: one number, or one for each of the batch. */
  readonly offset?: number | Tensor;
  /** How many keys before and after its own a query sees. */
  readonly before?: number;
  readonly after?: number;
}

function windowMask({ q, k, offset = 0, before = Infinity, after = Infinity }: Attending): Tensor | undefined {
  if (before === Infinity && after === Infinity) return undefined;
  const places = positions(dim(q, 2))
    .expandDims(1)
    .add(typeof offset === 'number' ? offset : offset.reshape([-1, 1, 1, 1]));
  const ahead = positions(dim(k, 2)).sub(places);
  const limit = 2 ** 31 - 1;
  return ahead.le(Math.min(after, limit)).logicalAnd(ahead.ge(-Math.min(before, limit)));
}

/** The scores after each stage: scaled, capped, masked and normalised. Then the result. */
export function attendInStages(settings: Attending): Tensor[] {
  const { q, k, v, mask, scale = dim(q, 3) ** -0.5, softcap = 0 } = settings;
  const repeated = (x: Tensor): Tensor =>
    dim(x, 1) === dim(q, 1) ? x : x.repeat(Math.floor(dim(q, 1) / dim(x, 1)), 1);
  const scores = widened(q).matmul(repeated(k).matrixTranspose()).mul(scale);
  const capped = softcap ? scores.div(softcap).tanh().mul(softcap) : scores;
  const masked = both(capped, both(mask, windowMask(settings))) as Tensor;
  const isBlind = masked.eq(-Infinity).all(-1, { keepdims: true });
  const weights = where(isBlind, 0, where(isBlind, 0, masked).softmax());
  return [scores, capped, masked, weights, weights.matmul(repeated(v))].map((each) => cast(each, q.dtype));
}

/** A query that sees no key gives zeros. */
export function attend(settings: Attending): Tensor {
  const { q, k, v, mask, scale, softcap, offset = 0, before = Infinity, after } = settings;
  if (softcap) return attendInStages(settings)[4] as Tensor;
  const isCausal = before === Infinity && after === 0 && (offset === 0 || offset === dim(k, 2) - dim(q, 2));
  return call('attention', q, k, v, isCausal ? mask : both(mask, windowMask(settings)), isCausal, offset !== 0, scale);
}
