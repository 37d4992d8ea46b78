// Warm-up, calibration and interleaved sampling. Runs in Node and in pages alike.

/** Does its job `count` times, and gives the milliseconds that took. */
export type Timer = (count: number) => Promise<number>;

export interface Plan {
  warmUpMs: number;
  /** Calls are batched until a sample is about this long. */
  sampleMs: number;
  samples: number;
  /** A contender that has used this much time stops early, though never before three samples. */
  budgetMs: number;
  /** A pause before each sample, in which another contender's workers can stop spinning. */
  restMs?: number;
  /** For contenders that have run before: a first call longer than this stands as the only sample. */
  patienceMs?: number;
}

export interface Timing {
  /** Milliseconds per call. */
  median: number;
  /** Half the interquartile range, as a share of the median. */
  spread: number;
  samples: number;
}

export const FULL_PLAN: Plan = { warmUpMs: 100, sampleMs: 12, samples: 15, budgetMs: 1200 };
export const QUICK_PLAN: Plan = { warmUpMs: 50, sampleMs: 8, samples: 5, budgetMs: 300 };

const FEWEST_SAMPLES = 3;

/** The timer of a job. A synchronous job is never awaited, so it pays for no turn of the event loop. */
export function timerOf(job: () => unknown): Timer {
  return async (count) => {
    const start = performance.now();
    for (let call = 0; call < count; call++) {
      const result = job();
      if (result instanceof Promise) await result;
    }
    return performance.now() - start;
  };
}

export function summarize(times: number[]): Timing {
  const sorted = [...times].sort((a, b) => a - b);
  const quantile = (share: number) => {
    const position = share * (sorted.length - 1);
    const below = sorted[Math.floor(position)];
    return below + (sorted[Math.ceil(position)] - below) * (position % 1);
  };
  const median = quantile(0.5);
  return { median, spread: (quantile(0.75) - quantile(0.25)) / 2 / median, samples: times.length };
}

export function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** Runs a contender until the engine has had time to optimise it, and gives the calls that fill a sample. */
async function warmUp(timer: Timer, plan: Plan): Promise<number> {
  let count = 1;
  for (let spent = 0; spent < plan.warmUpMs;) {
    const elapsed = await timer(count);
    spent += elapsed;
    count = Math.min(count * 8, Math.ceil((count * plan.sampleMs) / elapsed));
  }
  return count;
}

/** The time of one call, from a batch of them. */
async function sample(timer: Timer, count: number, plan: Plan): Promise<number> {
  if (plan.restMs) await new Promise((resolve) => setTimeout(resolve, plan.restMs));
  // The others have pushed this one's data out of the cache, which matters to a short call.
  if (count > 1) await timer(Math.ceil(count / 8));
  return (await timer(count)) / count;
}

/** Times contenders in turns, so that a drift in the machine's speed falls on all of them alike. */
export async function measure(timers: Timer[], plan: Plan): Promise<Timing[]> {
  const contenders = [];
  for (const timer of timers) {
    // The first call may compile or pack, so it is no part of the calibration.
    const first = await timer(1);
    const isSlow = first > (plan.patienceMs ?? Infinity);
    const count = isSlow ? 0 : await warmUp(timer, plan);
    contenders.push({ timer, count, spent: 0, times: isSlow ? [first] : [] });
  }
  for (let round = 0; round < plan.samples; round++) {
    for (const contender of round % 2 === 0 ? contenders : contenders.toReversed()) {
      if (contender.count === 0 || (round >= FEWEST_SAMPLES && contender.spent > plan.budgetMs)) continue;
      const time = await sample(contender.timer, contender.count, plan);
      contender.spent += time * contender.count;
      contender.times.push(time);
    }
  }
  return contenders.map(({ times }) => summarize(times));
}

/** The times of two contenders, and the first's over the second's. */
export interface PairTiming {
  first: number;
  second: number;
  ratio: number;
}

/**
 * Times two contenders of nearly the same speed, in batches of the same size. Each ratio comes from two samples that
 * were taken back to back, so that a change in the machine's speed cancels, and each goes first equally often.
 */
export async function measurePair(first: Timer, second: Timer, plan: Plan): Promise<PairTiming> {
  let count = 1;
  // Twice, since the engine may still be optimising the first while the second starts.
  for (const timer of [first, second, second, first]) count = await warmUp(timer, plan);
  const [firsts, seconds]: number[][] = [[], []];
  const isOverBudget = () => firsts.reduce((sum, time) => sum + time * count, 0) > plan.budgetMs;
  while (firsts.length < FEWEST_SAMPLES || (firsts.length < plan.samples && !isOverBudget())) {
    firsts.push(await sample(first, count, plan));
    seconds.push(await sample(second, count, plan), await sample(second, count, plan));
    firsts.push(await sample(first, count, plan));
  }
  const ratios = firsts.map((time, index) => time / seconds[index]);
  return { first: summarize(firsts).median, second: summarize(seconds).median, ratio: summarize(ratios).median };
}
