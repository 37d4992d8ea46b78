import type { Build } from './builds.js';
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
  /** What it adds to Chromium's command line. */
  CHROMIUM_FLAGS?: string[];
  IS_NODE_ONLY?: boolean;
}

/** What `suites/<name>/against.ts` exports, in a suite that can compare this build with another. */
export interface Comparison {
  run: (context: Context, other: Build) => Promise<void>;
}
