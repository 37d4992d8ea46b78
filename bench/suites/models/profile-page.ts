import { time } from './flattensor.js';
import { totals } from './timed-layers.js';

export { prepare } from './flattensor.js';

const WARM_UP_MS = 400;

/** The calls and milliseconds of each op in one inference, and the milliseconds of the whole. */
export async function profile(): Promise<{ whole: number; ops: { name: string; calls: number; time: number }[] }> {
  let count = 0;
  for (let spent = 0; spent < WARM_UP_MS; count++) spent += await time(1);
  totals.clear();
  const whole = (await time(count)) / count;
  return { whole, ops: [...totals].map(([name, op]) => ({ name, calls: op.calls / count, time: op.time / count })) };
}
