const { describeInBrowser } = require('../support/browser/browsers.cjs');
const { expectJobDone } = require('../support/browser/main-job.cjs');
const { userEnvironment } = require('../support/project/installed.cjs');
const { expectPageToWork, useExampleApp, useServers } = require('./support.cjs');

const QUIET = { NEXT_TELEMETRY_DISABLED: '1' };

describeInBrowser('Next.js', (open) => {
  const app = useExampleApp('next');
  const { serveWith } = useServers();

  async function expectServerToWork(...command) {
    const next = app.path('node_modules', '.bin', 'next');
    const origin = await serveWith(app, next, [...command, '--hostname', '127.0.0.1', '--port', '0'], QUIET);
    expectJobDone(await (await fetch(`${origin}/api/job`)).json(), { threads: 2 });
    await expectPageToWork(await open(origin), ['page']);
  }

  describe.each(['--turbopack', '--webpack'])('a client component and a route handler, with %s', (bundler) => {
    test('the development server', () => expectServerToWork('dev', bundler));

    test('a build', async () => {
      const { stdout, stderr } = await app.runBin('next', ['build', bundler], {
        env: { ...userEnvironment(), ...QUIET },
      });
      expect(stdout + stderr).not.toMatch(/warning/i);
      await expectServerToWork('start');
    }, 400_000);
  });
});
