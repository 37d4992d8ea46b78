const { expectJobDone } = require('../support/browser/main-job.cjs');
const { userEnvironment } = require('../support/project/installed.cjs');
const { useExampleApp, useServers } = require('./support.cjs');

const app = useExampleApp('runtimes');
const { serveFolders } = useServers();

test.each([
  ['deno', ['run', '--allow-read', '--allow-net=127.0.0.1']],
  ['bun', ['run']],
])('%s runs the main job, and exits by itself', async (name, args) => {
  const origin = await serveFolders({ '/': app.path('public') });
  const env = { ...userEnvironment(), DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };
  const { stdout } = await app.runBin(name, [...args, 'main.mjs', `${origin}/`], { env, timeout: 45_000 });
  expectJobDone(JSON.parse(stdout), { threads: 2 });
});
