// Builds the pages into a folder that any static host can serve, under any path.
import { copyFileSync, cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { build, type Plugin } from 'esbuild';
import { init, saveFile, tensor } from 'flattensor';

import { projectRoot } from '../scripts/lib/shell.js';
import { PIXELS, SIDE, type Split } from './mnist/digits.js';
import { readDigits } from './mnist/node.js';
import { frame, indexPage, PAGES } from './pages.js';

const sources = join(projectRoot, 'demo');
export const SITE = join(projectRoot, 'build', 'demo');

/** The training page downloads a part of MNIST, which is enough for 98%. */
const TRAINING_PAGE_DIGITS: Record<Split, number> = { train: 20_000, test: 2000 };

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

async function writeDigits(split: Split, path: string): Promise<void> {
  const { images, labels } = await readDigits(split);
  const count = TRAINING_PAGE_DIGITS[split];
  using imageTensor = tensor(images.subarray(0, count * PIXELS), { shape: [count, SIDE, SIDE] });
  using labelTensor = tensor(labels.subarray(0, count));
  await saveFile(path, { images: imageTensor, labels: labelTensor });
}

export async function buildSite(site: string): Promise<void> {
  const scripts = PAGES.flatMap(({ folder }) => ['page.ts', 'worker.ts'].map((name) => join(sources, folder, name)));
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
  writeFileSync(join(site, 'index.html'), indexPage());
  for (const page of PAGES) {
    writeFileSync(join(site, page.folder, 'index.html'), frame(page, readMarkup(`${page.folder}/page.html`)));
  }
  cpSync(join(projectRoot, 'dist', 'browser'), join(site, 'flattensor', 'browser'), { recursive: true });
  copyFileSync(join(sources, 'digits', 'digits.ften'), join(site, 'digits', 'digits.ften'));
  await init();
  for (const split of ['train', 'test'] as const) await writeDigits(split, join(site, 'training', `${split}.ften`));
}
