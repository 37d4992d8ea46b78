// Kernels with one thread for each element of a shape, or for four neighbours.
import { countOf, range } from '../../shapes.js';
import { locate, repeated } from '../shaders/indexing.js';
import { kernel, THREADS, type Inputs, type Operand, type Operands, type Signature } from '../shaders/kernel.js';
import { laneOf, typeOf, type Lane } from '../shaders/lanes.js';
import {
  asBits,
  broadcast,
  checkCount,
  isContiguous,
  isSameView,
  mayOverlap,
  merged,
  rowMajor,
  temporary,
  widthOf,
  type Shape,
  type Stored,
  type View,
} from '../views.js';

/** @internal `reads` broadcast to the shape, and may overlap `writes`, which have it. */
export interface Each extends Inputs {
  readonly shape: Shape;
  /** Operands that the body reads or writes where it likes, through their functions. */
  readonly tables?: Operands;
  readonly targets?: Operands;
  /** Strides over the shape. The body gets the element's place under each. */
  readonly places?: Readonly<Record<string, Shape>>;
}

/** Fewer elements are not worth a second shader. */
const LEAST_IN_FOURS = 4096;

/** How four neighbours are read: as a vector, as one value that they share, or each by itself. */
type Reading = 'vector' | 'shared' | 'each';

interface Plan<Spec> {
  readonly spec: Spec;
  readonly reads: Readonly<Record<string, Reading>>;
  readonly writes: readonly string[];
  readonly places: readonly string[];
  readonly inFours: boolean;
}

function sourceOf(
  { reads, writes, places, inFours }: Plan<unknown>,
  { lanes, lengths }: Signature,
  body: string,
): string {
  const typed = (name: string): string => `${name}: ${typeOf(lanes[name] as Lane)}`;
  const rank = lengths.size as number;
  const walked = [...Object.keys(reads), ...writes, ...places];
  const step = (name: string, k: number): string => `${name}_at + ${k} * p.${name}_step${rank - 1}`;
  const valueOf = ([name, reading]: [string, Reading], k: number): string =>
    reading === 'each' ? `${name}(${step(name, k)})` : reading === 'vector' ? `${name}_read[${k}]` : `${name}_read`;
  const calls = range(inFours ? 4 : 1).map((k) => {
    const given = [...Object.entries(reads).map((each) => valueOf(each, k)), ...places.map((name) => step(name, k))];
    return `let result${k} = compute(${[`position + ${k}`, ...given].join(', ')});`;
  });
  const loads = Object.entries(reads).map(([name, reading]) =>
    reading === 'each' ? '' : `let ${name}_read = ${name}${reading === 'vector' ? 4 : ''}(${name}_at);`,
  );
  const stores = writes.map((name) =>
    inFours
      ? `set_${name}4(${name}_at, vec4(${repeated(4, (k) => `result${k}.${name}`, ', ')}));`
      : `set_${name}(${name}_at, result0.${name});`,
  );
  const parameters = ['position: i32', ...Object.keys(reads).map(typed), ...places.map((name) => `${name}: i32`)];
  return /* wgsl */ `
struct Results { ${['unused: bool', ...writes.map(typed)].join(', ')} }
fn compute(${parameters.join(', ')}) -> Results {
  var result: Results;
  ${body}
  return result;
}
fn run(group: i32, thread: i32) {
  let position = p.first + (group * THREADS + thread) * ${inFours ? 4 : 1};
  if (position >= p.end) { return; }
  ${locate('position', 'size', rank, Object.fromEntries(walked.map((name) => [`${name}_at`, `${name}_step`])))}
  ${[...loads, ...calls, ...stores].join('\n  ')}
}`;
}

const present = (operands: Operands = {}): [string, Operand][] =>
  Object.entries(operands).filter((entry): entry is [string, Operand] => entry[1] !== undefined);

function isVector({ dtype, lane = laneOf(dtype), offset }: Operand, strides: Shape): boolean {
  const isAligned = offset % 4 === 0 && strides.every((each, axis) => axis === strides.length - 1 || each % 4 === 0);
  return typeOf(lane) === lane && widthOf(dtype) <= 4 && strides.at(-1) === 1 && isAligned;
}

/**
 * @internal Makes a kernel from the statements for one element. They have its `position` in row-major order, and each of
 * `reads` and `places` under its name. They give each of `writes` its value as `result.NAME`. `helpers` is any WGSL that
 * they need outside a function.
 */
