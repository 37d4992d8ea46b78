const { tidy } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { usage } = require('../checks/expect.cjs');
const { mapValues } = require('../files/foreign-tensors.cjs');
const { build } = require('./builder.cjs');

/** The outputs of a model as nested arrays, for the tensors that `makeInputs` gives. Nothing may leak. */
async function outputsOf(source, makeInputs = () => ({})) {
  const before = usage();
  const model = await loadOnnx(source);
  try {
    return tidy(() => mapValues(model.run(makeInputs()), (x) => x.toArray()));
  } finally {
    model.dispose();
    expect(usage()).toEqual(before);
  }
}

/** Loads the model, calls `check(run, feeds, steps)`, and requires that nothing leaks. */
async function withModel(formula, options, check) {
  const before = usage();
  const built = build(formula, options);
  const model = await loadOnnx(built.bytes);
  const loaded = usage();
  tidy(() => {
    const feeds = built.feeds();
    const steps = () => model.profile(feeds).flatMap(({ op, calls }) => new Array(calls).fill(op));
    check(
      () => Object.values(model.run(feeds)),
      Object.values(feeds),
      () => steps().sort(),
    );
  });
  expect(usage()).toEqual(loaded);
  model.dispose();
  expect(usage()).toEqual(before);
}

module.exports = { outputsOf, withModel };
