const { browserName, describeInBrowser } = require('../support/browser/browsers.cjs');
const { useSites } = require('../support/browser/library-site.cjs');
const { MODELS, testHubLoads, TOKEN, useHubModels, WITH_TOKEN, wordFrom } = require('../support/files/hub-loads.cjs');

describeInBrowser('loads from the Hub', (openPage) => {
  const serveSite = useSites();
  const openAsIs = useHubModels(async () => {
    const page = await openPage((await serveSite()).origin);
    return (...args) =>
      page.evaluate(
        async ([code, args]) => {
          const [llm, onnx] = [await import('/dist/browser/llm.js'), await import('/dist/browser/onnx.js')];
          return eval(`(${code})`)({ flattensor: globalThis.flattensor, llm, onnx }, ...args);
        },
        [String(wordFrom), args],
      );
  });

  // WebKit drops Authorization at a redirect to another origin, and yet asks that origin to allow it.
  const asksToSendToken = browserName === 'webkit';
  const open = (kind, options) =>
    openAsIs(kind, { allowedHeaders: asksToSendToken ? ['Authorization'] : [], ...options });

  testHubLoads(open);

  test('a storage that does not allow Authorization matters only to WebKit', async () => {
    const site = await openAsIs('a GGUF file', { token: TOKEN });
    expect(await site.read(WITH_TOKEN)).toMatch(asksToSendToken ? /^HTTP .*CORS/ : /^word$/);
  });

  const CACHED = { cache: true, ...WITH_TOKEN };
  /** The storage still tells a file's version, but a load that needs the bytes from it fails. */
  const withholdBytes = (site) => (site.onDownload = () => ({ encode: (bytes) => Buffer.alloc(bytes.length) }));

  describe.each(Object.keys(MODELS))('with the cache, %s', (kind) => {
    test('is kept though its signature changes, follows a commit, and serves offline', async () => {
      const site = await open(kind, { token: TOKEN });
      expect(await site.read(CACHED)).toBe('word');
      const asked = site.downloads().length;
      withholdBytes(site);
      expect(await site.read(CACHED)).toBe('word');
      expect(site.downloads().length).toBeGreaterThan(asked);

      site.onDownload = () => ({});
      site.commit('next');
      expect(await site.read(CACHED)).toBe('next');
      await site.hub.close();
      expect(await site.read(CACHED)).toBe('next');
    });
  });

  test('a storage that takes conditions sends no byte of a cached file, nor the Hub of a small one', async () => {
    const site = await open('a folder', { allowedHeaders: ['If-None-Match'] });
    await site.read({ cache: true });
    site.hub.requests.length = site.storage.requests.length = 0;
    expect(await site.read({ cache: true })).toBe('word');
    expect(site.downloads().map(({ status }) => status)).toEqual([304]);
    const small = site.hub.requests.filter(({ method, url }) => method === 'GET' && url.startsWith('/api/'));
    expect(small.map(({ status }) => status)).toEqual([304, 304, 304]);
  });

  test('a change to a small file alone is noticed', async () => {
    const site = await open('a folder');
    await site.read({ cache: true });
    site.files['config.json'] = Buffer.from(String(site.files['config.json']).replace('llama', 'mamba'));
    expect(await site.read({ cache: true })).toMatch(/^UNSUPPORTED .*mamba/);
  });

  test('names reads a cached file, which is not for one who lacks its token, nor kept once it is deleted', async () => {
    const site = await open('a file of tensors', { token: TOKEN });
    await site.read(CACHED);
    withholdBytes(site);
    expect(await site.read({ ...CACHED, names: ['t3'] })).toBe('d');
    expect(await site.read({ cache: true })).toMatch(/^HTTP .*HTTP 401/);
    delete site.files['model.safetensors'];
    expect(await site.read(CACHED)).toMatch(/^HTTP .*HTTP 404/);
  });
});
