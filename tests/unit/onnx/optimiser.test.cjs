const { tidy } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { usage } = require('../../support/checks/expect.cjs');
const { expectRightGradients } = require('../../support/checks/gradient-check.cjs');
const { build } = require('../../support/onnx/builder.cjs');
const { expectSameTensor } = require('../../support/onnx/compare.cjs');
const { FUSION_CASES } = require('../../support/onnx/fusion-cases.cjs');
const { QUANTIZED_CASES } = require('../../support/onnx/quantized-cases.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const stepsOf = (model, feeds) =>
  model
    .profile(feeds)
    .flatMap(({ op, calls }) => Array(calls).fill(op))
    .sort()
    .join(' ');

/** Each node as a model of its own, in which nothing can be fused, folded or overwritten. */
async function loadApart(built) {
  const models = await Promise.all(built.nodes.map((each) => loadOnnx(built.alone(each))));
  const run = (feeds) =>
    models.reduce(
      (values, model) => ({
        ...values,
        ...model.run(Object.fromEntries(model.inputs.map(({ name }) => [name, values[name]]))),
      }),
      { ...feeds, ...built.constants() },
    );
  return { run, dispose: () => models.forEach((model) => model.dispose()) };
}

describe.each([...FUSION_CASES, ...QUANTIZED_CASES])('%s', (name, formula, options) => {
  test('leaves these steps, gives what its nodes give apart, and leaks nothing', async () => {
    const before = usage();
    const built = build(formula, options);
    const [model, apart] = [await loadOnnx(built.bytes), await loadApart(built)];
    const loaded = usage();
    tidy(() => {
      const feeds = built.feeds();
      const expected = apart.run(feeds);
      // The second run shows that the first changed no input and no weight.
      for (const results of [model.run(feeds), model.run(feeds)]) {
        for (const output of built.outputs) expectSameTensor(results[output], expected[output]);
      }
      expect(stepsOf(model, feeds)).toBe(options.steps);
    });
    expect(usage()).toEqual(loaded);
    model.dispose();
    apart.dispose();
    expect(usage()).toEqual(before);
  });

  if (options.isQuantized || options.isLarge || /cast|shape|sign|hid/.test(name)) return;
  test('has the gradients that differences give', async () => {
    const built = build(formula, { ...options, dtype: 'float64' });
    const model = await loadOnnx(built.bytes);
    tidy(() => {
      const feeds = built.feeds();
      const leaves = Object.values(feeds).filter(({ dtype }) => dtype === 'float64');
      for (const leaf of leaves) leaf.requiresGrad = true;
      expectRightGradients(leaves, () => Object.values(model.run(feeds)));
    });
    model.dispose();
  });
});

test('a chain of nodes allocates only its result', () => {
  const { bytes } = build((g) => g.Sqrt(g.ReduceSum(g.Abs(g.Sub(g.input([2000, 1, 5]), g.input([2000, 5]))), [-1])));
  const { growth, value } = inFreshProcess(
    async ({ full, memory }, start, file) => {
      await start({ threads: 1 });
      const model = await require('flattensor/onnx').loadOnnx(Uint8Array.from(file));
      const feeds = Object.fromEntries(
        model.inputs.map(({ name }, index) => [name, full(index ? [2000, 5] : [2000, 1, 5], 5 * index)]),
      );
      const before = memory().heapBytes;
      const [result] = Object.values(model.run(feeds));
      return { growth: memory().heapBytes - before, value: result.get(7, 9, 0) };
    },
    [...bytes],
  );
  expect(value).toBe(5);
  expect(growth / 16e6).toBeLessThan(1.25);
});
