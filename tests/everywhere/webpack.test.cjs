const { describeApp, expectPageToWork, useExampleApp, useServers } = require('./support.cjs');

describeApp('webpack', (open) => {
  const app = useExampleApp('webpack');
  const { serveFolders } = useServers();

  test.each(['production', 'development'])(
    'a %s build',
    async (mode) => {
      const { stdout } = await app.runBin('webpack', ['./src/main.js', '--mode', mode, '--no-performance']);
      expect(stdout).toContain('compiled successfully');
      // A development build runs its modules through eval.
      const headers = mode === 'development' ? {} : undefined;
      const origin = await serveFolders({ '/': app.path('public'), '/dist/': app.path('dist') }, headers);
      await expectPageToWork(await open(origin));
    },
    180_000,
  );
});
