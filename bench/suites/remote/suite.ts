// A tensor's round trip to a server over loopback, against a bare fetch of as many bytes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Readable } from 'node:stream';

import { projectRoot } from '../../../scripts/lib/shell.js';
import { THIS_BUILD } from '../../lib/builds.js';
import { bundle } from '../../lib/bundle.js';
import { formatRatio, formatTiming } from '../../lib/report.js';
import { measure } from '../../lib/sampler.js';
import type { Context } from '../../lib/suite.js';
import type * as RemotePage from './page.js';

const { echoModel } = createRequire(join(projectRoot, 'package.json'))('./tests/support/onnx/served.cjs') as {
  echoModel: (dtypes: Record<string, [string, string]>) => Uint8Array;
};

/** Playwright copies each body that a page sends, which takes several times as long as the round trip. */
export const IS_NODE_ONLY = true;

const ROWS = [
  { name: '10 MB', bytes: 1e7, binary: true, goal: 1.5 },
  { name: '1 MB', bytes: 1e6, binary: true },
  { name: '1 kB', bytes: 1e3, binary: true },
  { name: '1 MB as JSON', bytes: 1e6, binary: false },
];
const SERVERS = ['createHandler', 'flattensor serve'];
/** A sample is long enough to take in the collections of garbage that its calls cause. */
const SAMPLE_MS = 200;

async function urlFrom({ stdout }: { stdout: Readable }): Promise<string> {
  const [line] = (await once(stdout, 'data')) as [Buffer];
  return /http\S+/.exec(String(line))?.[0] ?? '';
}

async function commands(): Promise<string[][]> {
  const folder = join(projectRoot, 'build', 'bench');
  const model = join(folder, 'echo.onnx');
  mkdirSync(folder, { recursive: true });
  writeFileSync(model, echoModel({ float32: ['x', 'y'] }));
  const script = await bundle(new URL('server.ts', import.meta.url), 'node', THIS_BUILD);
  const cli = join(THIS_BUILD.dist, 'node', 'cli.cjs');
  return [
    [script, 'bare'],
    [script, 'handler'],
    [cli, 'serve', model, '--port', '0'],
  ];
}

export async function run({ options, host, report }: Context): Promise<void> {
  const servers = (await commands()).map((args) =>
    spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] }),
  );
  try {
    const [bareUrl, ...urls] = await Promise.all(servers.map(urlFrom));
    const plan = { ...options.plan, warmUpMs: 3 * SAMPLE_MS, sampleMs: SAMPLE_MS, budgetMs: Infinity };
    const rows = [];
    for (const { name, bytes, binary, goal } of ROWS.filter((row) => options.wantsRow(row.name))) {
      const page = await host.open<typeof RemotePage>(new URL('page.ts', import.meta.url));
      await page.call('prepareFetch', 'bare', bareUrl, bytes);
      for (const [index, server] of SERVERS.entries())
        await page.call('prepareModel', server, urls[index], bytes, binary);
      const timers = ['bare', ...SERVERS].map((job) => (count: number) => page.call('time', job, count));
      const [bare, ...ours] = await measure(timers, plan);
      await page.close();
      const ratios = ours.map(({ median }) => median / bare.median);
      rows.push([
        name,
        formatTiming(bare),
        ...ours.flatMap((each, index) => [formatTiming(each), formatRatio(ratios[index])]),
      ]);
      for (const [index, ratio] of goal ? ratios.entries() : [])
        report.target(`${name}, ${SERVERS[index]}`, `≤ ${String(goal)}x`, formatRatio(ratio), ratio <= Number(goal));
    }
    report.table(
      'Round trips',
      ['float32 tensor', 'bare fetch', ...SERVERS.flatMap((name) => [name, 'over fetch'])],
      rows,
      [
        'Each server is a Node process that sends back what it gets. The bare one joins the chunks, and replies with them.',
      ],
    );
  } finally {
    for (const server of servers) server.kill();
  }
}
