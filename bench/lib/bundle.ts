// Turns a suite's page module into JavaScript that an engine can load. flattensor itself is used as built.
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

import { build, type BuildOptions } from 'esbuild';

import { projectRoot } from '../../scripts/lib/shell.js';

export type Engine = 'chromium' | 'node';

const benchRoot = join(projectRoot, 'bench');
const outputFolder = (engine: Engine) => join(projectRoot, 'build', 'bench', engine);

const BUILD_OPTIONS: Record<Engine, BuildOptions> = {
  // numpy-ts names Node's modules in a branch that a browser never takes.
  chromium: {
    minify: true,
    external: ['flattensor', 'onnxruntime-web', 'node:*'],
    alias: { 'bundled-flattensor': join(projectRoot, 'dist', 'browser', 'index.js') },
  },
  node: { platform: 'node', packages: 'external' },
};

/** Bundles a module, and gives the path of the result. */
export async function bundle(entry: URL, engine: Engine): Promise<string> {
  const source = fileURLToPath(entry);
  const outfile = join(outputFolder(engine), relative(benchRoot, source).replace(/\.ts$/, '.js'));
  // An empty tsconfig keeps the `paths` that are meant for the type checker from applying here.
  const common = { bundle: true, format: 'esm', target: 'es2022', tsconfigRaw: {}, logLevel: 'error' } as const;
  await build({ entryPoints: [source], outfile, ...common, ...BUILD_OPTIONS[engine] });
  return outfile;
}

/** Lets the bundles for Node find the peers. They find flattensor by its own name, being inside the package. */
export function linkPackages(): void {
  const link = join(outputFolder('node'), 'node_modules');
  mkdirSync(outputFolder('node'), { recursive: true });
  if (!existsSync(link)) symlinkSync(join(benchRoot, 'node_modules'), link, 'junction');
}

/** Writes the empty page that modules are loaded into, and gives its path. */
export function writeBlankPage(): string {
  const imports: Record<string, string> = {
    // The build for the CPU alone, which is half the size of the default.
    'onnxruntime-web': '/bench/node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs',
  };
  for (const file of readdirSync(join(projectRoot, 'dist', 'browser')).filter((name) => name.endsWith('.js'))) {
    imports[file === 'index.js' ? 'flattensor' : `flattensor/${basename(file, '.js')}`] = `/dist/browser/${file}`;
  }
  const path = join(outputFolder('chromium'), 'index.html');
  const head = `<link rel="icon" href="data:,"><script type="importmap">${JSON.stringify({ imports })}</script>`;
  mkdirSync(outputFolder('chromium'), { recursive: true });
  writeFileSync(path, `<!doctype html>${head}<body></body>`);
  return path;
}
