const { userEnvironment } = require('../support/project/installed.cjs');
const { expectJobsDone, SERVER_ANSWERS } = require('./answers.cjs');
const { useExampleApp, useServers } = require('./support.cjs');

const app = useExampleApp('runtimes');
const { serveFolders } = useServers();

test.each([
  ['node', []],
  ['deno', ['run', '--allow-read', '--allow-net=127.0.0.1']],
  ['bun', ['run']],
])('%s runs every job, on its main thread and in a worker, and exits by itself', async (name, args) => {
  const origin = await serveFolders({ '/': app.path('public') });
  const env = { ...userEnvironment(), DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };
  const program = name === 'node' ? process.execPath : app.path('node_modules', '.bin', name);
  const { stdout } = await app.run(program, [...args, 'main.mjs', `${origin}/`], { env, timeout: 90_000 });
  const { main, worker } = JSON.parse(stdout);
  for (const { portable, server } of [main, worker]) {
    expectJobsDone(portable);
    expect(server).toEqual(SERVER_ANSWERS);
  }
});
