const { join } = require('node:path');
const { pathToFileURL } = require('node:url');

const { buildSync } = require('esbuild');

const root = join(__dirname, '..', '..', '..');

/**
 * Loads a TypeScript file of the project through Jest's own `require`, so that it shares the test's flattensor.
 * `import.meta.url` is that of scripts/lib, where the only modules that read it find the project's folder by it.
 */
function requireTypeScript(path) {
  const folder = join(root, 'build', 'test-modules', String(process.pid));
  const outfile = join(folder, path.replace(/\.ts$/, '.cjs'));
  const define = { 'import.meta.url': JSON.stringify(pathToFileURL(join(root, 'scripts', 'lib', 'shell.ts')).href) };
  buildSync({
    entryPoints: [join(root, path)],
    outfile,
    bundle: true,
    platform: 'node',
    packages: 'external',
    target: 'node20',
    define,
  });
  return require(outfile);
}

module.exports = { requireTypeScript, root };
