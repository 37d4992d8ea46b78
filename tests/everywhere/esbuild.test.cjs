const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const { root } = require('../support/project/typescript.cjs');
const { describeApp, expectPageToWork, useExampleApp, useServers } = require('./support.cjs');

describeApp('esbuild', (open) => {
  const app = useExampleApp('esbuild');
  const { serveFolders } = useServers();

  /** Builds, and runs the one line from the manual. */
  async function build(...args) {
    const [line] = /^cp node_modules.*/m.exec(readFileSync(join(root, 'docs', 'bundlers.md'), 'utf8'));
    await app.runBin('esbuild', [...args, '--bundle', '--minify', '--outdir=public/out']);
    await app.run('sh', ['-c', line]);
  }

  test('a module finds the binaries beside itself', async () => {
    await build('src/main.js', 'src/worker.js', '--format=esm');
    await expectPageToWork(await open(await serveFolders({ '/': app.path('public') })));
  });

  test('a classic script finds them beside the page, or beside its worker', async () => {
    await build('classic=classic.js', 'classic-worker=src/worker.js');
    const origin = await serveFolders({ '/': app.path('public') }, {});
    await expectPageToWork(await open(`${origin}/out/classic.html`));
  });
});
