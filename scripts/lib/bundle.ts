// Turns web/ and the wasm build into the files of the package.
import { build, buildSync, transformSync, type BuildOptions, type Plugin } from 'esbuild';
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

import { ENTRIES, VERSION } from './entries.js';
import { withoutLoader } from './glue.js';
import { projectRoot, run, stop } from './shell.js';
import { arrangeForCompression } from './wasm/arrange.js';

const dist = join(projectRoot, 'dist');
export const BINARIES = ['flattensor', 'flattensor-relaxed'];

/** One glue serves both binaries, since they have the same imports and exports. */
function sharedGlue(wasmFolder: string): string {
  const [baseline, relaxed] = BINARIES.map((name) =>
    readFileSync(join(wasmFolder, `${name}.js`), 'utf8').replaceAll(`${name}.wasm`, ''),
  );
  if (baseline === undefined || baseline !== relaxed) stop('The two binaries need different glue code.');
  const path = join(wasmFolder, 'glue.cjs');
  // The glue would look for its own URL, to no use and at the cost of an exception. And some bundlers add a polyfill
  // wherever they see `process`.
  const define = Object.fromEntries(
    ['document', 'window', 'WorkerGlobalScope', 'process'].map((name) => [name, 'undefined']),
  );
  writeFileSync(path, transformSync(withoutLoader(baseline), { define }).code);
  return path;
}

const COMMON = { absWorkingDir: projectRoot, bundle: true, target: 'es2022', logLevel: 'warning' } as const;

function workerSource(platform: 'browser' | 'node'): string {
  const entryPoints = [`web/platform/${platform}-worker.ts`];
  const { outputFiles } = buildSync({ ...COMMON, platform, entryPoints, minify: true, write: false });
  return outputFiles.map(({ text }) => text).join('');
}

function optionsFor(platform: 'browser' | 'node', glue: string): BuildOptions {
  const alias = {
    '#glue': glue,
    '#platform': `./web/platform/${platform}.ts`,
    '#files': `./web/io/platform/${platform}.ts`,
  };
  const define = { WORKER_SOURCE: JSON.stringify(workerSource(platform)), PACKAGE_VERSION: JSON.stringify(VERSION) };
  return { ...COMMON, platform, alias, define };
}

/** The tokeniser and the template engine are large, so they have a file that only loading a language model reads. */
const textLibrariesApart: Plugin = {
  name: 'text-libraries-apart',
  setup(plugin) {
    plugin.onResolve({ filter: /^\.\/libraries\.js$/ }, () => ({ path: './text-libraries.cjs', external: true }));
  },
};

/** Each entry is a thin file over one CommonJS core, so that `import` and `require` share a runtime. */
async function bundleForNode(glue: string): Promise<void> {
  const folder = join(dist, 'node');
  const parts = ENTRIES.map(({ name, source }) => `export * as ${name} from './${source}';`);
  const contents = [...parts, "export * as cli from './web/cli/main.ts';"].join('\n');
  const options = { ...optionsFor('node', glue), format: 'cjs' } as const;
  await build({
    ...options,
    stdin: { contents, resolveDir: projectRoot },
    plugins: [textLibrariesApart],
    // Jest cannot run import() without a flag.
    supported: { 'dynamic-import': false },
    outfile: join(folder, 'core.cjs'),
  });
  await build({ ...options, entryPoints: ['web/llm/text/libraries.ts'], outfile: join(folder, 'text-libraries.cjs') });

  const core = createRequire(import.meta.url)(join(folder, 'core.cjs')) as Record<string, object>;
  for (const { name: entry } of ENTRIES) {
    const exported = Object.keys(core[entry] ?? {});
    const names = exported.map((name) => (name === 'default' ? 'default: fallback' : name)).join(', ');
    writeFileSync(
      join(folder, `${entry}.cjs`),
      `const { ${names} } = require('./core.cjs').${entry};\nmodule.exports = { ${names} };\n`,
    );
    const clauses = exported.map((name) => (name === 'default' ? 'fallback as default' : name)).join(', ');
    writeFileSync(
      join(folder, `${entry}.mjs`),
      `import core from './core.cjs';\nconst { ${names} } = core.${entry};\nexport { ${clauses} };\n`,
    );
  }
  // Importing it changes the process, so it is no part of the core.
  await build({ ...options, entryPoints: ['web/ort/register.ts'], outfile: join(folder, 'ort-register.cjs') });
  writeFileSync(
    join(folder, 'cli.cjs'),
    `#!/usr/bin/env node\nrequire('./core.cjs').cli.main(process.argv.slice(2));\n`,
    { mode: 0o755 },
  );
}

