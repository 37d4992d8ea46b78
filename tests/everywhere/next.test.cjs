const { describeInBrowser } = require('../support/browsers.cjs');
const { userEnvironment } = require('../support/installed.cjs');
const { expectJobDone } = require('../support/main-job.cjs');
const { expectPageToWork, useExampleApp, useServers } = require('./support.cjs');

const QUIET = { NEXT_TELEMETRY_DISABLED: '1' };

describeInBrowser('Next.js', (open) => {
  const app = useExampleApp('next');
  const { serveWith } = useServers();

  test.each(['--turbopack', '--webpack'])(
    'a client component and a route handler, built with %s',
    async (bundler) => {
      const { stdout, stderr } = await app.runBin('next', ['build', bundler], {
        env: { ...userEnvironment(), ...QUIET },
      });
      expect(stdout + stderr).not.toMatch(/warning/i);
      const next = app.path('node_modules', '.bin', 'next');
      const origin = await serveWith(app, next, ['start', '--hostname', '127.0.0.1', '--port', '0'], QUIET);
      await expectPageToWork(await open(origin), ['page']);
      expectJobDone(await (await fetch(`${origin}/api/job`)).json(), { threads: 2 });
    },
    400_000,
  );
});
