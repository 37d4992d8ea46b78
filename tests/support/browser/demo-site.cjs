// Serves the site under a sub-path, and opens it in Chromium.
const { requireTypeScript } = require('../project/typescript.cjs');

const { findChromium, launchChromium, WEBGPU_FLAGS } = requireTypeScript('scripts/lib/browser.ts');
const { serveStatic } = requireTypeScript('scripts/lib/static-server.ts');

const SITE = process.env.FLATTENSOR_TEST_SITE;
const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, colorScheme: 'dark' };
const MEDIA_FLAGS = ['--use-fake-device-for-media-stream', '--use-fake-ui-for-media-stream'];

/**
 * `describe`, with a site whose `open(path, { isolated, prepare, ...contextOptions })` gives a page. `prepare(context)`
 * runs first. A test fails if its page throws, or asks another host for anything that no route answers.
 */
function describeSite(title, { mounts, hasGpu, flags = [] }, define) {
  if (!findChromium() && !process.env.CI) {
    process.stderr.write(`\nSKIPPED: ${title}. Put Chromium on PATH, or set FLATTENSOR_CHROMIUM.\n`);
    describe.skip(title, () => define({}));
    return;
  }
  describe(title, () => {
    let browser, plain, isolated;
    const errors = [];

    beforeAll(async () => {
      if (!findChromium()) throw new Error('Under CI the pages must be tested, and there is no Chromium.');
      const options = { mounts: { '/some/path/': SITE, ...mounts } };
      [plain, isolated] = [await serveStatic(options), await serveStatic({ ...options, isolated: true })];
      browser = await launchChromium([...MEDIA_FLAGS, ...(hasGpu ? WEBGPU_FLAGS : []), ...flags]);
    });

    afterEach(async () => {
      await Promise.all(browser?.contexts().map((context) => context.close()) ?? []);
      expect(errors.splice(0)).toEqual([]);
    });

    afterAll(() => Promise.all([browser?.close(), plain?.close(), isolated?.close()]));

    define({
      /** `{origin}` in the path stands for the server's origin. */
      async open(path, { isolated: isIsolated = false, prepare, waitUntil, ...contextOptions } = {}) {
        const { url } = isIsolated ? isolated : plain;
        const context = await browser.newContext(contextOptions);
        await context.route(/^https:/, (route) => {
          errors.push(`it asked for ${route.request().url()}`);
          return route.abort();
        });
        await prepare?.(context);
        const page = await context.newPage();
        page.setDefaultTimeout(60_000);
        page.on('pageerror', (error) => errors.push(error.message));
        await page.goto(`${url}/some/path/${path.replace('{origin}', url)}`, { waitUntil });
        return page;
      },
    });
  });
}

/** Waits for a status line to say something that matches. Unless that is a failure, it fails at once on a new one. */
async function waitForStatus(page, pattern, id = 'status') {
  const line = page.locator(`#${id} > span`);
  const [before] = await page.locator(`#${id}.failed > span`).allTextContents();
  const failure = page.locator(`#${id}.failed > span`, { hasNotText: before });
  await line.filter({ hasText: pattern }).or(failure).waitFor();
  expect(await line.textContent()).toMatch(pattern);
}

/** Opens a model's page on the files that are mounted at /model/, and loads them. */
async function openModel(site, folder, options) {
  const page = await site.open(`${folder}/?from={origin}/model/`, options);
  await page.click('#load');
  await waitForStatus(page, /model is ready/);
  return page;
}

/** Gives an input these contents, by their files' names. */
const choose = (page, selector, files) =>
  page.setInputFiles(
    selector,
    Object.entries(files).map(([name, contents]) => ({ name, mimeType: '', buffer: Buffer.from(contents) })),
  );

const textsOf = (page, selector) => page.locator(selector).allTextContents();

async function factsOf(page, id) {
  const [names, values] = await page
    .locator(`#${id}`)
    .evaluate((list) => ['dt', 'dd'].map((tag) => [...list.querySelectorAll(tag)].map((each) => each.textContent)));
  return Object.fromEntries(names.map((name, index) => [name, values[index]]));
}

/** The cells of the table of values, without their indices. */
const valuesOf = (page) =>
  page
    .locator('#values tr:has(td)')
    .evaluateAll((rows) => rows.map((row) => [...row.querySelectorAll('td')].map((cell) => cell.textContent)));

/** A canvas's pixels by row, each as "red,green,blue,opacity". */
const pixelsOf = (page, id) =>
  page.locator(`#${id}`).evaluate((canvas) => {
    const { data, width, height } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    const pixelAt = (at) => data.subarray(4 * at, 4 * at + 4).join();
    return Array.from({ length: height }, (_, y) => Array.from({ length: width }, (_, x) => pixelAt(y * width + x)));
  });

async function expectOnScreen(page, ...selectors) {
  const { height } = page.viewportSize();
  for (const selector of selectors) {
    const box = await page.locator(selector).boundingBox();
    expect({ selector, isOnScreen: box.y > -1 && box.y + box.height < height + 1 }).toEqual({
      selector,
      isOnScreen: true,
    });
  }
}

/** Scrolls only until a control shows at the foot of the screen, which leaves the least room for what follows it. */
const scrollJustTo = (page, selector) =>
  page.locator(selector).evaluate((each) => each.scrollIntoView({ block: 'end' }));

module.exports = {
  choose,
  describeSite,
  expectOnScreen,
  factsOf,
  openModel,
  PHONE,
  pixelsOf,
  scrollJustTo,
  SITE,
  textsOf,
  valuesOf,
  waitForStatus,
};
