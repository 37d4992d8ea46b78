// Reductions, of a tensor or of a fused chain. A long line is cut into parts, whose states are then reduced in turn. So no
// thread adds more than a few terms in a row, and float32 totals stay accurate.
import { countOf } from '../../shapes.js';
import { checkStored, type TensorBody } from '../owners.js';
import type { Attributes, Primitive } from '../primitive.js';
import { locate } from '../shaders/indexing.js';
import { kernel, type Inputs, type Operand, type Signature } from '../shaders/kernel.js';
import { cast, dtypeOfLane, typeOf } from '../shaders/lanes.js';
import { checkCount, merged, temporary, type Shape, type Stored, type View } from '../views.js';
import { foldOf, foldSource, resultLaneOf, type Fold, type Reduction } from './folds.js';
import { chainOf, statementsOf, type Step } from './fused.js';
import { TEAMS, teamsFor, teamSize, teamTotal } from './teams.js';

const MOST_TERMS = 128;

/** Where the elements come from: the operand `x`, the states of an earlier pass, or steps that give a dtype. */
type Source = 'x' | 'states' | { readonly steps: readonly Step[]; readonly dtype: Stored };

function elementSource(source: Source, [, lane]: Fold, { lanes, lengths }: Signature): string {
  if (source === 'states') return 'fn state(at: i32, index: i32) -> vec4u { return bitcast<vec4u>(states4(at)); }';
  const state = 'fn state(at: i32, index: i32) -> vec4u { return lift(element(at), index); }';
  if (source === 'x') return `${state}\nfn element(at: i32) -> ${typeOf(lane)} { return x(at); }`;
  const names = Object.keys(lanes).filter((name) => /^x\d/.test(name));
  const places = Object.fromEntries(names.map((name) => [`${name}_at`, `${name}_step`]));
  return /* wgsl */ `${state}
fn element(at: i32) -> ${typeOf(lane)} {
  ${locate('p.start + at', 'size', lengths.size as number, places)}
  ${names.map((name) => `let ${name} = ${name}(${name}_at);`).join(' ')}
  ${statementsOf(source.steps, (_, value) => `return ${cast(value, source.dtype, dtypeOfLane(lane))};`)}
}`;
}

const reduceKernel = kernel<readonly [Fold, Source]>(([fold, source], signature) => {
  const { lanes, lengths } = signature;
  return /* wgsl */ `
${foldSource(fold)}
${elementSource(source, fold, signature)}
${TEAMS}
${teamTotal('team_state', 'vec4u', 'merge(a, b)')}
fn run(group: i32, thread: i32) {
  let seat = seat_of(group, thread);
  let line = seat.line % p.outputs;
  let part = seat.line / p.outputs;
  ${locate('line', 'kept', lengths.kept as number, { base: 'kept_step' })}
  ${source === 'states' ? '' : 'if (p.length > 0) { origin = element(base); }'}
  var own = identity();
  let end = select(0, min(p.length - part * p.part_length, p.part_length), seat.has_line);
  for (var term = seat.member; term < end; term += p.team) {
    let index = part * p.part_length + term;
    ${locate('index', 'along', lengths.along as number, { place: 'along_step' })}
    own = merge(own, state(base + place, index));
  }
  let total = team_state(own, thread);
  if (seat.has_line && seat.member == 0) {
    ${lanes.y ? 'set_y(line, finish(total));' : 'set_parts4(4 * (line * p.parts + part), bitcast<vec4i>(total));'}
  }
}`;
});

/** @internal Room for a state of each part of each line. */
export function statesFor(lines: number, parts: number): Operand {
  return { ...temporary([lines, parts, 4], 'int32'), shape: [lines, parts], strides: [4 * parts, 4], inFours: true };
}

interface Job {
  readonly fold: Fold;
  readonly correction: number;
  readonly result: View;
}

function reduceLines(
  job: Job,
  source: Source,
  inputs: Omit<Inputs, 'writes'>,
  { shape, strides }: Pick<View, 'shape' | 'strides'>,
  axes: number,
): void {
  const walkOf = (isReduced: boolean): [number[], number[]] => {
    const picked = (values: Shape): Shape => values.filter((_, axis) => ((axes >> axis) & 1) === Number(isReduced));
    const {
      sizes,
      strides: [steps = []],
    } = merged(picked(shape), [picked(strides)]);
    return [sizes, steps];
  };
  const [[kept, keptSteps], [along, alongSteps]] = [walkOf(false), walkOf(true)];
  const [outputs, length] = [countOf(kept), countOf(along)];
  if (outputs === 0) return;
  checkCount(length);
  const liesAcross = outputs > 1 && Math.abs(keptSteps.at(-1) as number) < Math.abs(alongSteps.at(-1) as number);
  const team = teamSize(outputs, length, liesAcross);
  const partLength = team * MOST_TERMS;
  const parts = Math.max(1, Math.ceil(length / partLength));
  const states = parts > 1 ? statesFor(outputs, parts) : undefined;
  const { ints, groups } = teamsFor(outputs * parts, length, liesAcross, team);
  const lines = {
    outputs,
    length,
    parts,
    part_length: partLength,
    kept,
    kept_step: keptSteps,
    along,
    along_step: alongSteps,
  };
  reduceKernel([job.fold, source], {
    reads: inputs.reads,
    writes: states ? { parts: states } : { y: { ...job.result, lane: resultLaneOf(job.fold) } },
    ints: { ...ints, ...lines, ...inputs.ints },
    floats: { correction: job.correction, ...inputs.floats },
    groups,
  });
  if (states) reduceLines(job, 'states', { reads: { states } }, states, 0b10);
}

/** @internal Bit i of `axes` stands for axis i. The result is contiguous, with or without those axes. */
export function reduceInto(result: View, reduction: Reduction, x: View, axes: number, correction = 0): void {
  const fold = foldOf(reduction, x.dtype, result.dtype);
  reduceLines({ fold, correction, result }, 'x', { reads: { x: { ...x, lane: fold[1] } } }, x, axes);
}

/** @internal */
export const reduce: Primitive<'Reduce', [View]> = ({ reduction, axes, correction }, [x], result) => {
  reduceInto(result, reduction, x, axes, correction);
};

/** @internal */
export const fusedReduce: Primitive<'FusedReduce', [View, ...View[]]> = (attributes, [whole, ...others], result) => {
  const { reduction, axes, correction }: Attributes<'Reduce'> = attributes.reduce;
  const { layout, dtype } = attributes.lines as TensorBody;
  const { steps, reads, floats } = chainOf(attributes.fused.steps, [undefined, ...others], 1);
  const { sizes, strides } = merged(
    whole.shape,
    Object.values(reads).map((view) => (view as View).strides),
  );
  const walk = Object.fromEntries(Object.keys(reads).map((name, index) => [`${name}_step`, strides[index] as Shape]));
  checkCount(countOf(sizes));
  const job = { fold: foldOf(reduction, checkStored(dtype), result.dtype), correction, result };
  const inputs = { reads, ints: { start: layout.offset, size: sizes, ...walk }, floats };
  reduceLines(job, { steps, dtype: checkStored(dtype) }, inputs, layout, axes);
};
