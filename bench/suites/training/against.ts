// A step of each network, and its parts, against another build.
import type { Build } from '../../lib/builds.js';
import { compareBuilds, type Trial } from '../../lib/comparison.js';
import type { Context } from '../../lib/suite.js';
import type { Network, TrainingPage } from './page.js';
import { agree, NETWORKS, OUR_JOBS } from './suite.js';

const trialsOf = (network: Network, threads: number): Trial<TrainingPage, number[]>[] =>
  OUR_JOBS.map((job) => ({
    name: `${NETWORKS[network]}, ${job}`,
    prepare: (page) => page.call('prepare', network, threads),
    agree,
    time: (page, count) => page.call('time', job, count),
  }));

export function run(context: Context, other: Build): Promise<void> {
  const { plan, threads, wantsRow } = context.options;
  return compareBuilds(context, other, {
    entry: new URL('libraries/flattensor.ts', import.meta.url),
    plan,
    threads,
    groupsFor: (count) =>
      (Object.keys(NETWORKS) as Network[])
        .flatMap((network) => trialsOf(network, count))
        .filter(({ name }) => wantsRow(name))
        .map((trial) => [trial]),
  });
}
