import * as ft from 'flattensor';

import { measure, measurePair, type Plan, type Timer, timerOf, type Timing } from '../../lib/sampler.js';
import { GRADIENTS } from './families/gradients.js';
import { IMAGE_SERIES } from './families/images.js';
import { LINES } from './families/lines.js';
import { NUMERIC } from './families/numeric.js';
import { PRODUCT_SERIES } from './families/products.js';
import { SELECTION } from './families/selection.js';
import { fillPools } from './inputs.js';
import { COMPARISONS, type Named } from './named.js';
import { element } from './references.js';
import { type Inputs, jumpOf, type Series } from './series.js';

/** A step that was measured at length. */
export interface Step {
  sizes: [number, number];
  times: [number, number];
  jump: number;
}

export interface Swept {
  sizes: readonly number[];
  times: number[];
  suspects: Step[];
}

const SERIES = [...LINES, ...SELECTION, ...PRODUCT_SERIES, ...IMAGE_SERIES, ...NUMERIC, ...GRADIENTS];

/** A step that seems to change the time by this much is measured again. */
const SUSPECT = 1.7;
/** Thirty ticks of a page's clock. */
const GLANCE_MS = 0.15;
/** Results are checked at one size in this many, if the inputs are small enough for a plain loop. */
const CHECK_EVERY = 5;
const MOST_CHECKED = 2 ** 17;

export async function start(): Promise<{ series: string[]; comparisons: Omit<Named, 'inputs' | 'calls'>[] }> {
  await ft.init({ threads: 1 });
  fillPools();
  return {
    series: SERIES.map(({ name }) => name),
    comparisons: COMPARISONS.map(({ name, peer, most }) => ({ name, peer, most })),
  };
}

const tidyTimer = (call: () => unknown): Timer =>
  timerOf(() => {
    ft.tidy(() => void call());
  });

async function withInputs<Given extends Inputs, T>(make: () => Given, use: (inputs: Given) => Promise<T>): Promise<T> {
  const inputs = ft.tidy(make);
  try {
    return await use(inputs);
  } finally {
    for (const input of inputs) input.dispose();
  }
}

function checkClose(found: number, expected: number, dtype: string, where: string): void {
  const tolerance = dtype.endsWith('16') ? 2e-2 : 1e-3;
  if (!(Math.abs(found - expected) <= tolerance * Math.max(1, Math.abs(expected)))) {
    throw new Error(`${where} is ${String(found)}, not ${String(expected)}`);
  }
}

/** The last element, where a loop's remainder falls, and one in the middle. */
function check(series: Series, inputs: Inputs, n: number): void {
  if (inputs.some(({ shape }) => shape.reduce((size, each) => size * each, 1) > MOST_CHECKED)) return;
  ft.tidy(() => {
    if (!series.expected) return;
    const result = series.call(inputs, n) as ft.Tensor;
    for (const at of [result.shape.map((size) => size - 1), result.shape.map((size) => size >> 1)]) {
      const where = `at n = ${String(n)}, element [${at.join(', ')}]`;
      checkClose(element(result, ...at), series.expected(at, inputs, n), result.dtype, where);
    }
  });
}

/** The least of a few short samples, since noise only adds. */
async function glance(timer: Timer): Promise<number> {
  let least = Infinity;
  for (let count = 1, samples = 0; samples < 3;) {
    const elapsed = await timer(count);
    if (elapsed < GLANCE_MS) {
      count *= 4;
    } else {
      least = Math.min(least, elapsed / count);
      samples++;
    }
  }
  return least;
}

async function measureStep(series: Series, from: number, to: number, plan: Plan): Promise<Step> {
  const timed = <T>(n: number, use: (timer: Timer) => Promise<T>) =>
    withInputs(
      () => series.inputs(n),
      (inputs) => use(tidyTimer(() => series.call(inputs, n))),
    );
  const { first, second, ratio } = await timed(to, (after) =>
    timed(from, (before) => measurePair(after, before, plan)),
  );
  return { sizes: [from, to], times: [second, first], jump: jumpOf(from, to, ratio, series.power) };
}

export async function sweep(name: string, plan: Plan): Promise<Swept> {
  const series = SERIES.find((each) => each.name === name) as Series;
  const { sizes } = series;
  const times: number[] = [];
  // From the largest down, so that the engine has optimised the kernels before the short calls are timed.
  for (const [index, n] of [...sizes.entries()].reverse()) {
    times[index] = await withInputs(
      () => series.inputs(n),
      (inputs) => {
        if (index % CHECK_EVERY === 1) check(series, inputs, n);
        return glance(tidyTimer(() => series.call(inputs, n)));
      },
    );
  }

  // A corrected time can make a suspect of the step beside it.
  const measured = new Map<number, Step>();
  const isSuspect = (to: number, index: number) =>
    index > 0 &&
    !measured.has(index) &&
    jumpOf(sizes[index - 1], to, times[index] / times[index - 1], series.power) >= SUSPECT;
  for (let index = sizes.findIndex(isSuspect); index > 0; index = sizes.findIndex(isSuspect)) {
    const step = await measureStep(series, sizes[index - 1], sizes[index], { ...plan, warmUpMs: 2, sampleMs: 0.5 });
    const isReal = step.jump >= SUSPECT;
    measured.set(index, isReal ? await measureStep(series, ...step.sizes, plan) : step);
    for (const [end, time] of step.times.entries()) times[index - 1 + end] = Math.min(times[index - 1 + end], time);
  }
  return { sizes, times, suspects: [...measured.values()].filter(({ jump }) => jump >= SUSPECT) };
}

export function compare(name: string, plan: Plan): Promise<Timing[]> {
  const { inputs: make, calls } = COMPARISONS.find((each) => each.name === name) as Named;
  return withInputs(make, (inputs) => {
    ft.tidy(() => {
      const [ours, peers] = calls.map((call) => ft.tidy(() => call(...inputs)));
      const [found, expected] = [ours, peers].map((each) =>
        (each instanceof ft.Tensor ? each : ft.tensor(each)).flatten(),
      );
      for (const at of [0, found.size >> 1, found.size - 1]) {
        checkClose(element(found, at), element(expected, at), found.dtype, `element ${String(at)}`);
      }
    });
    return measure(
      calls.map((call) => tidyTimer(() => call(...inputs))),
      plan,
    );
  });
}
