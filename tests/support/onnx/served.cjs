// Models for `flattensor serve`.
const { graph, node, onnxModel, stored, type } = require('./writer.cjs');

/** Gives back a vector of each dtype, under the names `[input, output]`. */
function echoModel(names) {
  const entries = Object.entries(names);
  const declared = (side) => Object.fromEntries(entries.map(([dtype, pair]) => [pair[side], type(dtype, [null])]));
  return onnxModel({
    inputs: declared(0),
    outputs: declared(1),
    nodes: entries.map(([, [input, output]]) => node('Identity', [input], [output])),
  });
}

/** `y` is `2 * x + 1` for rows of four, and `positive` is `x > 0`. */
const affineModel = () =>
  onnxModel({
    inputs: { x: type('float32', ['rows', 4]) },
    outputs: { y: type('float32', ['rows', 4]), positive: type('bool', ['rows', 4]) },
    initializers: Object.fromEntries(
      ['zero', 'one', 'two'].map((name, value) => [name, stored('float32', [], [value])]),
    ),
    nodes: [
      node('Mul', ['x', 'two'], ['doubled']),
      node('Add', ['doubled', 'one'], ['y']),
      node('Greater', ['x', 'zero'], ['positive']),
    ],
  });

/** Counts up to `steps` one at a time, so a request chooses how long it takes. */
const countingModel = () =>
  onnxModel({
    inputs: { steps: type('int64', []) },
    outputs: { count: type('float64', []) },
    initializers: { zero: stored('float64', [], [0]), one: stored('float64', [], [1]) },
    nodes: [
      node('Loop', ['steps', '', 'zero'], ['count'], {
        body: graph({
          inputs: ['step', 'going', 'last'],
          outputs: ['still', 'next'],
          nodes: [node('Identity', ['going'], ['still']), node('Add', ['last', 'one'], ['next'])],
        }),
      }),
    ],
  });

module.exports = { affineModel, countingModel, echoModel };
