const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const { load } = require('flattensor');

const {
  describeSite,
  expectOnScreen,
  factsOf,
  PHONE,
  SITE,
  textsOf,
  waitForStatus,
} = require('../support/browser/demo-site.cjs');
const { requireTypeScript } = require('../support/project/typescript.cjs');
const { draw } = require('./pad.cjs');

const { accuracy } = requireTypeScript('demo/training/model.ts');

async function download(page) {
  const [file] = await Promise.all([page.waitForEvent('download'), page.click('#download')]);
  return load(readFileSync(await file.path()));
}

async function scoreOf(weights) {
  const { images, labels } = (await load(join(SITE, 'training', 'test.ften'))).tensors;
  return `${(100 * accuracy({ count: labels.size, images: images.data, labels: labels.data }, weights)).toFixed(1)}%`;
}

/** Pauses as soon as the first figures show, while the score still changes with each step. */
async function trainBriefly(page) {
  await page.evaluate(() => {
    const watcher = new MutationObserver(() => {
      if (!document.querySelector('#figures dd')) return;
      watcher.disconnect();
      document.querySelector('#train').click();
    });
    watcher.observe(document.querySelector('#figures'), { childList: true });
  });
  await page.click('#train');
  await waitForStatus(page, /Paused/);
  return factsOf(page, 'figures');
}

describeSite('the training page', {}, (site) => {
  test('explains digits that do not arrive, and can try again', async () => {
    const page = await site.open('training/', PHONE);
    await page.context().route('**/test.ften', (route) => route.fulfill({ status: 404 }), { times: 1 });
    await page.click('#train');
    await waitForStatus(page, /Training stopped.*404/);
    await expectOnScreen(page, '#train', '#status');
    await page.click('#status button');
    await waitForStatus(page, /digits are ready/);
  });

  test('gives a hint for a drawing that comes before training', async () => {
    const page = await site.open('training/', PHONE);
    await draw(page, 3);
    await waitForStatus(page, /Press Train/, 'pad-status');
    await expectOnScreen(page, '#pad-status');
  });

  test('shows the score of the step at which it paused, and keeps the model across a reload', async () => {
    const page = await site.open('training/');
    const { 'a step takes': time, ...paused } = await trainBriefly(page);
    expect(time).toMatch(/ms$/);
    const { tensors, metadata } = await download(page);
    expect(paused).toMatchObject({ steps: metadata.steps, 'held-out score': await scoreOf(tensors) });
    const curve = await page.getAttribute('#curve path', 'd');

    await page.reload();
    await waitForStatus(page, /trained here before/);
    expect(await factsOf(page, 'figures')).toEqual(paused);
    expect(await page.getAttribute('#curve path', 'd')).toBe(curve);
    expect((await download(page)).tensors['conv1.weight'].data).toEqual(tensors['conv1.weight'].data);

    await page.click('#restart');
    await waitForStatus(page, /Training starts/);
    await page.reload();
    await waitForStatus(page, /Training starts/);
    expect(await factsOf(page, 'figures')).toEqual({});
  });

  test('goes on reading drawings after it starts again in the middle of reading one', async () => {
    const page = await site.open('training/');
    await trainBriefly(page);
    await page.evaluate(() => {
      document.querySelector('#pad').dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowDown', shiftKey: true }));
      document.querySelector('#restart').click();
    });
    page.setDefaultTimeout(20_000);
    await waitForStatus(page, /Press Train/, 'pad-status');
    expect(await page.textContent('#answer')).toBe('?');
  });

  test('warns where the browser keeps nothing', async () => {
    const prepare = (context) =>
      context.route('**/training/worker.js', async (route) => {
        const response = await route.fetch();
        await route.fulfill({ response, body: `delete WorkerGlobalScope.prototype.caches;${await response.text()}` });
      });
    const page = await site.open('training/', { prepare });
    await trainBriefly(page);
    await waitForStatus(page, /cannot keep the model/);
    const [dialog] = await Promise.all([page.waitForEvent('dialog'), page.close({ runBeforeUnload: true })]);
    expect(dialog.type()).toBe('beforeunload');
    await dialog.accept();
  });

  test('learns, says when it has finished, and reads a drawing', async () => {
    const page = await site.open('training/', { isolated: true });
    page.setDefaultTimeout(200_000);
    await page.click('#train');
    await waitForStatus(page, /finished at step 1,565/);
    expect(Number.parseFloat((await factsOf(page, 'figures'))['held-out score'])).toBeGreaterThan(97);
    expect(await textsOf(page, '#curve .across span')).toEqual(['0', '1,000', '2,000']);
    expect(await textsOf(page, '#curve .up span')).toEqual(['0', '1.5', '3']);
    await draw(page, 3);
    await page.locator('#answer', { hasText: '3' }).waitFor();
    await page.getByRole('button', { name: 'Resume' }).click();
    await page.locator('#figures dd').first().filter({ hasNotText: '1,565' }).waitFor();
  });
});
