import type { Host } from './host.js';
import type { Report } from './report.js';
import type { Plan } from './sampler.js';

/** What the command line asked for. */
export interface Options {
  node: boolean;
  quick: boolean;
  chart: boolean;
  threads: number[];
  /** The sampling plan that `--quick` selects. */
  plan: Plan;
  wantsRow: (name: string) => boolean;
  wantsLibrary: (name: string) => boolean;
}

export interface Context {
  options: Options;
  host: Host;
  report: Report;
}

/** What `suites/<name>/suite.ts` exports. */
export interface Suite {
  run: (context: Context) => Promise<void>;
}
