// Pooling, resizing, recurrent, vision and signal operators. tests/interop compares their values with onnxruntime's.
const { loadOnnx } = require('flattensor/onnx');

const { expectClose, expectError } = require('../../support/checks/expect.cjs');
const { expectRightGradients } = require('../../support/checks/gradient-check.cjs');
const { times, total } = require('../../support/layers/layer-inputs.cjs');
const { build } = require('../../support/onnx/builder.cjs');
const { expectSameTensor } = require('../../support/onnx/compare.cjs');
const { LAYER_CASES } = require('../../support/onnx/layer-cases.cjs');
const { withModel } = require('../../support/onnx/run-model.cjs');
const { float } = require('../../support/onnx/writer.cjs');

const firstFew = LAYER_CASES.filter(([, , { seed }]) => seed < 4);

test.each(firstFew)('%s gives the same twice, and leaks nothing', (_, formula, options) =>
  withModel(formula, options, (run) => {
    const first = run();
    run().forEach((result, index) => expectSameTensor(result, first[index], 0));
  }),
);

const smooth = firstFew.filter(
  ([name]) => /^(\w*Pool|global|LRN|Conv|MaxUn|Col|LSTM|GRU|RNN|Grid|Aff|Def|DFT|STFT)/.test(name) && !/Roi/.test(name),
);
const resizing = (mode) => (g) => g.Resize(g.input([2, 5, 4]), null, null, [2, 3, 9], { mode, antialias: 1 });

test.each([...smooth, ...['nearest', 'linear', 'cubic'].map((mode) => [`Resize ${mode}`, resizing(mode), {}])])(
  '%s has the gradients that differences give',
  (_, formula, options) =>
    withModel(formula, { ...options, dtype: 'float64' }, (run, feeds) => {
      const leaves = feeds.filter(({ dtype }) => dtype === 'float64');
      for (const leaf of leaves) leaf.requiresGrad = true;
      if (leaves.length > 0) expectRightGradients(leaves, run);
    }),
);

test('layout 1 is layout 0 with the batch first', () => {
  const formula = (g) => {
    const [x, h, c] = [g.input([3, 5, 4]), g.input([3, 2, 6]), g.input([3, 2, 6])];
    const given = [
      g.weight([2, 24, 4]),
      g.weight([2, 24, 6]),
      null,
      g.input([3], { dtype: 'int32', values: [5, 2, 4] }),
    ];
    const attributes = { direction: 'bidirectional', hidden_size: 6, outputs: 3 };
    const swapped = (each) => g.Transpose(each, { perm: [1, 0, 2] });
    const [y, ...states] = g.LSTM(swapped(x), ...given, swapped(h), swapped(c), attributes);
    const expected = [g.Transpose(y, { perm: [2, 0, 1, 3] }), ...states.map(swapped)];
    return [...g.LSTM(x, ...given, h, c, { ...attributes, layout: 1 }), ...expected];
  };
  return withModel(formula, {}, (run) => {
    const results = run();
    for (const index of [0, 1, 2]) expectSameTensor(results[index], results[index + 3]);
  });
});

test.each([1, 2, 6, 20, 49, 67, 128, 400, 1031])('a DFT of %i matches a naive sum', (length) =>
  withModel(
    (g) => g.DFT(g.input([5, length, 2])),
    {},
    (run, [x]) => {
      const row = x.slice(4).toArray();
      const term = (k, part) =>
        row.reduce((sum, [re, im], at) => {
          const angle = (2 * Math.PI * at * k) / length + (part * Math.PI) / 2;
          return sum + re * Math.cos(angle) + im * Math.sin(angle);
        }, 0);
      const expected = row.flatMap((_, k) => [term(k, 0), term(k, 1)]);
      expectClose(run()[0].slice(4).toTypedArray(), expected, { rtol: 0, atol: 2e-6 * Math.sqrt(length) });
    },
  ),
);

test("a real signal's first bin lies just above the real axis, and its middle one on it", () =>
  withModel(
    (g) => g.STFT(g.input([1, 200, 1]), 5n, g.weight([20])),
    {},
    (run) => {
      const [first, middle] = run()[0].slice(0, ':', '::10', 1).unstack(1);
      expect([first.gt(0).all().item(), first.lt(1e-15).all().item(), middle.any().item()]).toEqual([
        true,
        true,
        false,
      ]);
    },
  ));

test("the weak bins of a constant signal are the window's own, and do not cancel to zero", () => {
  const window = Float32Array.from({ length: 20 }, (_, at) => Math.sin((Math.PI * at) / 20) ** 2);
  const middle = window.reduce((sum, value, at) => sum + value * (-1) ** at, 0);
  const formula = (g) => g.STFT(g.Expand(g.input([9, 1, 1]), [9, 20, 1]), 1n, g.weight([20], { values: window }));
  return withModel(formula, {}, (run, [levels]) => {
    const expected = levels.toTypedArray().map((level) => level * middle);
    expectClose(run()[0].slice(':', 0, 10, 0).toTypedArray(), expected, { atol: 0 });
  });
});