export function eachKernel<Spec>(
  body: (spec: Spec, signature: Signature) => string,
  helpers: (spec: Spec, signature: Signature) => string = () => '',
): (spec: Spec, each: Each) => void {
  const launch = kernel<Plan<Spec>>(
    (plan, signature) => helpers(plan.spec, signature) + sourceOf(plan, signature, body(plan.spec, signature)),
  );
  return (spec, each) => {
    const { shape, places = {} } = each;
    const count = countOf(shape);
    if (count === 0) return;
    checkCount(count);
    const writes = present(each.writes);
    const reads = present(each.reads).map(([name, view]): [string, Operand] => {
      const spread = broadcast(view, shape);
      const isSafe = writes.every(([, target]) => !mayOverlap(spread, target) || isSameView(spread, target));
      return [name, isSafe ? spread : broadcast({ ...view, ...copyOf(view) }, shape)];
    });
    const operands = [...reads, ...writes];
    const walk = merged(shape, [...operands.map(([, { strides }]) => strides), ...Object.values(places)]);
    const names = [...operands.map(([name]) => name), ...Object.keys(places)];
    const stepsOf = (name: string): Shape => walk.strides[names.indexOf(name)] as Shape;
    const steps = Object.fromEntries(names.map((name) => [`${name}_step`, stepsOf(name)]));

    const run = (first: number, end: number, inFours: boolean): void => {
      const readingOf = ([name, view]: [string, Operand]): Reading =>
        !inFours ? 'each' : isVector(view, stepsOf(name)) ? 'vector' : stepsOf(name).at(-1) === 0 ? 'shared' : 'each';
      const taken = (list: [string, Operand][]): Operands =>
        Object.fromEntries(
          list.map((entry) => [entry[0], readingOf(entry) === 'vector' ? { ...entry[1], inFours } : entry[1]]),
        );
      const plan = {
        spec,
        reads: Object.fromEntries(reads.map((entry) => [entry[0], readingOf(entry)])),
        writes: writes.map(([name]) => name),
        places: Object.keys(places),
        inFours,
      };
      launch(plan, {
        reads: { ...taken(reads), ...each.tables },
        writes: { ...taken(writes), ...each.targets },
        ints: { first, end, size: walk.sizes, ...steps, ...each.ints },
        floats: each.floats,
        groups: Math.ceil((end - first) / (inFours ? 4 * THREADS : THREADS)),
      });
    };
    const suitsFours =
      count >= LEAST_IN_FOURS &&
      writes.length > 0 &&
      (walk.sizes.length === 1 || (walk.sizes.at(-1) as number) % 4 === 0) &&
      writes.every(([name, view]) => isVector(view, stepsOf(name)));
    const inFours = suitsFours ? count - (count % 4) : 0;
    if (inFours > 0) run(0, inFours, true);
    if (inFours < count) run(inFours, count, false);
  };
}

const copyKernel = eachKernel(() => 'result.copied = source;');

/** @internal target = source, broadcast and converted. */
export function copy(target: View, source: View): void {
  const [to, from] = target.dtype === source.dtype ? [asBits(target), asBits(source)] : [target, source];
  // It is converted as it is written, and so only once.
  const lane = laneOf(from.dtype);
  copyKernel(null, { shape: to.shape, reads: { source: { ...from, lane } }, writes: { copied: { ...to, lane } } });
}

/** @internal A contiguous temporary with the same values. */
export function copyOf(source: View, dtype: Stored = source.dtype): View {
  const target = temporary(source.shape, dtype);
  copy(target, source);
  return target;
}

/** @internal The view itself if it is contiguous and of that dtype, or else a copy that is. */
export const dense = (view: View, dtype: Stored = view.dtype): View =>
  isContiguous(view) && view.dtype === dtype ? view : copyOf(view, dtype);

/** @internal The same elements under another shape, of a copy if they are not contiguous. */
export const reshaped = (view: View, shape: Shape): View => ({ ...dense(view), shape, strides: rowMajor(shape) });

const clearKernel = eachKernel(() => '');

/** @internal Writes zeros. */
export function clear(target: View): void {
  clearKernel(null, { shape: target.shape, writes: { cleared: asBits(target) } });
}
