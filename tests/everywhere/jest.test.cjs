const { build } = require('esbuild');

const { userEnvironment } = require('../support/project/installed.cjs');
const { expectJobsDone } = require('./answers.cjs');
const { useExampleApp, useServers } = require('./support.cjs');

const app = useExampleApp('jest');
const { serveFolders } = useServers();

test('CommonJS Jest with no configuration runs every job, and exits by itself', async () => {
  // The jobs become a file that requires each entry.
  const [entry, outfile] = [app.path('src', 'run.js'), app.path('src', 'run.cjs')];
  await build({
    entryPoints: [entry],
    outfile,
    bundle: true,
    format: 'cjs',
    packages: 'external',
    supported: { 'dynamic-import': false },
  });
  const env = { ...userEnvironment(), ORIGIN: await serveFolders({ '/': app.path('public') }) };
  const { stdout, stderr } = await app.runBin('jest', [], { env });
  expect(stderr).toMatch(/2 passed, 2 total/);
  expect(stderr).not.toContain('did not exit');
  expectJobsDone(JSON.parse(stdout));
});
