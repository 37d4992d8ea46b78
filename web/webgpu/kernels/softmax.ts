import { countOf } from '../../shapes.js';
import type { Primitive } from '../primitive.js';
import { locate } from '../shaders/indexing.js';
import { asFloats, kernel } from '../shaders/kernel.js';
import { dim, linesAlong, sizeOf, stride, temporary, type View } from '../views.js';
import { eachKernel } from './each.js';
import { reduceInto } from './reductions.js';
import { TEAMS, teamsFor, teamTotal } from './teams.js';

/** Past this, one team would be slow over a line, and its sums would drift. */
const MOST_TERMS = 512;

/** The peaks are counted apart from the other terms, whose sum would vanish beside 1 before its logarithm was taken. */
const termOf = (x: string): string => `select(vec2f(exp_f32(${x} - peak), 0), vec2f(0, 1), eq_f32(${x} - peak, 0))`;

const valueOf = (takesLog: boolean, x: string): string =>
  takesLog ? `opaque(${x} - peak) - log1p_f32(others + opaque(peaks - 1))` : `exp_f32(${x} - peak) / (others + peaks)`;

const lineKernel = kernel<boolean>((takesLog, { lengths }) => {
  const eachIndex = 'for (var index = seat.member; index < end; index += p.team)';
  const element = 'x(x_base + index * p.x_along)';
  return /* wgsl */ `
${TEAMS}
${teamTotal('team_peak', 'f32', 'max_f32(a, b)')}
${teamTotal('team_sum', 'vec2f', 'a + b')}
fn run(group: i32, thread: i32) {
  let seat = seat_of(group, thread);
  let end = select(0, p.length, seat.has_line);
  ${locate('seat.line', 'kept', lengths.kept as number, { x_base: 'x_step', y_base: 'y_step' })}
  var peak = -infinity();
  ${eachIndex} { peak = max_f32(peak, ${element}); }
  peak = team_peak(peak, thread);
  var total = vec2f();
  ${eachIndex} { total += ${termOf(element)}; }
  total = team_sum(total, thread);
  let others = total.x;
  let peaks = total.y;
  ${eachIndex} { set_y(y_base + index * p.y_along, ${valueOf(takesLog, element)}); }
}`;
});

const termKernel = eachKernel(() => `let term = ${termOf('x')}; result.terms = term.x; result.marks = term.y;`);
const finishKernel = eachKernel<boolean>((takesLog) => `result.y = ${valueOf(takesLog, 'x')};`);

function softmaxInSteps(takesLog: boolean, x: View, axis: number, y: View): void {
  const { shape } = y;
  const perLine = (): View => temporary(shape.with(axis, 1), 'float32');
  const [peak, others, peaks] = [perLine(), perLine(), perLine()];
  const [terms, marks] = [temporary(shape, 'float32'), temporary(shape, 'float32')];
  reduceInto(peak, 'max', x, 1 << axis);
  termKernel(null, { shape, reads: { x, peak }, writes: { terms, marks } });
  reduceInto(others, 'sum', terms, 1 << axis);
  reduceInto(peaks, 'sum', marks, 1 << axis);
  finishKernel(takesLog, { shape, reads: { x, peak, others, peaks }, writes: { y } });
}

/** @internal */
export const softmax: Primitive<'Softmax', [View]> = ({ takesLog, axis }, [given], result) => {
  if (sizeOf(result) === 0) return;
  const [x, y] = [asFloats(given), asFloats(result)];
  const walk = linesAlong(x, y, axis);
  const length = dim(x, axis);
  const { ints, groups } = teamsFor(countOf(walk.kept), length, stride(y, axis) !== 1);
  if (length > ints.team * MOST_TERMS) {
    softmaxInSteps(takesLog, x, axis, y);
    return;
  }
  lineKernel(takesLog, { reads: { x }, writes: { y }, ints: { ...ints, ...walk, length }, groups });
};
