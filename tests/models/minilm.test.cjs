const { describeSite, openModel, waitForStatus } = require('../support/browser/demo-site.cjs');
const { describeModel, note, readAnswers, runScript } = require('./support.cjs');

const { folder, sentences, ids } = readAnswers('minilm');

const cosine = (a, b) =>
  a.reduce((sum, value, index) => sum + value * b[index], 0) / Math.hypot(...a) / Math.hypot(...b);

describeModel(
  {
    name: 'minilm',
    file: 'demo/search/searcher.ts',
    className: 'Searcher',
    activationBytes: 4 * 256 * (1536 + 8 * 384),
    infer: ({ demo }) => demo.model.embed([ids.at(-1)]),
    inferSmall: ({ demo }) => demo.model.embed([demo.tokenize('Yes')]),
  },
  (subject) => {
    test('tokenises as transformers does, up to the limit', () => {
      expect(ids).toHaveLength(50);
      expect(ids.at(-1)).toHaveLength(256);
      expect(sentences.map((sentence) => subject.demo.tokenize(sentence))).toEqual(ids);
    });

    test.each([1, 10])('embeds as PyTorch does, in batches of %i', (size) => {
      const { library, demo, expected, precision } = subject;
      const batches = Array.from({ length: ids.length / size }, (_, index) =>
        ids.slice(index * size, (index + 1) * size),
      );
      const actual = batches.flatMap((batch) => library.tidy(() => demo.model.embed(batch).toArray()));
      const least = Math.min(...expected.tensors.embeddings.toArray().map((row, index) => cosine(row, actual[index])));
      note(`least cosine: ${least.toFixed(6)}`);
      expect(least).toBeGreaterThanOrEqual(precision === 'int8' ? 0.997 : 0.9999);
      for (const row of actual) expect(Math.hypot(...row)).toBeCloseTo(1, 5);
    });
  },
);

test('the script finds a passage that shares no word with the query', () => {
  const lines = runScript('demo/search/search.ts', 'my dog', '--from', folder, '--count', '2').trim().split('\n');
  expect(lines).toHaveLength(2);
  expect(lines[0]).toContain('puppy');
});

describeSite('the search page', { '/model/': folder }, (site) => {
  const best = (page, text) => page.locator('#matches li:first-child', { hasText: text }).waitFor();

  test('searches as you type, on threads, in both precisions', async () => {
    const page = await openModel(site, 'search', { isolated: true });
    await best(page, 'Oil the chain');
    await page.fill('#query', '');
    await page.locator('#query').pressSequentially('my wifi is down');
    await best(page, 'Restart the router');
    await page.check('#int8');
    await waitForStatus(page, /int8 model is ready/);
    await page.fill('#query', 'planets');
    await best(page, 'Jupiter');
  });

  test('reads documents from files, and shows markup as text', async () => {
    const page = await openModel(site, 'search');
    const markup = '<img src=x onerror="throw 1"> a bicycle repair';
    const buffer = Buffer.from(`\uFEFF${markup}\r\n\r\nSoup of the day\r\n`);
    await page.setInputFiles('#files', { name: 'notes.txt', mimeType: 'text/plain', buffer });
    await best(page, markup);
    expect(await page.locator('#matches .label').allTextContents()).toEqual([markup, 'Soup of the day']);
  });

  test('explains a failed download, then loads from a folder on the device', async () => {
    const page = await site.open('search/?from={origin}/nowhere');
    await page.click('#load');
    await waitForStatus(page, /did not load: .*\/nowhere\/tokenizer.* 404.*choose their folder/);
    await page.setInputFiles('#folder', folder);
    await best(page, 'Oil the chain');
  });

  test('keeps the weights in the cache', async () => {
    const page = await openModel(site, 'search');
    const isCached = () => globalThis.caches.match('/model/model.safetensors', { ignoreSearch: true }).then(Boolean);
    expect(await page.evaluate(isCached)).toBe(true);
  });
});
