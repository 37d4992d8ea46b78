const { describeApp, expectPageToWork, useExampleApp, useServers } = require('./support.cjs');

describeApp('no bundler', (open) => {
  const app = useExampleApp('plain');
  const { serveFolders } = useServers();

  test('a module script with an import map, and a worker with URLs', async () => {
    const mounts = { '/': app.path('public'), '/src/': app.path('src'), '/node_modules/': app.path('node_modules') };
    await expectPageToWork(await open(await serveFolders(mounts, {})));
  });
});
