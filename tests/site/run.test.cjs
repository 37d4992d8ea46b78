const { init, save, tensor } = require('flattensor');

const {
  choose,
  describeSite,
  expectOnScreen,
  factsOf,
  PHONE,
  textsOf,
  valuesOf,
  waitForStatus,
} = require('../support/browser/demo-site.cjs');
const { build } = require('../support/onnx/builder.cjs');
const { external, node, onnxModel, stored, type } = require('../support/onnx/writer.cjs');

const WEIGHT = [1, 2, 3, 4];

const modelWith = (weight) =>
  onnxModel({
    inputs: { x: type('float32', ['batch', 2]), '<b>n': type('int64', []) },
    outputs: { y: type('float32', ['batch', 2]), twice: type('int64', []) },
    initializers: { weight },
    nodes: [node('MatMul', ['x', 'weight'], ['y']), node('Add', ['<b>n', '<b>n'], ['twice'])],
  });
const MODEL = modelWith(stored('float32', [2, 2], WEIGHT));

async function resultOf(page, name) {
  await page.click('#run');
  await waitForStatus(page, /It ran in/, 'run-status');
  await page.locator('#tensors label', { hasText: new RegExp(`^${name}`) }).click();
  await page.locator('#table').waitFor();
  return valuesOf(page);
}

beforeAll(() => init());

describeSite('the page that runs a model', {}, (site) => {
  async function openWith(files, options) {
    const page = await site.open('run/', options);
    await choose(page, '#file', files);
    await waitForStatus(page, /is ready/);
    return page;
  }

  test("shows a dropped model's inputs and outputs, runs it, and gives its profile", async () => {
    const page = await site.open('run/');
    await page.evaluate(
      (bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(bytes)], 'dropped.onnx'));
        dispatchEvent(new DragEvent('drop', { dataTransfer }));
      },
      [...MODEL],
    );
    await waitForStatus(page, /dropped\.onnx is ready/);
    expect(await textsOf(page, '#inputs span')).toEqual(['x: float32 [batch, 2]', '<b>n: int64 []']);
    expect(await factsOf(page, 'outputs')).toEqual({ y: 'float32 [batch, 2]', twice: 'int64 []' });
    await page.getByLabel('<b>n').fill('4503599627370497');
    expect(await resultOf(page, 'twice')).toEqual([['9007199254740994']]);
    await page.getByLabel('batch', { exact: true }).fill('2');
    await page.getByLabel('x: ').fill('[[1, 0], [1, 1]]');
    expect(await resultOf(page, 'y')).toEqual([
      ['1', '2'],
      ['4', '6'],
    ]);
    expect((await textsOf(page, '#profile .label')).sort()).toEqual(['Add', 'Linear']);
  });

  test('takes external data with the model, and inputs from a file', async () => {
    const model = modelWith(external('float32', [2, 2], { location: 'model.data' }));
    const page = await openWith({ 'model.data': Float32Array.from(WEIGHT).buffer, 'model.onnx': model });
    await choose(page, '#inputs-file', { 'other.npz': await save({ z: tensor(1) }, { format: 'npz' }) });
    await waitForStatus(page, /no tensor called x or <b>n/, 'run-status');
    await choose(page, '#inputs-file', { 'inputs.npz': await save({ x: tensor([[0, 10]]) }, { format: 'npz' }) });
    await waitForStatus(page, /supplies x\./, 'run-status');
    for (let run = 0; run < 2; run++) expect(await resultOf(page, 'y')).toEqual([['30', '40']]);
  });

  test.each([
    ['x: ', '1, 2, 3', /x: \[1, 2\] takes one value or 2, and it has 3/],
    ['x: ', 'one', /x: one is not a number/],
    ['<b>n', '1.5', /<b>n: .*1\.5/],
  ])('explains the input %s%s beside the button, and drops the last results', async (label, text, message) => {
    const page = await openWith({ 'model.onnx': MODEL }, PHONE);
    await resultOf(page, 'y');
    await page.getByLabel(label).fill(text);
    await page.click('#run');
    await waitForStatus(page, message, 'run-status');
    await expectOnScreen(page, '#run', '#run-status');
    expect([await page.isVisible('#contents'), await page.isVisible('#profiled')]).toEqual([false, false]);
  });

  test('names an operator that it lacks', async () => {
    const page = await site.open('run/');
    await choose(page, '#file', { 'model.onnx': build((g) => g.Mystery(g.input([1]))).bytes });
    await waitForStatus(page, /did not open.*Mystery/);
  });

  test('stops a run that would never end', async () => {
    const types = [type('int64', []), type('bool', []), type('float32', [1])];
    const { bytes } = build((g) =>
      g.Loop(null, null, g.input([1]), { body: g.subgraph(types, (_, on, x) => [on, g.Sin(x)]) }),
    );
    const page = await openWith({ 'loop.onnx': bytes });
    await page.click('#run');
    await waitForStatus(page, /Running/, 'run-status');
    await page.click('#stop');
    await page.locator('#run:enabled').waitFor();
    expect(await page.isEnabled('#stop')).toBe(false);
  });
});
