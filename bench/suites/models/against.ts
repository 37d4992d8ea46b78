// Each model, in float32 and in int8, against another build.
import type { Build } from '../../lib/builds.js';
import { compareBuilds, type Trial } from '../../lib/comparison.js';
import type { Context } from '../../lib/suite.js';
import { weightsFile } from './checkpoints.js';
import { type ModelPage, type Row, ROWS } from './rows.js';
import { correlation, inferencePlan, LEAST_CORRELATION } from './suite.js';

export function run(context: Context, other: Build): Promise<void> {
  const { options, host } = context;
  const trialsOf = (row: Row, threads: number): Trial<ModelPage, number[]>[] =>
    (['float32', 'int8'] as const).map((precision) => ({
      name: `${row.name}, ${precision}`,
      prepare: async (page) => page.call('prepare', row, precision, host.urlOf(await weightsFile(row.model)), threads),
      agree: (one, another) => correlation(one, another) >= LEAST_CORRELATION[precision],
      time: (page, count) => page.call('time', count),
    }));
  return compareBuilds(context, other, {
    entry: new URL('flattensor.ts', import.meta.url),
    plan: inferencePlan(options.plan),
    threads: options.threads,
    groupsFor: (threads) =>
      ROWS.flatMap((row) => trialsOf(row, threads))
        .filter(({ name }) => options.wantsRow(name))
        .map((trial) => [trial]),
  });
}
