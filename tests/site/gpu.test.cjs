const { choose, describeSite, textsOf, valuesOf, waitForStatus } = require('../support/browser/demo-site.cjs');
const { bytesOf, recitingModel } = require('../support/llm/models.cjs');
const { hubFiles } = require('../support/llm/sources.cjs');
const { build } = require('../support/onnx/builder.cjs');
const { expectSampleSpans } = require('./sounds.cjs');
const { classifierFiles, embedderFiles, folderWith, photoOf } = require('./stand-ins.cjs');

const mounts = {
  '/chat/': folderWith(hubFiles(recitingModel(bytesOf('Yes')))),
  '/search/': folderWith(embedderFiles(['puppy'])),
  '/photos/': folderWith(classifierFiles()),
};

describeSite('without a GPU, the pages', {}, (site) => {
  test('offer none', async () => {
    const page = await site.open('speech/');
    await waitForStatus(page, /ready: \w+ SIMD/);
    expect(await page.evaluate(() => navigator.gpu.requestAdapter())).toBe(null);
    expect(await page.isVisible('#gpu')).toBe(false);
  });
});

describeSite('on the GPU', { mounts, hasGpu: true }, (site) => {
  async function openModel(name) {
    const page = await site.open(`${name}/?from={origin}/${name}/`);
    await page.check('#gpu');
    await page.click('#load');
    await waitForStatus(page, /ready: on the GPU/);
    return page;
  }

  test('Chat replies', async () => {
    const page = await openModel('chat');
    await page.click('#send');
    await waitForStatus(page, /^4 tokens/, 'reply-status');
    expect(await textsOf(page, '.assistant')).toEqual(['Yes']);
  });

  test('Search finds', async () => {
    const page = await openModel('search');
    await page.fill('#query', 'puppy');
    await page.locator('#matches li:first-child', { hasText: /A puppy.*1\.00/ }).waitFor();
  });

  test('Photos names', async () => {
    const page = await openModel('photos');
    await choose(page, '#photo', { 'blue.png': await photoOf('blue') });
    await waitForStatus(page, /Classified/, 'timing');
    expect((await textsOf(page, '#guesses .label'))[0]).toBe('blue');
  });

  test('Run computes, and says why it has no profile', async () => {
    const page = await site.open('run/');
    await choose(page, '#file', { 'model.onnx': build((g) => g.Mul(g.input([1]), 3)).bytes });
    await page.check('#gpu');
    await waitForStatus(page, /ready: on the GPU/);
    await page.fill('#inputs input', '2');
    await page.click('#run');
    await page.locator('#table').waitFor();
    expect(await valuesOf(page)).toEqual([['6']]);
    expect(await page.textContent('#profile-note')).toMatch(/only a run on the CPU/);
  });

  test('Speech finds the same voice', async () => {
    const page = await site.open('speech/');
    await page.check('#gpu');
    await waitForStatus(page, /ready: on the GPU/);
    await page.click('#sample');
    await waitForStatus(page, /spans\.$/, 'sound-status');
    await expectSampleSpans(page);
  });
});
