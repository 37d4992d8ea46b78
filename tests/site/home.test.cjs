const { existsSync, readdirSync, readFileSync } = require('node:fs');
const { dirname, join } = require('node:path');

const {
  describeSite,
  expectOnScreen,
  PHONE,
  scrollJustTo,
  SITE,
  waitForStatus,
} = require('../support/browser/demo-site.cjs');
const { root } = require('../support/project/typescript.cjs');

const read = (path) => readFileSync(path, 'utf8');

test('the manual has every page of docs/, and each link of the site leads to a file and a heading', () => {
  for (const name of readdirSync(join(root, 'docs'))) {
    expect(readdirSync(join(SITE, 'manual', 'docs'))).toContain(name.replace(/\.md$/, '.html'));
  }
  const pages = readdirSync(SITE, { recursive: true }).filter((file) => /^(?!reference).*\.html$/.test(file));
  const broken = pages.flatMap((page) =>
    [...read(join(SITE, page)).matchAll(/<\w+ [^>]*(?:href|src)="(?!\w+:)([^"#]*)#?([^"]*)"/g)].flatMap(
      ([, path, anchor]) => {
        const target = path ? join(SITE, dirname(page), path.replace(/\/$/, '/index.html')) : join(SITE, page);
        const isSound = existsSync(target) && (!anchor || read(target).includes(` id="${anchor}"`));
        return isSound ? [] : [`${page}: ${path}#${anchor}`];
      },
    ),
  );
  expect(broken).toEqual([]);
});

describeSite('the first page', {}, (site) => {
  test('says what this is and how to install it, runs its example, and has the chart', async () => {
    const page = await site.open('', PHONE);
    expect(await page.textContent('.summary')).toMatch(/JavaScript library/);
    expect(await page.textContent('.install')).toBe('npm install flattensor');
    await expectOnScreen(page, '.install');
    await waitForStatus(page, /edit it/);
    // The first of MNIST's test digits is a 7.
    expect(await page.textContent('#printed')).toMatch(/^It is a 7 with probability 0\.9\d+\n$/);
    expect(await page.locator('.benchmark').evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
    expect(await page.locator('a.card').count()).toBe(8);
  });

  test('runs the example as it is edited, after a mistake and after a loop that never ends', async () => {
    const page = await site.open('', PHONE);
    async function run(code, status) {
      await page.fill('#code', code);
      await scrollJustTo(page, '#run');
      await page.click('#run');
      await waitForStatus(page, status);
    }
    await run('console.log(', /The code failed/);
    await run('for (;;) console.log(1);', /Loading/);
    const imports = `import { init, tensor } from "flattensor"; import { inv } from 'flattensor/linalg';`;
    await run(`${imports} await init(); console.log('<b>', inv(tensor([[4]])).data, [1n]);`, /edit it/);
    expect(await page.textContent('#printed')).toBe('<b> [0.25] ["1"]\n');
    await expectOnScreen(page, '#printed');
  });

  test('leads to the manual, which fits a phone, and to the reference, which leads back', async () => {
    const page = await site.open('', PHONE);
    const first = page.url();
    await page.click('main a:text-is("Manual")');
    for (const link of await page.locator('#contents a').evaluateAll((links) => links.map(({ href }) => href))) {
      await page.goto(link);
      expect({ link, width: await page.locator('html').evaluate((html) => html.scrollWidth) }).toEqual({
        link,
        width: 360,
      });
    }
    await page.click('header a:text-is("Reference")');
    await page.waitForURL('**/reference/');
    await page.goto(`${first}reference/functions/flattensor_onnx.loadOnnx.html`);
    await page.click('header a.title');
    await page.waitForURL(first);
  });
});
