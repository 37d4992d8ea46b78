import * as ft from 'flattensor';
import * as nn from 'flattensor/nn';

import { fillRandom } from '../../lib/random.js';
import { measure, type Plan, type Timer, timerOf, type Timing } from '../../lib/sampler.js';
import { type Case, CASES } from './cases.js';
import { type Layout, type View, viewOf } from './layouts.js';
import { compileLoop } from './loops.js';

export interface Request {
  name: string;
  axis: number | null;
  layout: Layout;
}

export interface Timings {
  ours: Timing;
  loop: Timing;
  /** Ours, on ten times the elements. */
  tenfold?: Timing;
}

interface Input {
  view: View;
  values: Float32Array;
  tensor: ft.Tensor;
}

type Call = (operands: ft.Tensor[], axis: number | null) => ft.Tensor | Float32Array;

type ByName = Record<string, (...args: unknown[]) => ReturnType<Call>>;

const SIDE = 1024;

const OWN_CALLS: Partial<Record<string, Call>> = {
  where: ([a, b]) => ft.tidy(() => ft.where(a.lt(b), a, b)),
  concat: (operands) => ft.concat(operands),
  stack: (operands) => ft.stack(operands, -1),
  copyFrom: ([a]) => ft.empty(a.shape).copyFrom(a),
  take: ([a]) => ft.tidy(() => a.take(ft.arange(SIDE - 1, -1, -1, { dtype: 'int32' }), 1)),
  quantile: ([a], axis) => a.quantile(0.25, axis),
};

function callOf(op: Case): Call {
  const name = op.name.split(' ')[0];
  const args = op.args ?? [];
  const callMethod: Call = ([first, ...rest], axis) =>
    (first as unknown as ByName)[name](...('statement' in op ? rest : [axis]), ...args);
  const callLayer: Call = (operands) => (nn as unknown as ByName)[name](...operands, ...args);
  return OWN_CALLS[name] ?? (name in ft.Tensor.prototype ? callMethod : callLayer);
}

const inputs = new Map<string, Input>();

function inputsOf(op: Case, layout: Layout, rows: number): Input[] {
  return Array.from({ length: 'operands' in op ? op.operands : 1 }, (_, operand) => {
    const key = JSON.stringify([layout, rows, operand, op.range]);
    const known = inputs.get(key);
    if (known) return known;
    const view = viewOf(layout, rows, SIDE, operand);
    const values = fillRandom(new Float32Array(view.length), operand, op.range?.[0], op.range?.[1]);
    const input = {
      view,
      values,
      tensor: ft.tidy(() => ft.tensor(values).asStrided([rows, SIDE], view.strides, view.offset)),
    };
    inputs.set(key, input);
    return input;
  });
}

function release(result: ReturnType<Call>): void {
  if (result instanceof ft.Tensor) result.dispose();
}

function check(result: ReturnType<Call>, expected: ArrayLike<number>): void {
  const actual = (result instanceof ft.Tensor ? result.toTypedArray() : result) as ArrayLike<number | bigint>;
  release(result);
  if (actual.length !== expected.length)
    throw new Error(`${String(actual.length)} results, not ${String(expected.length)}`);
  // A float32 product of a million factors drifts this far from the loop's float64 one.
  const tolerance = expected.length === 1 ? 1e-2 : 1e-4;
  for (let index = 0; index < expected.length; index += 1 + Math.floor(expected.length / 1021)) {
    const [got, wanted] = [Number(actual[index]), expected[index]];
    if (got !== wanted && !(Math.abs(got - wanted) <= tolerance * (0.1 + Math.abs(wanted)))) {
      throw new Error(`${String(got)} at ${String(index)}, where the loop has ${String(wanted)}`);
    }
  }
}

/** Checks one case against its loop, and gives their timers. Ours is made for a number of rows. */
async function checked({
  name,
  axis,
  layout,
}: Request): Promise<{ op: Case; loop: Timer; oursOn: (rows: number) => Timer }> {
  await ft.init({ threads: 1 });
  const op = CASES.find((candidate) => candidate.name === name);
  if (!op) throw new Error(`There is no case '${name}'.`);
  const call = callOf(op);
  const small = inputsOf(op, layout, SIDE);
  const [first, second] = small.map(({ values }) => values);
  const loop = await compileLoop(
    op,
    small.map(({ view }) => view),
    axis,
  );
  check(
    call(
      small.map((input) => input.tensor),
      axis,
    ),
    loop(first, second),
  );
  const oursOn = (rows: number) => {
    const operands = inputsOf(op, layout, rows).map((input) => input.tensor);
    return timerOf(() => {
      release(call(operands, axis));
    });
  };
  return { op, loop: timerOf(() => loop(first, second)), oursOn };
}

/** Checks one case against its loop, then times both. */
export async function time(request: Request, plan: Plan): Promise<Timings> {
  const { op, loop, oursOn } = await checked(request);
  const sizes = 'sorts' in op ? [SIDE] : [SIDE, 10 * SIDE];
  const [loopTiming, ...ours] = await measure([loop, ...sizes.map(oursOn)], plan);
  return { loop: loopTiming, ours: ours[0], tenfold: ours.at(1) };
}

let prepared: Timer;

/** Checks one case against its loop, and makes it the one that `timePrepared` runs. */
export async function prepare(request: Request): Promise<void> {
  prepared = (await checked(request)).oursOn(SIDE);
}

export const timePrepared: Timer = (count) => prepared(count);

/** How much longer the engine's own copy takes on ten times the elements, which shows the share of the caches. */
export async function copyScaling(plan: Plan): Promise<number> {
  const timers = [1, 10].map((scale) => {
    const [from, to] = [0, 1].map(() => new Float32Array(scale * SIDE * SIDE).fill(1));
    return timerOf(() => {
      to.set(from);
    });
  });
  const [small, large] = await measure(timers, plan);
  return large.median / small.median;
}