/**
 * esbuild makes a chunk for each set of entries that share code, and a page without a bundler pays a request for each.
 * When every entry, lazy ones too, imports the main one, all of that lands in one chunk.
 */
function oneSharedChunk(): Plugin {
  const main = join(projectRoot, 'web', 'index.ts');
  const entries = new Set(ENTRIES.map(({ source }) => join(projectRoot, source)));
  return {
    name: 'one-shared-chunk',
    setup(plugin) {
      plugin.onResolve({ filter: /^\..*\.js$/ }, ({ kind, importer, path }) => {
        if (kind === 'dynamic-import') entries.add(join(dirname(importer), path.replace(/js$/, 'ts')));
        return undefined;
      });
      plugin.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        entries.has(path) && path !== main
          ? { contents: `import ${JSON.stringify(main)};\n${readFileSync(path, 'utf8')}`, loader: 'ts' }
          : undefined,
      );
    },
  };
}

async function bundleForBrowsers(glue: string): Promise<void> {
  const options = { ...optionsFor('browser', glue), format: 'esm', minify: true } as const;
  const outdir = join(dist, 'browser');
  await build({
    ...options,
    entryPoints: ENTRIES.map(({ source }) => source),
    splitting: true,
    plugins: [oneSharedChunk()],
    outdir,
  });
  writeFileSync(join(outdir, 'flattensor-worker.js'), workerSource('browser'));
}

/** The declarations are CommonJS, and `import` re-exports them, so that both see one Tensor class. */
export function writeDeclarations(): void {
  const folder = join(dist, 'types');
  run(process.execPath, [createRequire(import.meta.url).resolve('typescript/bin/tsc'), '--project', 'web']);
  writeFileSync(join(folder, 'package.json'), '{ "type": "commonjs" }\n');
  // TypeScript's node10 resolution ignores `exports`. `typesVersions` sends it here, where it finds nothing but entries.
  const subpaths = join(folder, 'subpaths');
  mkdirSync(subpaths);
  for (const { name } of ENTRIES) {
    const hasDefault = /^export default /m.test(readFileSync(join(folder, `${name}.d.ts`), 'utf8'));
    const exportsFrom = (path: string) =>
      `export * from '${path}';\n${hasDefault ? `export { default } from '${path}';\n` : ''}`;
    writeFileSync(join(folder, `${name}.d.mts`), exportsFrom(`./${name}.js`));
    if (name !== 'index') writeFileSync(join(subpaths, `${name}.d.ts`), exportsFrom(`../${name}.js`));
  }
  mkdirSync(join(subpaths, 'ort'));
  for (const path of [join(dist, 'node', 'ort-register.d.cts'), join(subpaths, 'ort', 'register.d.ts')]) {
    writeFileSync(path, 'export {};\n');
  }
}

/** Takes 11% off each binary once it is gzipped. */
export function arrangeBinaries(): void {
  for (const name of BINARIES) {
    const path = join(dist, 'browser', `${name}.wasm`);
    writeFileSync(path, arrangeForCompression(readFileSync(path)));
  }
}

export async function bundle(wasmFolder: string): Promise<void> {
  rmSync(dist, { recursive: true, force: true });
  // Beside the code that fetches them, so that dist/browser works wherever it is copied. Node reads them there too.
  const folder = join(dist, 'browser');
  mkdirSync(folder, { recursive: true });
  for (const name of BINARIES) copyFileSync(join(wasmFolder, `${name}.wasm`), join(folder, `${name}.wasm`));
  const glue = sharedGlue(wasmFolder);
  await bundleForNode(glue);
  await bundleForBrowsers(glue);
}
