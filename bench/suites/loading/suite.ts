// Loading over loopback: time, memory and bytes moved; refusals past the limits; growth below them.
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

import type * as Flattensor from 'flattensor';

import { projectRoot } from '../../../scripts/lib/shell.js';
import type { Page } from '../../lib/host.js';
import { formatMegabytes, formatRatio, formatTime, formatTiming } from '../../lib/report.js';
import { summarize } from '../../lib/sampler.js';
import type { Context } from '../../lib/suite.js';
import type * as LoadingPage from './page.js';

interface FileServer {
  url: string;
  sent(): number;
  close(): Promise<void>;
}

type PlanFor = (request: { method: string; headers: { range?: string } }) => object;

// The tests' misbehaving server and crafted files serve here too.
const require = createRequire(join(projectRoot, 'package.json'));
const ft = require('flattensor') as typeof Flattensor;
const { serveFile } = require('./tests/support/servers/file-server.cjs') as {
  serveFile: (planFor: PlanFor) => Promise<FileServer>;
};
const { PAST_LIMITS } = require('./tests/support/files/crafted-files.cjs') as {
  PAST_LIMITS: Record<string, () => Uint8Array>;
};
const { FOREIGN_LIMITS } = require('./tests/support/files/foreign-limits.cjs') as {
  FOREIGN_LIMITS: Record<string, [make: () => Uint8Array, message: string]>;
};
const torch = require('./tests/support/files/torch-files.cjs') as {
  TORCH_FORMS: Record<string, (object: object) => Uint8Array>;
  tensorOf: (values: Float32Array) => object;
};

const FOLDER = join(projectRoot, 'build', 'bench', 'loading-files');
const FORMATS = ['ften', 'safetensors'] as const;
const TENSORS = 100;
const TENSOR_BYTES = 5e6;
const CORS = Object.fromEntries(
  ['allow-origin', 'allow-headers', 'expose-headers'].map((name) => [`access-control-${name}`, '*']),
);

async function makeFile(
  format: Required<Flattensor.SaveOptions>['format'],
  count: number,
  bytesEach: number,
): Promise<string> {
  const path = join(FOLDER, `${String(count)}x${String(bytesEach)}.${format}`);
  const values = ft.uniform([bytesEach / 4]);
  await ft.saveFile(
    path,
    Object.fromEntries(Array.from({ length: count }, (_, index) => [`t${String(index)}`, values])),
    { format },
  );
  values.dispose();
  return path;
}

function makeCheckpoint(form: string): string {
  const path = join(FOLDER, `${form}.pt`);
  using values = ft.uniform([TENSOR_BYTES / 4]);
  const tensors = Array.from({ length: TENSORS }, (_, index) => [
    `t${String(index)}`,
    torch.tensorOf(values.toTypedArray()),
  ]);
  writeFileSync(path, torch.TORCH_FORMS[form](Object.fromEntries(tensors) as object));
  return path;
}

/** A new page pays for touching its memory for the first time, as a user's does. */
async function inNewPage<T>({ host }: Context, use: (page: Page<typeof LoadingPage>) => Promise<T>): Promise<T> {
  const page = await host.open<typeof LoadingPage>(new URL('page.ts', import.meta.url));
  try {
    return await use(page);
  } finally {
    await page.close();
  }
}

async function timeWholeFile(context: Context, title: string, path: string): Promise<string[]> {
  const { host, report, options } = context;
  const url = host.urlOf(path);
  const [bare, ours]: LoadingPage.Sample[][] = [[], []];
  for (let round = 0; round < (options.quick ? 3 : 7); round++) {
    bare.push(await inNewPage(context, (page) => page.call('timeFetch', url)));
    ours.push(await inNewPage(context, (page) => page.call('timeLoad', url)));
  }
  const [fetching, loading] = [bare, ours].map((samples) => summarize(samples.map(({ milliseconds }) => milliseconds)));
  const ratio = loading.median / fetching.median;
  const peak = Math.max(...ours.map(({ wasmBytes }) => wasmBytes)) / statSync(path).size;
  report.target(`${title}: time over fetch`, '≤ 1.3x', formatRatio(ratio), ratio <= 1.3);
  report.target(`${title}: peak over size`, '< 1.2x', formatRatio(peak), peak < 1.2);
  return [title, formatTiming(fetching), formatTiming(loading), formatRatio(ratio), formatRatio(peak)];
}

