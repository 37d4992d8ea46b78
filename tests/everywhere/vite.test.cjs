const { describeApp, expectPageToWork, useExampleApp, useServers } = require('./support.cjs');

describeApp('Vite', (open) => {
  const app = useExampleApp('vite');
  const { serveFolders, serveWith } = useServers();

  describe.each(['vite', 'vite-7'])('%s', (name) => {
    const vite = () => app.path('node_modules', name, 'bin', 'vite.js');
    const config = ['--config', `${name}.config.js`];

    test('the development server', async () => {
      const origin = await serveWith(app, vite(), [...config, '--host', '127.0.0.1', '--force']);
      await expectPageToWork(await open(origin));
    });

    test.each(['/', '/some/path/'])('a build with the base %s', async (base) => {
      const { stderr } = await app.run(vite(), ['build', ...config, '--base', base]);
      expect(stderr).toBe('');
      await expectPageToWork(await open((await serveFolders({ [base]: app.path('dist') })) + base));
    });
  });
});
