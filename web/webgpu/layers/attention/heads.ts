// What the kernels of attention share: where each head's matrices are, and how a product becomes a score.
import { countOf } from '../../../shapes.js';
import type { Attributes, Optional } from '../../primitive.js';
import { locate } from '../../shaders/indexing.js';
import type { Numbers, Signature } from '../../shaders/kernel.js';
import { broadcast, commonDivisor, dim, merged, stride, type View } from '../../views.js';

/** @internal */
export interface Heads {
  readonly reads: { readonly q: View; readonly k: View; readonly v: View; readonly mask: Optional };
  /** Over the whole batch. */
  readonly count: number;
  /** So many neighbouring heads have the same keys and values. */
  readonly sharing: number;
  readonly ints: Numbers & Readonly<Record<'queries' | 'keys' | 'depth' | 'width' | 'diagonal', number>>;
  readonly floats: Numbers;
}

const NAMES = ['q', 'k', 'v', 'mask'] as const;

/** @internal `out` is the result of the forward direction, and is not empty. */
export function headsOf({ diagonal, scale }: Attributes<'Attend'>, reads: Heads['reads'], out: View): Heads {
  const { q, k, v } = reads;
  const [batch, heads] = [out.shape.slice(0, -3), dim(out, -3)];
  const views = NAMES.map((name) => reads[name] ?? q);
  const strides = views.map((view) => broadcast(view, [...batch, 1, 1, 1]).strides);
  const walk = merged(batch, strides);
  const layouts = views.flatMap((view, index): [string, number | number[]][] => {
    const [name, own] = [NAMES[index] as string, strides[index] as number[]];
    return [
      [`${name}_batch`, walk.strides[index] as number[]],
      [`${name}_share`, heads / dim(view, -3)],
      [`${name}_head`, stride(view, -3)],
      [`${name}_row`, own.at(-2) as number],
      [`${name}_column`, own.at(-1) as number],
    ];
  });
  const sizes = { queries: dim(q, -2), keys: dim(k, -2), depth: dim(q, -1), width: dim(v, -1) };
  return {
    reads,
    count: countOf(batch) * heads,
    sharing: commonDivisor(heads / dim(k, -3), heads / dim(v, -3)),
    ints: { ...Object.fromEntries(layouts), ...sizes, diagonal, heads, batch: walk.sizes },
    floats: { scale },
  };
}

/** @internal */
export function headsSource({ lanes, lengths }: Signature): string {
  const mask = 'mask(mask_start + min(query, p.queries - 1) * p.mask_row + min(key, p.keys - 1) * p.mask_column)';
  const bias = !lanes.mask ? '' : ` + ${lanes.mask === 'f32' ? mask : `select(0, -infinity(), ${mask} == 0)`}`;
  const places = Object.fromEntries(NAMES.map((name) => [`${name}_at`, `${name}_batch`]));
  return /* wgsl */ `
// Shifts start here, since a hidden score could not be measured from minus infinity.
const LOWEST = -0x1.fffffep127f;
struct Starts { q: i32, k: i32, v: i32, mask: i32 }
fn starts_of(head: i32) -> Starts {
  ${locate('head / p.heads', 'batch', lengths.batch as number, places)}
  return Starts(${NAMES.map((name) => `${name}_at + head % p.heads / p.${name}_share * p.${name}_head`).join(', ')});
}
fn score_of(product: f32, mask_start: i32, query: i32, key: i32) -> f32 {
  let is_hidden = (query >= p.queries) | (key >= p.keys) | (key - query > p.diagonal);
  return select(product * p.scale${bias}, -infinity(), is_hidden);
}
fn ranks(x: vec4f) -> vec4i { return bitcast<vec4i>(x) ^ ((bitcast<vec4i>(x) >> vec4(31)) & vec4(0x7fffffff)); }
// A NaN may lose, since it spoils its own weight anyway.
fn larger(a: vec4f, b: vec4f) -> vec4f { return select(a, b, ranks(b) > ranks(a)); }
// For x up to 0. The platform's exp is least accurate where weights are least, and negligible ones are zero, as on the CPU.
fn exps(x: vec4f) -> vec4f {
  let size = bitcast<vec4u>(x) & vec4(0x7fffffff);
  return select(select(exp(x), vec4f(), size > vec4(0x42800000)), x, size > vec4(0x7f800000));
}
fn outer(a: vec4f, b: vec4f) -> mat4x4f { return mat4x4f(a * b.x, a * b.y, a * b.z, a * b.w); }
// A query that sees no key gives zeros.
fn share_of(part: f32, total: f32) -> f32 { return select(part / total, 0, is_zero(total)); }`;
}
