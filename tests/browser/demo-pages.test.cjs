const { readFileSync } = require('node:fs');

const { init, load, save, tensor } = require('flattensor');

const { describeSite, waitForStatus } = require('../support/browser/demo-site.cjs');
const { instance, tensorOf, torchFile } = require('../support/files/torch-files.cjs');
const STROKES = require('./digit-strokes.json');

const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, colorScheme: 'dark' };

/** Draws a digit's strokes, which are lists of "x,y" from 0 to 10, in a part of the pad. */
async function draw(page, digit, { left, top, size } = { left: 0.15, top: 0.15, size: 0.7 }) {
  await page.click('#clear');
  await page.locator('#pad').scrollIntoViewIfNeeded();
  const box = await page.locator('#pad').boundingBox();
  for (const stroke of STROKES[digit]) {
    for (const [index, point] of stroke.split(' ').entries()) {
      const [x, y] = point.split(',').map((value) => (Number(value) / 10) * size);
      await page.mouse.move(box.x + (left + x) * box.width, box.y + (top + y) * box.height);
      if (index === 0) await page.mouse.down();
    }
    await page.mouse.up();
  }
}

const factsOf = async (page, id) => {
  const [names, values] = await Promise.all(['dt', 'dd'].map((tag) => page.locator(`#${id} ${tag}`).allTextContents()));
  return Object.fromEntries(names.map((name, index) => [name, values[index]]));
};

async function view(page, name, bytes) {
  await waitForStatus(page, /tensor/);
  await page.setInputFiles('#file', { name, mimeType: 'application/octet-stream', buffer: Buffer.from(bytes) });
}

beforeAll(() => init());