test.each([1, 5, 6, 11, 12])('a real inverse DFT of 5 bins to a length of %i matches a naive sum', (length) =>
  withModel(
    (g) => g.DFT(g.input([1, 5, 2]), BigInt(length), { inverse: 1, onesided: 1 }),
    {},
    (run, [x]) => {
      const [bins] = x.toArray();
      const sample = (at) =>
        total(
          times(length, (k) => {
            const [re, im] = bins[Math.min(k, length - k)] ?? [0, 0];
            const angle = (2 * Math.PI * at * k) / length;
            return re * Math.cos(angle) - Math.sign(length - 2 * k) * im * Math.sin(angle);
          }),
        ) / length;
      expectClose(run()[0].toTypedArray(), times(length, sample));
    },
  ),
);

test('a dilated Col2Im over three axes is a transposed convolution that gives each tap a channel', () => {
  const window = { strides: [2, 1, 1], dilations: [2, 1, 2], pads: [1, 0, 2, 0, 0, 1] };
  const formula = (g) => {
    const x = g.input([2, 6, 3, 2, 4]);
    const identity = g.weight([6, 1, 2, 1, 3], { values: times(36, (at) => Number(at % 7 === 0)) });
    return [g.Col2Im(g.Reshape(x, [2, 6, 24]), [6, 2, 5], [2, 1, 3], window), g.ConvTranspose(x, identity, window)];
  };
  return withModel(formula, {}, (run) => expectSameTensor(...run()));
});

const image = (g) => g.input([1, 2, 4, 4]);
const scales = (g, ...values) => g.input([values.length], { values });
const lstm = (g, ...rest) => g.LSTM(g.input([3, 2, 4]), g.weight([1, 20, 4]), g.weight([1, 20, 5]), ...rest);

test.each([
  [/mode = "area"/, (g) => g.Resize(image(g), null, null, [1, 2, 3, 3], { mode: 'area' })],
  [/mode = "bilinear"/, (g) => g.GridSample(image(g), g.input([1, 2, 2, 2]), { mode: 'bilinear' })],
  [/the activation "gelu"/, (g) => lstm(g, { activations: ['Gelu', 'Tanh', 'Tanh'] })],
  [/"linear_before_reset"/, (g) => lstm(g, { linear_before_reset: 1 })],
  [/"count_include_pad"/, (g) => g.MaxPool(image(g), { kernel_shape: [2, 2], count_include_pad: 1 })],
  [/"alpha"/, (g) => g.HammingWindow(8n, { alpha: float(1) })],
])('what is not honoured is refused at load: %s', (message, formula) =>
  expect(loadOnnx(build(formula).bytes)).rejects.toMatchObject({
    code: 'UNSUPPORTED',
    message: expect.stringMatching(message),
  }),
);

test.each([
  ['SHAPE', /Resize.*positive scale/, (g) => g.Resize(image(g), null, scales(g, 1, 1, NaN, 2))],
  ['SHAPE', /Resize.*positive scale/, (g) => g.Resize(image(g), null, scales(g, 2, 2))],
  ['SHAPE', /Resize/, (g) => g.Resize(image(g), null, null, [1, 2, 1e7, 1e7], { mode: 'linear' })],
  ['SHAPE', /ConvTranspose/, (g) => g.ConvTranspose(image(g), g.weight([2, 2, 2, 2]), { pads: [3, 3, 3, 3] })],
  ['SHAPE', /Col2Im/, (g) => g.Col2Im(g.input([1, 4, 8]), [4, 4], [2, 2])],
  [
    'INDEX',
    /MaxUnpool/,
    (g) =>
      g.MaxUnpool(g.input([1, 1, 2]), g.input([1, 1, 2], { dtype: 'int64', values: [0, 9] }), { kernel_shape: [2] }),
  ],
  ['SHAPE', /LSTM.*\[1, 2, 5\]/, (g) => lstm(g, null, null, g.input([1, 3, 5]))],
  ['ARGUMENT', /lengths/, (g) => lstm(g, null, g.input([2], { dtype: 'int32', values: [1, 4] }), { clip: 0.5 })],
  ['INDEX', /RoiAlign/, (g) => g.RoiAlign(image(g), g.input([1, 4]), [1])],
  ['SHAPE', /NonMaxSuppression/, (g) => g.NonMaxSuppression(g.input([1, 5, 4]), g.input([1, 2, 6]))],
  ['SHAPE', /DFT.*last axis/, (g) => g.DFT(g.input([1, 4, 3]))],
  ['SHAPE', /STFT/, (g) => g.STFT(g.input([1, 4, 1]), 1n, null, 9n)],
])('a bad input is a %s error: %s', (code, message, formula) =>
  withModel(formula, {}, (run) => expectError(run, code, message)),
);
