// Running sums and products. A thread takes a short run of a line, starting from the total of the runs before it. Those
// totals are themselves a scan.
import { countOf } from '../../shapes.js';
import type { Primitive } from '../primitive.js';
import { locate } from '../shaders/indexing.js';
import { kernel, THREADS, type Operand } from '../shaders/kernel.js';
import { dim, linesAlong, type View } from '../views.js';
import { foldOf, foldSource, type Fold } from './folds.js';
import { statesFor } from './reductions.js';

const RUN_LENGTH = 32;

const scanKernel = kernel<readonly [fold: Fold, isOfStates: boolean]>(([fold, isOfStates], { lanes, lengths }) => {
  const place = 'y_base + index * p.y_along';
  const store = isOfStates ? `set_y4(${place}, bitcast<vec4i>(total));` : `set_y(${place}, finish(total));`;
  return /* wgsl */ `
${foldSource(fold)}
fn run(group: i32, thread: i32) {
  let position = group * THREADS + thread;
  if (position >= p.lines * p.runs) { return; }
  let line = select(position / p.runs, position % p.lines, p.lies_across != 0);
  let part = select(position % p.runs, position / p.lines, p.lies_across != 0);
  ${locate('line', 'kept', lengths.kept as number, { x_base: 'x_step', y_base: 'y_step' })}
  var total = identity();
  ${lanes.before ? 'if (part > 0) { total = bitcast<vec4u>(before4(4 * (line * p.runs + part - 1))); }' : ''}
  for (var index = part * ${RUN_LENGTH}; index < min(p.length, (part + 1) * ${RUN_LENGTH}); index++) {
    let at = x_base + index * p.x_along;
    let next = ${isOfStates ? 'bitcast<vec4u>(x4(at))' : 'lift(x(at), index)'};
    // The first is taken as it is, which keeps the sign of a zero.
    total = select(merge(total, next), next, index == 0);
    ${lanes.y ? store : ''}
  }
  ${lanes.totals ? 'set_totals4(4 * (line * p.runs + part), bitcast<vec4i>(total));' : ''}
}`;
});

function scanAlong(fold: Fold, isOfStates: boolean, x: Operand, y: Operand, axis: number): void {
  const walk = linesAlong(x, y, axis);
  const [lines, length] = [countOf(walk.kept), dim(x, axis)];
  const runs = Math.ceil(length / RUN_LENGTH);
  const launch = {
    ints: { lines, length, runs, lies_across: Number(walk.y_step.at(-1) === 1), ...walk },
    groups: Math.ceil((lines * runs) / THREADS),
  };
  const totals = runs > 1 && lines > 0 ? statesFor(lines, runs) : undefined;
  if (totals) {
    scanKernel([fold, isOfStates], { ...launch, reads: { x }, writes: { totals } });
    scanAlong(fold, true, totals, totals, 1);
  }
  scanKernel([fold, isOfStates], { ...launch, reads: { x, before: totals }, writes: { y } });
}

/** @internal The result is contiguous. */
export const scan: Primitive<'Scan', [View]> = ({ op, axis }, [x], result) => {
  const fold = foldOf(op === 'sum' ? 'sum' : 'prod', x.dtype, result.dtype);
  scanAlong(fold, false, { ...x, lane: fold[1] }, result, axis);
};