async function countBytesMoved(context: Context, format: string, path: string): Promise<void> {
  const body = readFileSync(path);
  const moved = async (cutAfter?: number, names?: string[]): Promise<number> => {
    const server = await serveFile(({ method, headers }) => ({
      headers: { ...CORS, 'cache-control': 'no-store' },
      ...(method === 'OPTIONS'
        ? { status: 204 }
        : { body, etag: '"1"', cutAfter: headers.range ? undefined : cutAfter }),
    }));
    await inNewPage(context, (page) => page.call('timeLoad', server.url, names)).finally(() => server.close());
    return server.sent();
  };
  const indexBytes = body.length - TENSORS * TENSOR_BYTES;
  const extra = (await moved(undefined, ['t17', 't80'])) - 2 * TENSOR_BYTES - indexBytes;
  context.report.target(
    `${format}: extra bytes for 2 tensors of 100`,
    '≤ 256 kB',
    `${(extra / 1e3).toFixed(0)} kB`,
    extra <= 256e3,
  );
  const resumed = (await moved(Math.floor(0.6 * body.length))) / body.length;
  context.report.target(`${format}: bytes moved when cut at 60%`, '< 1.1x', formatRatio(resumed), resumed < 1.1);
}

async function runDownloads(context: Context): Promise<void> {
  const rows = [];
  const makers = [
    ...FORMATS.map((format) => [format, () => makeFile(format, TENSORS, TENSOR_BYTES)] as const),
    ...Object.keys(torch.TORCH_FORMS).map((form) => [`PyTorch ${form}`, () => makeCheckpoint(form)] as const),
  ];
  for (const [format, make] of makers) {
    const [timed, counted] = [`500 MB ${format}`, `bytes moved ${format}`].map(context.options.wantsRow);
    if (!timed && !counted) continue;
    const path = await make();
    if (timed) rows.push(await timeWholeFile(context, `500 MB ${format}`, path));
    if (counted) await countBytesMoved(context, format, path);
  }
  const single = '256 MB ften, one tensor';
  if (context.options.wantsRow(single))
    rows.push(await timeWholeFile(context, single, await makeFile('ften', 1, 256e6)));
  context.report.table('Downloads', ['file', 'fetch().arrayBuffer()', 'load', 'over fetch', 'peak over size'], rows, [
    'Each sample is a new page. The 500 MB files hold 100 tensors. The peak is that of WASM memory.',
  ]);
}

async function runRefusals(context: Context): Promise<void> {
  const { host, report, options } = context;
  const results: { name: string; milliseconds: number; bytes: number }[] = [];
  const foreign = Object.entries(FOREIGN_LIMITS).map(([name, [make]]) => [name, make] as const);
  for (const [name, make] of [...Object.entries(PAST_LIMITS), ...foreign].filter(([each]) =>
    options.wantsRow(`refusal: ${each}`),
  )) {
    const path = join(FOLDER, 'refused');
    writeFileSync(path, make());
    const { code, milliseconds, wasmBytes, scriptBytes } = await inNewPage(context, (page) =>
      page.call('timeRefusal', host.urlOf(path)),
    );
    if (code !== 'LIMIT') report.fail(`${name}: the error was ${code}, not LIMIT`);
    results.push({ name, milliseconds, bytes: wasmBytes + scriptBytes });
  }
  if (results.length === 0) return;
  const rows = results.map(({ name, milliseconds, bytes }) => [name, formatTime(milliseconds), formatMegabytes(bytes)]);
  report.table('Refusals', ['file', 'time', 'memory'], rows, [
    "Each is a new page's first load, from bytes. Memory is the growth of WASM memory and of the JavaScript heap.",
  ]);
  const [slowest, largest] = (['milliseconds', 'bytes'] as const).map((key) =>
    Math.max(...results.map((each) => each[key])),
  );
  report.target('slowest refusal', '< 100 ms', formatTime(slowest), slowest < 100);
  report.target('largest refusal', '< 16 MB', formatMegabytes(largest), largest < 16e6);
}

async function runGrowth(context: Context): Promise<void> {
  const { host, report, options } = context;
  const rows = [];
  for (const format of [...FORMATS, 'npz', 'cntk'] as const) {
    const series = {
      tensors: [
        [3000, 16],
        [30_000, 16],
      ],
      bytes: [
        [4, 5e6],
        [4, 5e7],
      ],
    };
    for (const [what, sizes] of Object.entries(series)) {
      const title = `${format}: ten times the ${what}`;
      if (!options.wantsRow(title)) continue;
      const times = [];
      for (const [count, bytesEach] of sizes) {
        const url = host.urlOf(await makeFile(format, count, bytesEach));
        times.push(await inNewPage(context, (page) => page.call('timeParsing', url)));
      }
      const ratio = times[1] / times[0];
      rows.push([title, ...times.map(formatTime), formatRatio(ratio)]);
      report.target(title, '≤ 15x', formatRatio(ratio), ratio <= 15);
    }
  }
  report.table('Growth', ['row', 'small', 'large', 'ratio'], rows, [
    'Loads from bytes, the best of six: 3,000 and 30,000 tiny tensors; 20 MB and 200 MB in four tensors.',
  ]);
}

export async function run(context: Context): Promise<void> {
  await ft.init({ threads: 1 });
  mkdirSync(FOLDER, { recursive: true });
  try {
    await runDownloads(context);
    await runRefusals(context);
    await runGrowth(context);
  } finally {
    rmSync(FOLDER, { recursive: true });
  }
}
