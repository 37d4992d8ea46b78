// Builds the site into a folder that any static host can serve, under any path.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { promisify } from 'node:util';

import { build, type Plugin } from 'esbuild';

import { projectRoot } from '../../scripts/lib/shell.js';
import { writeData } from './data.js';
import { framePage } from './frame.js';
import { writeManual } from './manual.js';
import { DEMOS, HOME } from './pages.js';

const sources = join(projectRoot, 'demo');
export const SITE = join(projectRoot, 'build', 'demo');

const SCRIPTS = ['page.ts', 'worker.ts', 'capture.ts'];

/** The package stays as it is published, so that it finds its own wasm and worker. Workers have no import maps. */
const packageByPath: Plugin = {
  name: 'package-by-path',
  setup(plugin) {
    plugin.onResolve({ filter: /^flattensor(\/|$)/ }, ({ path }) => ({
      path: `../flattensor/browser/${path.split('/')[1] ?? 'index'}.js`,
      external: true,
    }));
  },
};

/** A page names the parts that it shares with others as `<!-- include folder/part.html -->`. */
function readMarkup(file: string): string {
  return readFileSync(join(sources, file), 'utf8').replace(/<!-- include (\S+) -->/g, (_, part: string) =>
    readMarkup(part),
  );
}

async function writePages(site: string): Promise<void> {
  const pages = [HOME, ...DEMOS];
  const scripts = pages.flatMap(({ folder }) => SCRIPTS.map((name) => join(sources, folder, name)));
  await build({
    entryPoints: [...scripts.filter(existsSync), join(sources, 'style.css')],
    outbase: sources,
    outdir: site,
    bundle: true,
    format: 'esm',
    target: 'es2022',
    minify: true,
    plugins: [packageByPath],
    logLevel: 'warning',
  });
  for (const page of pages) {
    const html = framePage(page, readMarkup(`${page.folder}/page.html`));
    writeFileSync(join(site, page === HOME ? '' : page.folder, 'index.html'), html);
  }
  cpSync(join(projectRoot, 'dist', 'browser'), join(site, 'flattensor', 'browser'), { recursive: true });
  writeManual(join(site, 'manual'));
  await writeData(site);
}

/** Each page's title leads back to the site. TypeDoc takes one address for them all, so it gets a stand-in. */
async function writeReference(folder: string): Promise<void> {
  const typedoc = join(projectRoot, 'node_modules', 'typedoc', 'bin', 'typedoc');
  await promisify(execFile)(process.execPath, [typedoc, '--out', folder, '--titleLink', '{site}'], {
    cwd: projectRoot,
  });
  const pages = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.html'));
  for (const page of pages) {
    const [path, site] = [join(folder, page), '../'.repeat(page.split(sep).length)];
    writeFileSync(path, readFileSync(path, 'utf8').replace('href="{site}"', `href="${site}"`));
  }
}

export async function buildSite(site: string): Promise<void> {
  await Promise.all([writeReference(resolve(site, 'reference')), writePages(site)]);
}
