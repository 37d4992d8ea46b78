const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { arange, init, ones, save, tensor, zeros } = require('flattensor');

const {
  choose,
  describeSite,
  expectOnScreen,
  factsOf,
  PHONE,
  pixelsOf,
  textsOf,
  valuesOf,
  waitForStatus,
} = require('../support/browser/demo-site.cjs');
const { instance, tensorOf, torchFile } = require('../support/files/torch-files.cjs');
const { folderWith } = require('./stand-ins.cjs');

const [PALE, BLUE, ORANGE, MAGENTA] = ['238,236,228,255', '24,92,190,255', '200,78,0,255', '255,0,255,255'];
const folder = folderWith({});

const shown = (page) => page.locator('#tensor-status:not(.busy)').waitFor({ state: 'attached' });

async function pick(page, name) {
  await page.locator('#tensors label', { has: page.getByText(name, { exact: true }) }).click();
  await shown(page);
}

beforeAll(() => init());

describeSite('the viewer', { mounts: { '/files/': folder } }, (site) => {
  async function view(contents, { name = 'sample', ...options } = {}) {
    const page = await site.open('viewer/', options);
    await choose(page, '#file', { [name]: contents instanceof Uint8Array ? contents : await save(contents) });
    await page.locator('#status:not(.busy)', { hasText: name }).waitFor();
    await shown(page);
    return page;
  }

  test('opens a URL, and then each tensor', async () => {
    const page = await site.open('viewer/', PHONE);
    await waitForStatus(page, /digits\.ften: ften, with 4 tensors/);
    await pick(page, 'b2');
    expect(await factsOf(page, 'statistics')).toMatchObject({ shape: '[10]', elements: '10' });
    await expectOnScreen(page, '#name', '#statistics');
  });

  test.each(['safetensors', 'npy', 'npz', 'spago'])('gives the figures of a %s file', async (format) => {
    const page = await view(await save(tensor([-6, 0, NaN, 4, 6, Infinity], { shape: [2, 3] }), { format }));
    await waitForStatus(page, new RegExp(`sample: ${format}`));
    const figures = { min: '-6', max: '6', mean: '1', deviation: '4.583', 'NaN or infinite': '2' };
    expect(await factsOf(page, 'statistics')).toEqual({ dtype: 'float32', shape: '[2, 3]', elements: '6', ...figures });
    expect(await valuesOf(page)).toEqual([
      ['-6', '0', 'NaN'],
      ['4', '6', 'Infinity'],
    ]);
    expect(await pixelsOf(page, 'heat-map')).toEqual([
      [BLUE, PALE, MAGENTA],
      ['213,131,76,255', ORANGE, MAGENTA],
    ]);
    const [scale] = await pixelsOf(page, 'scale');
    expect([scale[0], scale.at(-1), ...(await textsOf(page, '#scale-ticks span'))]).toEqual([BLUE, ORANGE, '-6', '6']);
  });

  test('keeps a chosen file when Open is pressed', async () => {
    const page = await view({ mine: ones([2]) }, { name: 'mine.ften' });
    await page.getByRole('button', { name: 'Open' }).click();
    await page.locator('#status.done').waitFor();
    await waitForStatus(page, /mine\.ften: ften, with 1 tensor/);
  });

  test('gives true figures and values at the ends of each dtype', async () => {
    const most = String(Number.MAX_VALUE);
    // The dtype, the values, and their mean and deviation.
    const cases = {
      close: ['float32', ['12345.6', '12346.2'], '12345.9', '0.3003'],
      long: ['int64', ['9223372036854775804', '9223372036854775807'], '9223372036854775805.5', '1.5'],
      wide: ['int64', ['-9223372036854775808', '9223372036854775807'], '-0.5', '9223000000000000000'],
      unsigned: ['uint64', ['18446744073709551613', '18446744073709551615'], '18446744073709551614', '1'],
      small: ['int8', ['-128', '-127', '127'], '-42.6667', '120'],
      largest: ['float64', [most, most], most, '0'],
      span: ['float64', [`-${most}`, most], '0', most],
      least: ['float64', ['5e-324', '1.5e-323'], '1e-323', '5e-324'],
      half: ['float16', ['0.5', '65504'], '32750', '32750'],
    };
    const made = ([dtype, texts]) => tensor(texts.map(dtype.includes('int') ? BigInt : Number), { dtype });
    const page = await view(Object.fromEntries(Object.entries(cases).map(([name, row]) => [name, made(row)])));
    for (const [name, [dtype, texts, mean, deviation]] of Object.entries(cases)) {
      await pick(page, name);
      expect(await factsOf(page, 'statistics')).toMatchObject({
        dtype,
        min: texts[0],
        max: texts.at(-1),
        mean,
        deviation,
      });
      expect((await valuesOf(page)).flat()).toEqual(texts);
    }
  });

  test('shows complex numbers, booleans, a scalar and an empty tensor', async () => {
    const complex = tensor([
      { re: 3, im: -4 },
      { re: 0.1, im: 0 },
    ]);
    const page = await view({ complex, flags: tensor([true, false]), scalar: tensor(7), empty: tensor([]) });
    expect(await valuesOf(page)).toEqual([['3-4i'], ['0.1+0i']]);
    expect(await factsOf(page, 'statistics')).toMatchObject({ 'figures are of': 'magnitudes', max: '5' });
    await pick(page, 'flags');
    expect([await valuesOf(page), (await factsOf(page, 'statistics')).mean]).toEqual([[['true'], ['false']], '0.5']);
    await pick(page, 'scalar');
    expect([await valuesOf(page), (await factsOf(page, 'statistics')).mean]).toEqual([[['7']], '7']);
    await pick(page, 'empty');
    expect(await factsOf(page, 'statistics')).toEqual({ dtype: 'float32', shape: '[0]', elements: '0' });
  });

  test('reaches every value through the table, and counts them', async () => {
    const strings = tensor(Array.from({ length: 120 }, (_, index) => `word ${index}`));
    const page = await view({ a: strings, b: arange(3 * 40 * 20).reshape([3, 40, 20]) });
    expect(await page.textContent('#span')).toBe('Showing strings 0 to 49 of 120.');
    await page.fill('#row', '100');
    await page.locator('#span', { hasText: '100 to 119 of 120' }).waitFor();
    expect((await valuesOf(page)).at(-1)).toEqual(['word 119']);
    await pick(page, 'b');
    await page.fill('#row', '119');
    await page.fill('#column', '18');
    await page.locator('#span', { hasText: 'columns 18 to 19 of 20' }).waitFor();
    expect(await textsOf(page, '#values :is(th, td)')).toEqual(['index', '18', '19', '2, 39', '2398', '2399']);
  });

  test('lists whole names in natural order, and filters them', async () => {
    const nameOf = (layer, part) => `model.language_model.layers.${layer}.self_attn.${part}_proj.weight`;
    const names = Array.from({ length: 68 }, (_, layer) => [...'koqv'].map((part) => nameOf(layer, part))).flat();
    const page = await view(Object.fromEntries(names.toSorted().map((name) => [name, ones([1])])), PHONE);
    expect(await textsOf(page, '#tensors .name')).toEqual(names);
    expect(await page.locator('#tensors').evaluate((list) => list.scrollWidth - list.clientWidth)).toBe(0);
    await page.fill('#filter', 'Q_proj');
    expect(await page.textContent('#listed')).toBe('68 of 272 tensors');
    await pick(page, nameOf(10, 'q'));
    expect(await page.textContent('#name')).toBe(nameOf(10, 'q'));
  });

  test('draws a picture to which every value contributes', async () => {
    const sparse = zeros([1001, 1001]).set([1000, 1000], 5).set([1, 1], -5);
    const alternating = arange(1024 * 1024)
      .mod(2)
      .mul(2)
      .sub(1)
      .reshape([1024, 1024]);
    const holed = ones([1024, 1024]).set([501], NaN);
    const page = await view({ alternating, holed, sparse });
    const tally = (pixels, colour) => pixels.flat().filter((pixel) => pixel === colour).length;
    let pixels = await pixelsOf(page, 'heat-map');
    expect([tally(pixels, BLUE), tally(pixels, ORANGE)]).toEqual([128 * 64, 128 * 64]);
    expect(await page.textContent('#legend')).toMatch(/least and the greatest of 16 × 16 values/);
    await pick(page, 'holed');
    pixels = await pixelsOf(page, 'heat-map');
    expect([tally(pixels, MAGENTA), tally(pixels.slice(62, 64), MAGENTA)]).toEqual([256, 256]);
    await pick(page, 'sparse');
    pixels = await pixelsOf(page, 'heat-map');
    expect([pixels[0][1], pixels.at(-1).at(-1), tally(pixels, PALE)]).toEqual([BLUE, ORANGE, pixels.length ** 2 - 4]);
  });

  test('draws an image as its planes, and in colour', async () => {
    const first = zeros([3, 64, 64], { dtype: 'uint8' }).set([1, 10, 20], 255);
    const page = await view({ first, last: first.transpose([1, 2, 0]) });
    for (const name of ['first', 'last']) {
      await pick(page, name);
      const planes = await pixelsOf(page, 'heat-map');
      expect([planes.length, planes[0].length, planes[10].indexOf(ORANGE)]).toEqual([64, 3 * 64 + 4, 66 + 20]);
      expect((await pixelsOf(page, 'as-photo'))[10].slice(19, 21)).toEqual(['0,0,0,255', '0,255,0,255']);
    }
  });

  test('has a picture for a tensor of any shape and dtype', async () => {
    const shapes = [
      [1],
      [1, 1, 1],
      [300],
      [3, 300],
      [70000, 2],
      [3, 5, 5],
      [5, 600, 3],
      [7, 5, 999],
      [256, 6, 17],
      [257, 5, 5],
      [4, 3, 2, 9],
      [2, 3, 90, 90],
    ];
    const dtypes = [
      'bool',
      'uint8',
      'int16',
      'uint32',
      'int64',
      'uint64',
      'float16',
      'bfloat16',
      'float64',
      'complex128',
    ];
    const tensors = shapes.map((shape, index) => {
      const values = arange(shape.reduce((a, b) => a * b))
        .add(1)
        .mod(7)
        .reshape(shape);
      return [`t${index}`, values.astype(dtypes[index % dtypes.length])];
    });
    const page = await view(Object.fromEntries(tensors));
    for (const [name, x] of tensors) {
      await pick(page, name);
      const facts = { dtype: x.dtype, min: x.size > 1 ? '0' : '1', max: x.size > 1 && x.dtype !== 'bool' ? '6' : '1' };
      expect(await factsOf(page, 'statistics')).toMatchObject(facts);
      const colours = new Set((await pixelsOf(page, 'heat-map')).flat());
      expect({ name, isVaried: colours.size > 1 }).toEqual({ name, isVaried: x.size > 1 });
    }
  });

  async function expectOnlyError(page, pattern) {
    await waitForStatus(page, pattern, 'tensor-status');
    expect(await factsOf(page, 'statistics')).toEqual({});
    expect([await page.isVisible('#figures'), await page.isVisible('#table')]).toEqual([false, false]);
    await expectOnScreen(page, '#tensor-status');
  }

  test("shows a damaged tensor's error in its panel", async () => {
    const bytes = Buffer.from(await save({ a: ones([4]), b: tensor([1234.5, 1234.5]) }));
    bytes[bytes.indexOf(Buffer.from(Float32Array.of(1234.5).buffer))] ^= 1;
    const page = await view(bytes, PHONE);
    await pick(page, 'b');
    await expectOnlyError(page, /cannot be read.*checksum/);
    await pick(page, 'a');
    expect(await factsOf(page, 'statistics')).toMatchObject({ mean: '1' });
  });

  test.each([
    ['shape', () => ({ a: ones([2]), b: zeros([3]) })],
    ['values', () => ({ a: ones([2]), b: zeros([2]) })],
    ['names', () => ({ a: ones([2]) })],
  ])('notices a file whose %s changed at its URL', async (_, changed) => {
    const write = async (tensors) =>
      writeFileSync(join(folder, 'file'), await save(tensors, { format: 'safetensors' }));
    await write({ a: ones([2]), b: ones([2]) });
    const page = await site.open('viewer/');
    await page.fill('#url', new URL('/files/file', page.url()).href);
    await page.press('#url', 'Enter');
    await waitForStatus(page, /safetensors/);
    await shown(page);
    await write(changed());
    await pick(page, 'b');
    await expectOnlyError(page, /file has changed/);
    await page.press('#url', 'Enter');
    await page.locator('#statistics dd').first().waitFor();
    expect(await textsOf(page, '#tensors .name')).toEqual(Object.keys(changed()));
  });

  test('shows names, metadata and strings as text', async () => {
    const markup = '<img src=x onerror="throw 1">';
    const bytes = await save({ [markup]: tensor([markup]) }, { metadata: { [markup]: markup } });
    const page = await view(bytes, { name: `${markup}.ften` });
    expect([await page.textContent('#name'), await valuesOf(page)]).toEqual([markup, [[markup]]]);
    expect(await factsOf(page, 'metadata')).toEqual({ [markup]: markup });
    expect(await page.locator('main img').count()).toBe(0);
  });

  test('opens a checkpoint, and lists what it skips', async () => {
    const page = await view(torchFile({ w: tensorOf(Float32Array.of(1, 3)), args: instance('argparse.Namespace') }));
    expect(await factsOf(page, 'statistics')).toMatchObject({ shape: '[2]', mean: '2' });
    expect(await factsOf(page, 'skipped')).toEqual({ args: expect.stringMatching(/Namespace/) });
  });
});
