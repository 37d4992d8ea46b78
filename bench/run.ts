// Runs the suites that the command line names, or all of them. See README.md.
import { existsSync, readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';

import { run as runProgram, stop } from '../scripts/lib/shell.js';
import { type Build, buildOf, hashOf } from './lib/builds.js';
import { startHost } from './lib/host.js';
import { messageOf, Report } from './lib/report.js';
import { FULL_PLAN, QUICK_PLAN } from './lib/sampler.js';
import type { Comparison, Options, Suite } from './lib/suite.js';

const SUITES = readdirSync(new URL('suites', import.meta.url));
const COMPARABLE = SUITES.filter((name) => existsSync(new URL(`suites/${name}/against.ts`, import.meta.url)));
const USAGE = `Usage: npm run bench -- [${SUITES.join(' ')}] [options]
  --node           run in this Node, not in Chromium
  --threads 1,2    the thread counts to run
  --rows REGEX     only the rows whose names match
  --libraries a,b  only these libraries, each named by the start of its name
  --quick          fewer and shorter samples
  --chart          redraw docs/benchmark.svg
  --against COMMIT time this build against that commit's, with no peers (${COMPARABLE.join(', ')})`;

function parseCommandLine(): { suites: string[]; options: Options; commit?: string } {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      node: { type: 'boolean', default: false },
      threads: { type: 'string', default: '1,2' },
      rows: { type: 'string' },
      libraries: { type: 'string' },
      quick: { type: 'boolean', default: false },
      chart: { type: 'boolean', default: false },
      against: { type: 'string' },
    },
  });
  const unknown = positionals.find((name) => !SUITES.includes(name));
  if (unknown !== undefined) throw new Error(`There is no suite '${unknown}'.`);
  if (!/^[1-9]\d*(,[1-9]\d*)*$/.test(values.threads)) throw new Error('--threads takes counts, such as 1,2.');
  const isComparison = values.against !== undefined;
  if (isComparison) {
    const unable = positionals.find((name) => !COMPARABLE.includes(name));
    if (unable !== undefined) throw new Error(`The suite '${unable}' cannot compare two builds.`);
    if (values.chart || values.libraries !== undefined)
      throw new Error('--chart and --libraries need the peers, which --against leaves out.');
  }
  const rows = new RegExp(values.rows ?? '', 'i');
  const libraries = (values.libraries ?? '').toLowerCase().split(',');
  return {
    suites: positionals.length > 0 ? positionals : isComparison ? COMPARABLE : SUITES,
    commit: values.against === undefined ? undefined : hashOf(values.against),
    options: {
      ...values,
      threads: values.threads.split(',').map(Number),
      plan: values.quick ? QUICK_PLAN : FULL_PLAN,
      wantsRow: (name) => rows.test(name),
      wantsLibrary: (name) => libraries.some((start) => name.toLowerCase().startsWith(start)),
    },
  };
}

async function loadSuite(name: string, other?: Build): Promise<Suite> {
  if (!other) return (await import(`./suites/${name}/suite.js`)) as Suite;
  const { run } = (await import(`./suites/${name}/against.js`)) as Comparison;
  return { run: (context) => run(context, other) };
}

async function runSuite(name: string, options: Options, other?: Build): Promise<void> {
  const { run, CHROMIUM_FLAGS, IS_NODE_ONLY } = await loadSuite(name, other);
  const host = await startHost(options.node || IS_NODE_ONLY ? 'node' : 'chromium', CHROMIUM_FLAGS);
  const report = new Report(name, `${host.engine}, ${cpus()[0].model}, ${String(availableParallelism())} cores`);
  try {
    await run({ options, host, report });
  } catch (error) {
    console.error(error);
    report.fail(messageOf(error));
  } finally {
    await host.close();
  }
  report.save(`${name}${other ? '-against' : ''}${options.node ? '-node' : ''}`);
}

let request;
try {
  request = parseCommandLine();
} catch (error) {
  stop(`${messageOf(error)}\n${USAGE}`);
}
const other = request.commit === undefined ? undefined : buildOf(request.commit);
if (!other) runProgram(process.execPath, ['scripts/install-dependencies.mjs', 'bench']);
for (const name of request.suites) await runSuite(name, request.options, other);
