// What all ways to compute a product share. A long sum may be cut into parts, which a second kernel adds up.
import { countOf } from '../../shapes.js';
import { workingGpu } from '../runtime/state.js';
import { kernel, MOST_WORK, THREADS, type Numbers, type Signature } from '../shaders/kernel.js';
import { sizeOf, temporary, type View } from '../views.js';
import { factorSource, named, type Factor, type Reading } from './factors.js';
import { finishInputs, finishSource, type Finish, type Finishing } from './finish.js';
import type { Term } from './strided.js';

/** @internal Each sum is of a line of `a`, which is its row, times a line of `b`, which is its column. */
export interface Product extends Finish {
  readonly a: Factor;
  readonly b: Factor;
  readonly depth: number;
  readonly lane: Term;
}

/** @internal */
export interface Sizes {
  readonly batches: number;
  readonly rows: number;
  readonly columns: number;
}

/** @internal How a kernel shares out a product. A slice is one part of the sums of one matrix. */
export interface Schedule {
  /** A result of `partsOf`. */
  readonly parts: number;
  /** For all slices. */
  readonly groups: number;
  readonly ints?: Numbers;
}

/** @internal */
export interface Plan<Spec> {
  readonly spec: Spec;
  readonly lane: Term;
  readonly a: Reading;
  readonly b: Reading;
  readonly finishing: Finishing;
}

/** @internal Each part but the last has a multiple of so many terms. */
export const DEPTH_STEP = 16;
const MOST_PARTS = 256;

/** @internal */
export function sizesOf({ result: { shape }, ranks: [batch, rows] }: Finish): Sizes {
  return {
    batches: countOf(shape.slice(0, batch)),
    rows: countOf(shape.slice(batch, batch + rows)),
    columns: countOf(shape.slice(batch + rows)),
  };
}

/** @internal So many parts if each then has `leastTerms`, or else fewer. */
export const partsOf = (depth: number, wanted: number, leastTerms: number): number =>
  Math.max(1, Math.floor(Math.min(wanted, depth / leastTerms, MOST_PARTS)));

const finishingOf = ({ result, activation }: Finish): Finishing => ({
  dtype: result.dtype,
  activation: activation?.op,
});

const partsKernel = kernel<[Term, Finishing]>(
  ([lane, finishing], signature) => /* wgsl */ `
alias Term = ${lane};
${finishSource(finishing, signature)}
fn run(group: i32, thread: i32) {
  let at = group * THREADS + thread;
  if (at >= p.count) { return; }
  var sum = Term();
  for (var part = 0; part < p.parts; part++) { sum += partial(part * p.count + at); }
  finish(at / p.columns / p.rows, at / p.columns % p.rows, at % p.columns, sum);
}`,
);

function addParts(job: Product, partial: View, parts: number): void {
  const { reads, ints, ...inputs } = finishInputs(job, job.lane);
  const { rows, columns } = sizesOf(job);
  const count = sizeOf(job.result);
  partsKernel([job.lane, finishingOf(job)], {
    ...inputs,
    reads: { ...reads, partial },
    ints: { ...ints, rows, columns, count, parts },
    groups: Math.ceil(count / THREADS),
  });
}

function needsTooManyBuffers({ a, b, addends = {} }: Product): boolean {
  const views = [a.reads, b.reads, addends].flatMap((each) => Object.values(each) as (View | undefined)[]);
  const buffers = views.flatMap((view) => (view && !view.memory.constant ? view.memory : []));
  return new Set(buffers).size >= workingGpu().mostBuffers;
}

/**
 * @internal Makes a kernel from WGSL that defines `multiply(group, thread)`. That can use the factors `a` and `b`, `finish`,
 * `part_of(slice)`, `p.rows` and `p.columns`.
 */
export function productKernel<Spec>(
  write: (plan: Plan<Spec>, signature: Signature) => string,
): (spec: Spec, job: Product, schedule: Schedule) => void {
  const launch = kernel<Plan<Spec>>(
    (plan, signature) => /* wgsl */ `
alias Term = ${plan.lane};
${factorSource('a', plan.a, signature)}
${factorSource('b', plan.b, signature)}
${finishSource(plan.finishing, signature)}
struct Part { batch: i32, first: i32, end: i32 }
fn part_of(slice: i32) -> Part {
  let first = slice / p.batches * p.part_depth;
  return Part(slice % p.batches, first, min(first + p.part_depth, p.depth));
}
${write(plan, signature)}
fn run(group: i32, thread: i32) { multiply(p.first_group + group, thread); }`,
  );
  return (spec, job, { parts, groups, ints: own }) => {
    const { a, b, depth, lane } = job;
    const { batches, rows, columns } = sizesOf(job);
    const partial =
      parts > 1 || (job.addends?.scales && needsTooManyBuffers(job))
        ? temporary([parts * batches, rows, columns], lane === 'f32' ? 'float32' : 'int32')
        : undefined;
    const finish: Finish = partial ? { result: partial, ranks: [1, 1] } : job;
    const { reads, writes, ints, floats } = finishInputs(finish, lane);
    const plan = { spec, lane, a: a.reading, b: b.reading, finishing: finishingOf(finish) };
    const part_depth = Math.ceil(depth / parts / DEPTH_STEP) * DEPTH_STEP;
    const step = Math.ceil(groups / Math.max(1, (sizeOf(job.result) * depth) / MOST_WORK));
    for (let first_group = 0; first_group < groups; first_group += step) {
      launch(plan, {
        reads: { ...named('a', a.reads), ...named('b', b.reads), ...reads },
        writes,
        ints: {
          ...named('a', a.ints),
          ...named('b', b.ints),
          ...ints,
          ...own,
          batches,
          rows,
          columns,
          depth,
          part_depth,
          first_group,
        },
        floats,
        groups: Math.min(step, groups - first_group),
      });
    }
    if (partial) addParts(job, partial, parts);
  };
}
