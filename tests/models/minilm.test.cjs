const { describeSite, openModel, waitForStatus } = require('../support/browser/demo-site.cjs');
const { requireTypeScript } = require('../support/project/typescript.cjs');
const { answersPath, describeModel, note, readAnswers, runScript } = require('./support.cjs');

const { sentences, ids } = readAnswers('minilm');

const cosine = (a, b) =>
  a.reduce((sum, value, index) => sum + value * b[index], 0) / Math.hypot(...a) / Math.hypot(...b);

describeModel(
  {
    name: 'minilm',
    file: 'bench/suites/models/ports/minilm.ts',
    className: 'MiniLM',
    activationBytes: 4 * 256 * (1536 + 8 * 384),
    infer: ({ model }) => model.embed([ids.at(-1)]),
    inferSmall: ({ model }) => model.embed([ids[0].slice(0, 3)]),
  },
  (subject) => {
    test.each([1, 10])('embeds as PyTorch does, in batches of %i', (size) => {
      const { library, model, expected, precision } = subject;
      const batches = Array.from({ length: ids.length / size }, (_, index) =>
        ids.slice(index * size, (index + 1) * size),
      );
      const actual = batches.flatMap((batch) => library.tidy(() => model.embed(batch).toArray()));
      const least = Math.min(...expected.tensors.embeddings.toArray().map((row, index) => cosine(row, actual[index])));
      note(`least cosine: ${least.toFixed(6)}`);
      expect(least).toBeGreaterThanOrEqual(precision === 'int8' ? 0.997 : 0.9999);
      for (const row of actual) expect(Math.hypot(...row)).toBeCloseTo(1, 5);
    });
  },
);

describe('search', () => {
  const { search } = requireTypeScript('demo/models/catalog.ts').MODELS;
  const { copyOf, folderInCache } = requireTypeScript('demo/models/node.ts');

  test.each([
    ['float32', 0.9999],
    // The file's own rounding, with one scale for each tensor, gives 0.97.
    ['int8', 0.95],
  ])('embeds text as PyTorch does, up to the limit, from the %s ONNX file', async (precision, limit) => {
    const searcher = await requireTypeScript('demo/search/searcher.ts').Searcher.open(folderInCache(search), {
      precision,
    });
    const { embeddings } = (await require('flattensor').load(answersPath('minilm', 'safetensors'))).tensors;
    expect([ids.length, ids.at(-1).length]).toEqual([50, 256]);
    const cosines = [];
    for (const [index, row] of embeddings.toArray().entries()) {
      cosines.push(cosine(row, (await searcher.embed(sentences[index])).toArray()));
    }
    note(`least cosine: ${Math.min(...cosines).toFixed(6)}`);
    expect(Math.min(...cosines)).toBeGreaterThanOrEqual(limit);
  });

  test('the script finds a passage that shares no word with the query', () => {
    const lines = runScript('demo/search/search.ts', 'my dog', '--count', '2').trim().split('\n');
    expect(lines).toHaveLength(2);
    expect(lines[0]).toContain('puppy');
  });

  describeSite('the page', { mounts: { '/model/': copyOf(search.repository) } }, (site) => {
    const best = (page, text) => page.locator('#matches li:first-child', { hasText: text }).waitFor();

    test('searches on threads, in both precisions', async () => {
      const page = await openModel(site, 'search', { isolated: true });
      await best(page, 'Oil the chain');
      await page.check('#int8');
      await waitForStatus(page, /model is ready/);
      await page.fill('#query', 'planets');
      await best(page, 'Jupiter');
    });

    test('finds the last sentence of a line that the model could not read whole', async () => {
      const page = await openModel(site, 'search');
      await page.fill('#documents', `${sentences.at(-1)} The spare key is under the blue flowerpot.`);
      await page.fill('#query', 'where is the spare key?');
      await best(page, /flowerpot\.0\.[5-9]/);
    });
  });
});
