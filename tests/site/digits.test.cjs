const {
  describeSite,
  expectOnScreen,
  PHONE,
  pixelsOf,
  textsOf,
  waitForStatus,
} = require('../support/browser/demo-site.cjs');
const { drag, draw, padOf } = require('./pad.cjs');

describeSite('the digit page', {}, (site) => {
  async function open(options) {
    const page = await site.open('digits/', options);
    await waitForStatus(page, /ready/);
    return page;
  }

  test.each([
    ['large, without COOP and COEP', {}, undefined],
    ['small and in a corner, on a phone', { ...PHONE, isolated: true }, { left: 0.62, top: 0.05, size: 0.3 }],
  ])('reads every digit that is drawn %s', async (_, options, place) => {
    const page = await open(options);
    const answers = [];
    for (let digit = 0; digit < 10; digit++) {
      await draw(page, digit, place);
      answers.push(await page.textContent('#answer'));
    }
    expect(answers.join('')).toBe('0123456789');
    await expectOnScreen(page, '#pad', '#answer');
    const shares = await textsOf(page, '#probabilities .value');
    expect(shares.reduce((sum, share) => sum + Number.parseFloat(share), 0)).toBeCloseTo(100, 0);
  });

  test('takes a digit by keyboard, and clears it', async () => {
    const page = await open();
    await page.focus('#pad');
    for (const key of ['Shift+ArrowDown', 'Shift+ArrowDown']) await page.keyboard.press(key);
    expect(await page.textContent('#answer')).toBe('1');
    for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
    expect(await page.textContent('#answer')).toBe('?');
  });

  test('ignores a second finger', async () => {
    const page = await open(PHONE);
    const at = await padOf(page);
    const session = await page.context().newCDPSession(page);
    const touch = (type, touchPoints) => session.send('Input.dispatchTouchEvent', { type, touchPoints });
    async function inkOf(restingAt) {
      await page.click('#clear');
      const pen = (step) => ({ id: 0, ...at(0.5, 0.2 + step / 10) });
      await touch('touchStart', [pen(0)]);
      await touch('touchStart', [pen(0), ...restingAt(0)]);
      for (let step = 1; step <= 6; step++) await touch('touchMove', [pen(step), ...restingAt(step)]);
      await touch('touchEnd', []);
      return pixelsOf(page, 'seen');
    }
    const alone = await inkOf(() => []);
    expect(await inkOf((step) => [{ id: 1, ...at(0.1 + step / 50, 0.9) }])).toEqual(alone);
    expect(await page.textContent('#answer')).toBe('1');
  });

  test('takes no ink from beyond the pad', async () => {
    const page = await open();
    const at = await padOf(page);
    await drag(page, [at(0.5, 0.25), at(0.5, 1.1)]);
    await drag(page, [at(0.75, 1 - 1e-3), at(0.75, 0.5)]);
    const within = await textsOf(page, '#probabilities .value');
    await page.click('#clear');
    await drag(page, [at(0.5, 0.25), at(0.5, 1.1), at(2.5, 1.1), at(0.75, 1.1), at(0.75, 0.5)]);
    for (const [digit, share] of (await textsOf(page, '#probabilities .value')).entries()) {
      expect(Math.abs(Number.parseFloat(share) - Number.parseFloat(within[digit]))).toBeLessThan(1);
    }
  });

  test('explains weights that do not arrive, and tries again', async () => {
    const prepare = (context) =>
      context.route('**/digits.ften', (route) => route.fulfill({ status: 404 }), { times: 1 });
    const page = await site.open('digits/', { ...PHONE, prepare });
    await waitForStatus(page, /did not load.*404/);
    await expectOnScreen(page, '#status');
    await Promise.all([page.waitForEvent('load'), page.click('#status button')]);
    await waitForStatus(page, /ready/);
  });
});
