// One small interface over each browser's driver. FLATTENSOR_TEST_BROWSER picks the browser; the default is Chromium.
const { requireTypeScript } = require('../project/typescript.cjs');

const { findChromium, launchChromium } = requireTypeScript('scripts/lib/browser.ts');

const browserName = process.env.FLATTENSOR_TEST_BROWSER ?? 'chromium';

/** Each gives an object with `newPage()` and `close()`. A page has `goto`, `evaluate` and `close`. */
const LAUNCHERS = {
  chromium() {
    if (!findChromium()) throw new Error('Under CI the pages must be tested, and there is no Chromium.');
    return launchChromium();
  },
  firefox: () =>
    require('puppeteer-core').launch({ browser: 'firefox', executablePath: process.env.FLATTENSOR_FIREFOX }),
  webkit: () => require('./webkit.cjs').launchWebKit(process.env.FLATTENSOR_WEBKIT),
};

/** `describe`, with a function that opens a URL in a page, which is closed after the test. */
function describeInBrowser(title, define) {
  if (browserName === 'chromium' && !findChromium() && !process.env.CI) {
    process.stderr.write(`\nSKIPPED: ${title}. Put Chromium on PATH, or set FLATTENSOR_CHROMIUM.\n`);
    describe.skip(title, () => define());
    return;
  }
  describe(`${title}, in ${browserName}`, () => {
    let browser;
    const pages = [];
    beforeAll(async () => {
      browser = await LAUNCHERS[browserName]();
    });
    afterEach(() => Promise.all(pages.splice(0).map((page) => page.close())));
    afterAll(() => browser?.close());

    define(async (url) => {
      const page = await browser.newPage();
      pages.push(page);
      await page.goto(url);
      return page;
    });
  });
}

module.exports = { browserName, describeInBrowser };
