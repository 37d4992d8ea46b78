// Where the time of one inference goes, op by op.
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

import { build, type Plugin } from 'esbuild';

import { projectRoot } from '../../../scripts/lib/shell.js';
import type { Host, Page } from '../../lib/host.js';
import { formatShare, formatTime, type Report } from '../../lib/report.js';
import type * as ProfilePage from './profile-page.js';

const beside = (file: string) => fileURLToPath(new URL(file, import.meta.url));

/** A module's exports cannot be replaced, so the model files are bundled against the timed layers. */
const timedLayers: Plugin = {
  name: 'timed-layers',
  setup(plugin) {
    const path = beside('timed-layers.ts');
    plugin.onResolve({ filter: /^flattensor\/nn$/ }, ({ importer }) => (importer === path ? undefined : { path }));
  },
};

export async function openProfilePage(host: Host, threads: number): Promise<Page<typeof ProfilePage>> {
  const outfile = join(projectRoot, 'build', 'bench', 'models-profile.js');
  const options = { bundle: true, format: 'esm', tsconfigRaw: {} } as const;
  await build({
    entryPoints: [beside('profile-page.ts')],
    outfile,
    external: ['flattensor'],
    plugins: [timedLayers],
    ...options,
  });
  return host.open(pathToFileURL(outfile), threads);
}

export async function printProfile(report: Report, title: string, page: Page<typeof ProfilePage>): Promise<void> {
  const { whole, ops } = await page.call('profile');
  const rest = whole - ops.reduce((sum, { time }) => sum + time, 0);
  const lines = [...ops.sort((a, b) => b.time - a.time), { name: 'the rest', calls: 1, time: rest }].map(
    ({ name, calls, time }) => [
      name,
      String(calls),
      formatTime(time / calls),
      formatTime(time),
      formatShare(time / whole),
    ],
  );
  report.table(`${title}: ${formatTime(whole)}`, ['op', 'calls', 'each', 'in all', 'share'], lines);
}
