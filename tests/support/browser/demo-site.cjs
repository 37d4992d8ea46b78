// Builds the demo pages, serves them under a sub-path, and opens them in Chromium.
const { execFileSync } = require('node:child_process');
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const { requireTypeScript, root } = require('../project/typescript.cjs');

const { findChromium, launchChromium } = requireTypeScript('scripts/lib/browser.ts');
const { serveStatic } = requireTypeScript('scripts/lib/static-server.ts');

/** `describe`, with a site whose `open(path, { isolated, ...contextOptions })` gives a page. */
function describeSite(title, mounts, define) {
  if (!findChromium() && !process.env.CI) {
    process.stderr.write(`\nSKIPPED: ${title}. Put Chromium on PATH, or set FLATTENSOR_CHROMIUM.\n`);
    describe.skip(title, () => define({}));
    return;
  }
  describe(title, () => {
    let folder, browser, plain, isolated;
    const errors = [];

    beforeAll(async () => {
      if (!findChromium()) throw new Error('Under CI the pages must be tested, and there is no Chromium.');
      folder = mkdtempSync(join(tmpdir(), 'flattensor-demo-'));
      execFileSync(process.execPath, [require.resolve('tsx/cli'), join(root, 'demo', 'build.ts'), folder]);
      const options = { mounts: { '/some/path/': folder, ...mounts } };
      [plain, isolated] = [await serveStatic(options), await serveStatic({ ...options, isolated: true })];
      browser = await launchChromium(['--use-fake-device-for-media-stream', '--use-fake-ui-for-media-stream']);
    });

    afterEach(async () => {
      await Promise.all(browser?.contexts().map((context) => context.close()) ?? []);
      expect(errors.splice(0)).toEqual([]);
    });

    afterAll(async () => {
      await Promise.all([browser?.close(), plain?.close(), isolated?.close()]);
      if (folder) rmSync(folder, { recursive: true });
    });

    define({
      /** `{origin}` in the path stands for the server's origin. */
      async open(path, { isolated: isIsolated = false, ...contextOptions } = {}) {
        const { url } = isIsolated ? isolated : plain;
        const page = await (await browser.newContext(contextOptions)).newPage();
        page.setDefaultTimeout(50_000);
        page.on('pageerror', (error) => errors.push(error.message));
        await page.goto(`${url}/some/path/${path.replace('{origin}', url)}`);
        return page;
      },
    });
  });
}

/** Waits for the status line to say something that matches, and fails at once if it shows another failure. */
async function waitForStatus(page, pattern) {
  await page.locator('#status', { hasText: pattern }).or(page.locator('#status.failed')).waitFor();
  expect(await page.textContent('#status')).toMatch(pattern);
}

/** Opens a model's page on the files that are mounted at /model/, and loads them. */
async function openModel(site, folder, options) {
  const page = await site.open(`${folder}/?from={origin}/model`, options);
  await page.click('#load');
  await waitForStatus(page, /float32 model is ready/);
  return page;
}

module.exports = { describeSite, openModel, waitForStatus };
