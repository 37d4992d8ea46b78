// One small interface over each browser's driver. FLATTENSOR_TEST_BROWSER picks the browser; the default is Chromium.
const { requireTypeScript } = require('../project/typescript.cjs');

const { findChromium, launchChromium, WEBGPU_FLAGS } = requireTypeScript('scripts/lib/browser.ts');

const browserName = process.env.FLATTENSOR_TEST_BROWSER ?? 'chromium';

/** Each gives an object with `newPage()` and `close()`. A page has `goto`, `evaluate` and `close`. */
const LAUNCHERS = {
  chromium({ wantsGpu }) {
    if (!findChromium()) throw new Error('Under CI the pages must be tested, and there is no Chromium.');
    return launchChromium(wantsGpu ? WEBGPU_FLAGS : []);
  },
  firefox: () =>
    require('puppeteer-core').launch({ browser: 'firefox', executablePath: process.env.FLATTENSOR_FIREFOX }),
  webkit: () => require('./webkit.cjs').launchWebKit(process.env.FLATTENSOR_WEBKIT),
};

/** `describe`, with a function that opens a URL in a page, which is closed after the test. Only Chromium heeds `wantsGpu`. */
function describeInBrowser(title, define, options = {}) {
  if (browserName === 'chromium' && !findChromium() && !process.env.CI) {
    process.stderr.write(`\nSKIPPED: ${title}. Put Chromium on PATH, or set FLATTENSOR_CHROMIUM.\n`);
    describe.skip(title, () => define());
    return;
  }
  describe(`${title}, in ${browserName}`, () => {
    let browser;
    const pages = [];
    beforeAll(async () => {
      browser = await LAUNCHERS[browserName](options);
    });
    // In turn: WebKit's pages share a window, and of two navigations at once its driver may answer only one.
    afterEach(async () => {
      for (const page of pages.splice(0)) await page.close();
    });
    afterAll(() => browser?.close());

    define(async (url) => {
      const page = await browser.newPage();
      pages.push(page);
      await page.goto(url);
      return page;
    });
  });
}

/** What `init` must report on an isolated page. WebKitGTK has no threads even there. */
const whenIsolated = (info) =>
  browserName === 'webkit' ? { threads: 1, threadsReason: 'this browser has no SharedArrayBuffer' } : info;

module.exports = { browserName, describeInBrowser, whenIsolated };
