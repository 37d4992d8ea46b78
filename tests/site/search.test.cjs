const {
  choose,
  describeSite,
  expectOnScreen,
  openModel,
  PHONE,
  scrollJustTo,
  textsOf,
  waitForStatus,
} = require('../support/browser/demo-site.cjs');
const { embedderFiles, folderWith, hubWith } = require('./stand-ins.cjs');

const FILES = embedderFiles(['filler', 'puppy', 'router', 'soup', 'zebra', 'café']);
const folder = folderWith(FILES);

/** The best match for a query, once one with a score of 1 shows. */
async function bestFor(page, query) {
  await page.fill('#query', query);
  const best = page.locator('#matches li:first-child', { hasText: '1.00' }).filter({ hasText: query });
  return best.locator('.label').textContent();
}

describeSite('the search page', { mounts: { '/model/': folder } }, (site) => {
  test("searches as you type with the Hub's model, on a phone's screen", async () => {
    const page = await site.open('search/', { ...PHONE, prepare: hubWith({ 'Xenova/all-MiniLM-L6-v2': FILES }) });
    await page.click('#load');
    await waitForStatus(page, /Searched 12 passages/, 'timing');
    await page.fill('#query', '');
    await scrollJustTo(page, '#query');
    await page.locator('#query').pressSequentially('my router');
    await page.locator('#matches li:first-child', { hasText: /Restart the router.*1\.00/ }).waitFor();
    await expectOnScreen(page, '#query', '#matches li:first-child');
  });

  test('adds a file to what was typed, and shows markup as text', async () => {
    const page = await openModel(site, 'search');
    const markup = '<img src=x onerror="throw 1"> café';
    await page.fill('#documents', 'A typed zebra');
    await choose(page, '#files', { 'notes.txt': `\uFEFF${markup}\r\n\r\nSoup of the day\r\n` });
    await waitForStatus(page, /Added 2 lines from notes\.txt/, 'files-status');
    expect(await page.inputValue('#documents')).toBe(`A typed zebra\n${markup}\nSoup of the day`);
    expect([await bestFor(page, 'zebra'), await bestFor(page, 'café')]).toEqual(['A typed zebra', markup]);
  });

  test.each([
    [
      'sentences',
      `${'Filler filler filler filler filler. '.repeat(57)}The zebra comes in last.`,
      'The zebra comes in last.',
    ],
    ['no sentences', `${'filler '.repeat(256)}${'zebra '.repeat(255)}zebra`, `${'zebra '.repeat(63)}zebra`],
  ])('finds the end of a long line with %s', async (_, line, passage) => {
    const page = await openModel(site, 'search');
    await page.fill('#documents', line);
    expect(await bestFor(page, 'zebra')).toBe(passage);
  });

  test.each([
    ['Windows-1252', Buffer.from('café', 'latin1'), /old\.txt is not UTF-8/],
    ['UTF-16', Buffer.from('soup', 'utf16le'), /old\.txt is not UTF-8/],
    ['3 MB', 'a'.repeat(3e6), /takes 2\.0 MB/],
  ])('refuses a file of %s, and adds nothing', async (_, contents, message) => {
    const page = await site.open('search/', PHONE);
    const before = await page.inputValue('#documents');
    await choose(page, '#files', { 'good.txt': 'soup', 'old.txt': contents });
    await waitForStatus(page, message, 'files-status');
    await expectOnScreen(page, '#files', '#files-status');
    expect(await page.inputValue('#documents')).toBe(before);
  });

  test('drops its matches, and keeps the error, until a model loads from the device', async () => {
    const page = await openModel(site, 'search');
    await bestFor(page, 'puppy');
    await page.fill('#base', new URL('/nowhere/', page.url()).href);
    await page.click('#load');
    await waitForStatus(page, /did not load: .*\/nowhere\/tokenizer.* 404/);
    await choose(page, '#files', { 'notes.txt': 'soup' });
    await waitForStatus(page, /Added/, 'files-status');
    await waitForStatus(page, /did not load/);
    expect(await textsOf(page, '#matches li')).toEqual([]);
    await page.setInputFiles('#folder', folder);
    expect(await bestFor(page, 'soup')).toBe('soup');
  });

  test('keeps the weights in the cache', async () => {
    const page = await openModel(site, 'search');
    const isCached = () => caches.match('/model/onnx/model.onnx', { ignoreSearch: true }).then(Boolean);
    expect(await page.evaluate(isCached)).toBe(true);
  });
});
