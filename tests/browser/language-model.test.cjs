const { describeInBrowser } = require('../support/browser/browsers.cjs');
const { ANY_ORIGIN, STRICT, useSites } = require('../support/browser/library-site.cjs');
const { serveFiles } = require('../support/files/folders.cjs');
const { bytesOf, recitingModel } = require('../support/llm/models.cjs');
const { ggufOf, hubFiles } = require('../support/llm/sources.cjs');
const { useFileServers } = require('../support/servers/file-server.cjs');

const MODEL = recitingModel(bytesOf('Hé, 中🙂!'));

describeInBrowser('flattensor/llm', (open) => {
  const serveSite = useSites();
  const serve = useFileServers();

  const replyOn = (page, source, options) =>
    page.evaluate(
      async ([source, options]) => {
        const { loadLanguageModel } = await import('/dist/browser/llm.js');
        const model = await loadLanguageModel(source, options);
        let reply = '';
        for await (const { text } of model.generate([{ role: 'user', content: '?'.repeat(300) }])) reply += text;
        model.dispose();
        return reply;
      },
      [source, options],
    );

  test('a page with a strict policy chats from a GGUF file, and from a folder on another origin', async () => {
    const site = await serveSite({ headers: STRICT, file: { body: ggufOf(MODEL) } });
    const hub = await serveFiles(serve, hubFiles(MODEL), () => ({ headers: ANY_ORIGIN }));
    const page = await open(site.origin);
    expect(await replyOn(page, '/file')).toBe('Hé, 中🙂!');
    expect(await replyOn(page, `${hub.origin}/repo`, { weights: 'int8' })).toBe('Hé, 中🙂!');
  });

  test('a cached folder loads offline, though it lacks the optional files', async () => {
    const hub = await serveFiles(serve, hubFiles(MODEL), () => ({ headers: ANY_ORIGIN }));
    const page = await open((await serveSite()).origin);
    await replyOn(page, `${hub.origin}/repo`, { cache: true });
    await hub.close();
    expect(await replyOn(page, `${hub.origin}/repo`, { cache: true })).toBe('Hé, 中🙂!');
  });
});
