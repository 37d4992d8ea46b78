const { expectJobDone } = require('../support/browser/main-job.cjs');
const { userEnvironment } = require('../support/project/installed.cjs');
const { useExampleApp, useServers } = require('./support.cjs');

const app = useExampleApp('jest');
const { serveFolders } = useServers();

test('CommonJS Jest with no configuration runs the main job, and exits by itself', async () => {
  const env = { ...userEnvironment(), ORIGIN: await serveFolders({ '/': app.path('public') }) };
  const { stdout, stderr } = await app.runBin('jest', [], { env });
  expect(stderr).toMatch(/2 passed, 2 total/);
  expect(stderr).not.toContain('did not exit');
  expectJobDone(JSON.parse(stdout), { threads: 2 });
});
