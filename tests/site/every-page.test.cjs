// What the shared parts give every page.
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

const {
  describeSite,
  expectOnScreen,
  PHONE,
  scrollJustTo,
  waitForStatus,
} = require('../support/browser/demo-site.cjs');
const { npyFile } = require('../support/files/foreign-files.cjs');
const { recitingModel } = require('../support/llm/models.cjs');
const { ggufOf } = require('../support/llm/sources.cjs');
const { build } = require('../support/onnx/builder.cjs');
const { requireTypeScript } = require('../support/project/typescript.cjs');
const { wavFile } = require('./sounds.cjs');
const { classifierFiles, folderWith, photoOf } = require('./stand-ins.cjs');

const { DEMOS } = requireTypeScript('demo/site/pages.ts');
const PATHS = ['', ...DEMOS.map(({ folder }) => `${folder}/`)];
const folder = folderWith({});

const stallOnce = (pattern) => (context) => context.route(pattern, () => undefined, { times: 1 });

describeSite('every page', { mounts: { '/model/': folderWith(classifierFiles()) } }, (site) => {
  test('starts, and fits a phone', async () => {
    const page = await site.open('', PHONE);
    const first = page.url();
    for (const path of PATHS) {
      await page.goto(first + path);
      expect({ path, notices: await page.locator('#not-started').count() }).toEqual({ path, notices: 0 });
      expect(await page.locator('html').evaluate((html) => html.scrollWidth)).toBe(PHONE.viewport.width);
    }
  });

  test.each([
    ['viewer', '#file', 'status', () => npyFile('<f4', '(1,)', Float32Array.of(1))],
    ['run', '#file', 'status', () => build((g) => g.Relu(g.input([1]))).bytes],
    ['photos', '#photo', 'photo-status', () => photoOf('red')],
    ['search', '#files', 'files-status', () => 'Words'],
    ['speech', '#recording', 'sound-status', () => wavFile([Array(4000).fill(0)], 8000)],
    ['chat', '#model-files', 'status', () => ggufOf(recitingModel([1]))],
  ])(
    '%s shows an error beside its control, and opens the same file once it is repaired',
    async (name, input, id, good) => {
      const page = await site.open(`${name}/`, PHONE);
      if (name === 'chat') await page.click('#source summary');
      const path = join(folder, `${name}.gguf`);
      writeFileSync(path, Uint8Array.of(255, 254, 253));
      await scrollJustTo(page, input);
      await page.setInputFiles(input, path);
      await page.locator(`#${id}.failed`).waitFor();
      await expectOnScreen(page, input, `#${id}`);
      // A browser reports no change for the path that an input holds.
      expect(await page.inputValue(input)).toBe('');
      writeFileSync(path, await good());
      await page.setInputFiles(input, path);
      await page.locator(`#${id}.done`).waitFor();
    },
  );

  test.each([
    ['digits/', '**/digits.ften', undefined, /is ready/],
    ['digits/', '**/*.wasm', undefined, /is ready/],
    ['viewer/', '**/digits.ften', undefined, /4 tensors/],
    ['speech/', '**/*.onnx', undefined, /is ready/],
    ['training/', '**/train.ften', '#train', /are ready/],
    ['photos/?from={origin}/model', '**/labels.json', '#load', /is ready/],
    ['', '**/digit.npy', undefined, /edit it/],
  ])('"%s" says when %s stalls, and tries again', async (path, file, button, done) => {
    let stalled;
    async function prepare(context) {
      await context.clock.install();
      stalled = new Promise((resolve) => context.route(file, resolve, { times: 1 }));
    }
    const page = await site.open(path, { ...PHONE, prepare });
    if (button) await page.click(button);
    await stalled;
    while (!(await page.isVisible('#status.stalled'))) await page.clock.fastForward(16_000);
    await expectOnScreen(page, '#status');
    await page.click('#status button');
    await waitForStatus(page, done);
  });

  test.each(['**/page.js', '**/browser/index.js'])('says when %s fails to load, and tries again', async (script) => {
    const prepare = (context) => context.route(script, (route) => route.abort(), { times: 1 });
    const page = await site.open('digits/', { ...PHONE, prepare });
    expect(await page.isVisible('#not-started')).toBe(true);
    await expectOnScreen(page, '#not-started');
    await Promise.all([page.waitForEvent('load'), page.click('#not-started a')]);
    await waitForStatus(page, /ready/);
  });

  test('says so after a while when its script stalls', async () => {
    const page = await site.open('viewer/', { prepare: stallOnce('**/page.js'), waitUntil: 'commit' });
    await page.locator('#not-started').evaluate((notice) => notice.getAnimations()[0].finish());
    expect(await page.isVisible('#not-started')).toBe(true);
  });

  test.each(['**/worker.js', '**/*.wasm'])("says when a worker's %s fails to load, and tries again", async (file) => {
    const prepare = (context) => context.route(file, (route) => route.fulfill({ status: 404 }));
    const page = await site.open('speech/', { prepare });
    await waitForStatus(page, /did not load: /);
    await page.context().unroute(file);
    await page.click('#status button');
    await waitForStatus(page, /is ready/);
  });

  test('opens without its closing slash', async () => {
    const page = await site.open('digits?from=here');
    await waitForStatus(page, /ready/);
    expect(page.url()).toMatch(/\/some\/path\/digits\/\?from=here$/);
  });
});