describeSite('the demo pages', {}, (site) => {
  test('the index leads to six pages, which all fit a phone', async () => {
    const page = await site.open('', PHONE);
    const links = await page.locator('a.card').evaluateAll((cards) => cards.map((card) => card.href));
    expect(links).toHaveLength(6);
    for (const link of [page.url(), ...links]) {
      expect((await page.goto(link)).status()).toBe(200);
      expect(await page.locator('html').evaluate((html) => html.scrollWidth)).toBe(PHONE.viewport.width);
    }
  });

  test.each([
    ['large, without COOP and COEP', {}, undefined],
    ['small and in a corner, on a phone', { ...PHONE, isolated: true }, { left: 0.62, top: 0.05, size: 0.3 }],
  ])('every digit is read when drawn %s', async (_, options, place) => {
    const page = await site.open('digits/', options);
    await waitForStatus(page, /ready/);
    const answers = [];
    for (const digit of STROKES.keys()) {
      await draw(page, digit, place);
      answers.push(await page.textContent('#answer'));
    }
    expect(answers.join('')).toBe('0123456789');
    const shares = await page.locator('#probabilities .value').allTextContents();
    expect(shares.reduce((sum, share) => sum + Number.parseFloat(share), 0)).toBeCloseTo(100, 0);
  });

  test('a digit can be drawn and cleared by keyboard', async () => {
    const page = await site.open('digits/');
    await waitForStatus(page, /ready/);
    await page.focus('#pad');
    for (const key of ['Shift+ArrowDown', 'Shift+ArrowDown']) await page.keyboard.press(key);
    expect(await page.textContent('#answer')).toBe('1');
    for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
    expect(await page.textContent('#answer')).toBe('?');
  });

  test('the digit page explains weights that do not arrive', async () => {
    const page = await site.open('');
    await page.route('**/digits.ften', (route) => route.fulfill({ status: 404 }));
    await page.getByRole('link', { name: 'Digits', exact: true }).click();
    await waitForStatus(page, /did not load.*404/);
  });

  test('the viewer opens a URL, and then each tensor', async () => {
    const page = await site.open('viewer/');
    await waitForStatus(page, /digits\.ften: ften, with 4 tensors/);
    await page.selectOption('#tensors', 'b2 · float32 [10]');
    await page.locator('#name', { hasText: 'b2' }).waitFor();
    expect(await factsOf(page, 'statistics')).toMatchObject({ shape: '[10]', elements: '10' });
  });

  test.each(['safetensors', 'npy', 'npz', 'spago'])('the viewer gives the figures of a %s file', async (format) => {
    const page = await site.open('viewer/');
    await view(page, 'sample', await save(tensor([-2, 0, NaN, 4, 6, Infinity], { shape: [2, 3] }), { format }));
    await waitForStatus(page, new RegExp(`sample: ${format}`));
    const figures = { min: '-2', max: '6', mean: '2', deviation: '3.162', 'NaN or infinite': '2' };
    expect(await factsOf(page, 'statistics')).toEqual({ dtype: 'float32', shape: '[2, 3]', elements: '6', ...figures });
    const opacities = await page.locator('#heat-map').evaluate((canvas) => {
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      return [...data].filter((_, index) => index % 4 === 3);
    });
    expect(opacities).toEqual([85, 0, 255, 170, 255, 255]);
  });

  test('the viewer shows names, metadata and strings as text, and copes with an empty tensor', async () => {
    const markup = '<img src=x onerror="throw 1">';
    const page = await site.open('viewer/');
    const tensors = { [markup]: tensor([markup]), empty: tensor([]) };
    await view(page, `${markup}.ften`, await save(tensors, { metadata: { [markup]: markup } }));
    await waitForStatus(page, /onerror.*2 tensors/);
    expect([await page.textContent('#name'), await page.textContent('#strings')]).toEqual([markup, markup]);
    expect(await factsOf(page, 'metadata')).toEqual({ [markup]: markup });
    expect(await page.locator('main img').count()).toBe(0);
    await page.selectOption('#tensors', { index: 1 });
    await page.locator('#name', { hasText: 'empty' }).waitFor();
    expect(await factsOf(page, 'statistics')).toEqual({ dtype: 'float32', shape: '[0]', elements: '0' });
  });

  test('the viewer opens a checkpoint, and lists what it skips', async () => {
    const page = await site.open('viewer/');
    await view(
      page,
      'model.pt',
      torchFile({ w: tensorOf(Float32Array.of(1, 3)), args: instance('argparse.Namespace') }),
    );
    await waitForStatus(page, /model\.pt: torch, with 1 tensor/);
    expect(await factsOf(page, 'statistics')).toMatchObject({ shape: '[2]', mean: '2' });
    expect(await factsOf(page, 'skipped')).toEqual({ args: expect.stringMatching(/^Skipped: .*Namespace/) });
  });

  test('the viewer says why a file does not open', async () => {
    const page = await site.open('viewer/');
    await view(page, 'model.ften', '<!doctype html><title>Not found</title>');
    await waitForStatus(page, /did not open.*HTML/);
  });

  test('the training page explains digits that do not arrive, and can try again', async () => {
    const page = await site.open('training/');
    await page.context().route('**/test.ften', (route) => route.fulfill({ status: 404 }), { times: 1 });
    await page.click('#train');
    await waitForStatus(page, /Training stopped.*404/);
    await page.click('#train');
    await waitForStatus(page, /digits are ready/);
  });

  test('the training page learns, pauses, reads a drawing and gives its weights', async () => {
    const page = await site.open('training/', { isolated: true });
    await page.click('#train');
    await page.locator('#figures dd', { hasText: /^9[4-9]\.\d%$/ }).waitFor();
    await page.getByRole('button', { name: 'Pause' }).click();
    await page.getByRole('button', { name: 'Resume' }).waitFor();
    const paused = await factsOf(page, 'figures');

    await draw(page, 3);
    await page.locator('#answer', { hasText: '3' }).waitFor();
    const [download] = await Promise.all([page.waitForEvent('download'), page.click('#download')]);
    const { tensors, metadata } = await load(readFileSync(await download.path()));
    expect(Object.values(tensors).some(({ ndim }) => ndim === 4)).toBe(true);
    expect(metadata.steps).toBe(paused.steps.replace(',', ''));

    await page.getByRole('button', { name: 'Resume' }).click();
    await page.locator('#figures dd').first().filter({ hasNotText: paused.steps }).waitFor();
  }, 120_000);
});
