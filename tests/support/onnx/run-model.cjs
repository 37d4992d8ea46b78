const { tidy } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { usage } = require('../checks/expect.cjs');
const { mapValues } = require('../files/foreign-tensors.cjs');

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

module.exports = { outputsOf };
