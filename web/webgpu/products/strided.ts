// Factors that are views: plain matrices, and the patches that a convolution takes from images.
import { countOf } from '../../shapes.js';
import { locate, repeated } from '../shaders/indexing.js';
import type { Signature } from '../shaders/kernel.js';
import { merged, widthOf, type Shape, type View, type Walk } from '../views.js';
import { reader, type Factor } from './factors.js';

/** @internal The lanes that products are summed in. */
export type Term = 'f32' | 'i32';

/** @internal How many of a view's axes are for the batch, and how many after those for the lines. The rest are the third part. */
export type Ranks = readonly [batch: number, lines: number];

/** @internal One coordinate of an image, as strides over a view's axes. Terms outside the image are zeros. */
export interface Bound {
  readonly first: number;
  readonly strides: Shape;
  readonly size: number;
}

/** @internal */
export interface Extras {
  readonly bounds?: readonly [y: Bound, x: Bound];
  /** Taken from each term. It has the view's shape, and is the same along the depth. */
  readonly zero?: View;
  readonly liesAcross?: boolean;
}

/** @internal The walks over the three parts of a shape. */
export function walksOf(shape: Shape, [batch, lines]: Ranks, operands: readonly Shape[]): [Walk, Walk, Walk] {
  const part = (first: number, end?: number): Walk =>
    merged(
      shape.slice(first, end),
      operands.map((strides) => strides.slice(first, end)),
    );
  return [part(0, batch), part(batch, batch + lines), part(batch + lines)];
}

/** @internal Each part's sizes under its name, and each operand's strides along it as `PART_OPERAND`. */
export function walkParameters(
  walks: readonly Walk[],
  parts: readonly string[],
  operands: readonly string[],
): Record<string, Shape> {
  const ints: Record<string, Shape> = {};
  for (const [index, part] of parts.entries()) {
    const { sizes, strides } = walks[index] as Walk;
    ints[part] = sizes;
    for (const [position, operand] of operands.entries()) ints[`${part}_${operand}`] = strides[position] as Shape;
  }
  return ints;
}

const PARTS = ['batch', 'across', 'along'];
/** A term's spot has these: its place in the view, its coordinates, and the place of its zero. */
const FIELDS = ['place', 'y', 'x', 'zero'];

const spotOf = ({ lengths }: Signature, value: (field: string) => string): string =>
  `vec4i(${FIELDS.map((field) => (lengths[`batch_${field}`] ? value(field) : '0')).join(', ')})`;

const stridedReader = reader<null>((_, signature, span) => {
  const { lanes, lengths } = signature;
  const steps = PARTS.map((part) => {
    const fields = FIELDS.filter((field) => lengths[`${part}_${field}`]);
    const places = Object.fromEntries(fields.map((field) => [field, `$${part}_${field}`]));
    return /* wgsl */ `fn $${part}(index: i32) -> vec4i {
  ${locate('index', `$${part}`, lengths[part] as number, places)}
  return ${spotOf(signature, (field) => field)};
}`;
  });
  const lessZero = lanes.zeros ? ' - $zeros(spot.w)' : '';
  const term = lengths.bounds
    ? `let is_inside = u32(spot.y) < u32(p.$bounds0) && u32(spot.z) < u32(p.$bounds1);
  return select(Term(), $terms(select(-p.$terms_offset, spot.x, is_inside))${lessZero}, is_inside);`
    : `return $terms(spot.x)${lessZero};`;
  return /* wgsl */ `
${steps.join('\n')}
fn $line(batch: i32, line: i32) -> vec4i {
  return $batch(batch) + $across(line)${lengths.bounds ? ' + vec4(0, p.$first0, p.$first1, 0)' : ''};
}
fn $at(spot: vec4i) -> Term { ${term} }
fn $one(line: vec4i, k: i32) -> Term { return $at(line + $along(k)); }
${span > 1 ? `fn $four(line: vec4i, k: i32) -> vec4<Term> { let spot = line + $along(k); return $terms4(spot.x)${lessZero}; }` : ''}`;
});

/** @internal Loops over a line of a strided factor with no division. The statement has each `term` in turn. */
export function eachTerm(name: string, signature: Signature, line: string, statement: string): string {
  const rank = signature.lengths.along as number;
  const loops = repeated(rank, (axis) => `for (var i${axis} = 0; i${axis} < p.${name}_along${axis}; i${axis}++) {`);
  const spot = spotOf(signature, (field) =>
    repeated(rank, (axis) => `i${axis} * p.${name}_along_${field}${axis}`, ' + '),
  );
  return `${loops} let term = ${name}_at(${line} + ${spot}); ${statement} ${'}'.repeat(rank)}`;
}

const innerStep = ({ strides }: Walk): number => Math.abs(strides[0]?.at(-1) as number) || Infinity;

/** Whether each four neighbours along the walk are one aligned vector, with one zero. */
function hasVectors({ offset, dtype }: View, inner: Walk, walks: readonly Walk[]): boolean {
  const { sizes, strides } = inner;
  const isAligned = (walk: Walk): boolean =>
    (walk.strides[0] as Shape).every((step, axis) => step % 4 === 0 || (walk === inner && axis === sizes.length - 1));
  return (
    widthOf(dtype) <= 4 &&
    offset % 4 === 0 &&
    strides.every((steps, index) => steps.at(-1) === (index === 0 ? 1 : 0)) &&
    (sizes.length === 1 || (sizes.at(-1) as number) % 4 === 0) &&
    walks.every(isAligned)
  );
}

/** @internal */
export function strided(view: View, ranks: Ranks, lane: Term, extras: Extras = {}): Factor {
  const { bounds, zero } = extras;
  const all = [view.strides, bounds?.[0].strides, bounds?.[1].strides, zero?.strides];
  const walks = walksOf(
    view.shape,
    ranks,
    all.filter((strides) => strides !== undefined),
  );
  const [, across, along] = walks;
  const { liesAcross = innerStep(across) < innerStep(along) } = extras;
  const inFours = !bounds && hasVectors(view, liesAcross ? across : along, walks);
  return {
    reading: stridedReader(null, liesAcross, inFours ? 4 : 1),
    reads: { terms: { ...view, lane, inFours }, zeros: zero && { ...zero, lane } },
    ints: {
      lines: countOf(across.sizes),
      ...walkParameters(
        walks,
        PARTS,
        FIELDS.filter((_, index) => all[index]),
      ),
      ...(bounds && { first: bounds.map(({ first }) => first), bounds: bounds.map(({ size }) => size) }),
    },
  };
}
