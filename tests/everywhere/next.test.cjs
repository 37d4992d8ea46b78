const { userEnvironment } = require('../support/project/installed.cjs');
const { expectJobsDone } = require('./answers.cjs');
const { describeApp, expectPageToWork, useExampleApp, useServers } = require('./support.cjs');

const QUIET = { NEXT_TELEMETRY_DISABLED: '1' };

describeApp('Next.js', (open) => {
  const app = useExampleApp('next');
  const { serveWith } = useServers();

  async function expectServerToWork(...command) {
    const next = app.path('node_modules', '.bin', 'next');
    const origin = await serveWith(app, next, [...command, '--hostname', '127.0.0.1', '--port', '0'], QUIET);
    expectJobsDone(await (await fetch(`${origin}/api/job`)).json());
    await expectPageToWork(await open(origin));
  }

  describe.each(['--turbopack', '--webpack'])(
    'a client component, its worker and a route handler, with %s',
    (bundler) => {
      test('the development server', () => expectServerToWork('dev', bundler));

      test('a build', async () => {
        const { stdout, stderr } = await app.runBin('next', ['build', bundler], {
          env: { ...userEnvironment(), ...QUIET },
        });
        expect(stdout + stderr).not.toMatch(/warning/i);
        await expectServerToWork('start');
      }, 400_000);
    },
  );
});
