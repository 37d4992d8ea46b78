// Every case against another build. There are hundreds, so those of a layout share their pages, and samples are short.
import type { Build } from '../../lib/builds.js';
import { compareBuilds } from '../../lib/comparison.js';
import type { Context } from '../../lib/suite.js';
import { LAYOUTS } from './layouts.js';
import type * as LayoutsPage from './page.js';
import { requestsFor } from './suite.js';

export function run(context: Context, other: Build): Promise<void> {
  const { options } = context;
  return compareBuilds<typeof LayoutsPage>(context, other, {
    entry: new URL('page.ts', import.meta.url),
    plan: { warmUpMs: 10, sampleMs: 2, samples: options.quick ? 4 : 8, budgetMs: 50 },
    threads: [1],
    groupsFor: () =>
      LAYOUTS.map((layout) =>
        requestsFor(options, layout).map((request) => ({
          name: request.label,
          prepare: (page) => page.call('prepare', request),
          time: (page, count) => page.call('timePrepared', count),
        })),
      ),
  });
}
