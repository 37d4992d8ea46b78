// Every row, and the linear ones with int8 weights too, against another build.
import type { Build } from '../../lib/builds.js';
import { compareBuilds, type Trial } from '../../lib/comparison.js';
import type { Context } from '../../lib/suite.js';
import type { KernelPage } from './page.js';
import { checkedError, type Excerpt, expectedOf } from './reference.js';
import { ALL_ROWS, type Row, threadedAmong } from './rows.js';

const withInt8 = (row: Row): Row[] =>
  row.operation === 'linear' ? [row, { ...row, name: `int8 ${row.name}`, quantized: true }] : [row];

function trialOf(row: Row, threads: number): Trial<KernelPage, void> {
  let expected: Excerpt | undefined;
  return {
    name: row.name,
    async prepare(page) {
      const started = await page.call('start', threads);
      if (started !== threads) throw new Error(`it has ${String(started)} of ${String(threads)} threads`);
      const actual = await page.call('prepare', row, '');
      if (!actual) throw new Error('it gives no result');
      checkedError(row, (expected ??= expectedOf(row)), actual);
    },
    time: (page, count) => page.call('time', count),
  };
}

export function run(context: Context, other: Build): Promise<void> {
  const { plan, threads, wantsRow } = context.options;
  const wanted = ALL_ROWS.filter((row) => withInt8(row).some(({ name }) => wantsRow(name)));
  return compareBuilds(context, other, {
    entry: new URL('libraries/flattensor.ts', import.meta.url),
    plan,
    threads,
    groupsFor: (count) =>
      (count > 1 ? threadedAmong(wanted) : wanted)
        .flatMap(withInt8)
        .filter(({ name }) => wantsRow(name))
        .map((row) => [trialOf(row, count)]),
  });
}
