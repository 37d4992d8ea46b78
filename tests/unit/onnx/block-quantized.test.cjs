// MatMulNBits and GatherBlockQuantized, against naive loops. tests/interop compares them with onnxruntime.
const { grad, memory } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { expectClose, seededValues, usage } = require('../../support/checks/expect.cjs');
const { sizeOf } = require('../../support/checks/naive.cjs');
const cases = require('../../support/onnx/block-cases.cjs');
const { build } = require('../../support/onnx/builder.cjs');
const { outputsOf, withModel } = require('../../support/onnx/run-model.cjs');
const { external, node, onnxModel, stored, storedAs } = require('../../support/onnx/writer.cjs');
const { integer } = require('../../support/onnx/protobuf.cjs');

const { blockMatrix, blockTable } = cases;

/** What rounding the input to int8 may cost, as a share of the largest result. */
const INT8_ERROR = 0.015;

const listOf = (length, valueAt) => Array.from({ length }, (_, index) => valueAt(index));
const ids = (g, values, shape = [values.length], dtype = 'int64') => g.input(shape, { dtype, values });
const labelled = (step, list) => list.map((options) => [options, step]);

function naiveProduct({ K, N, at }, x) {
  return listOf((x.length / K) * N, (index) => {
    let sum = 0;
    for (let k = 0; k < K; k++) sum += x[Math.floor(index / N) * K + k] * at(index % N, k);
    return sum;
  });
}

function expectNear(result, expected, share) {
  const largest = expected.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  expectClose(result.toTypedArray(), expected, { rtol: 0, atol: share * largest });
}

async function bytesHeldBy(formula) {
  const { bytes } = build(formula);
  const before = memory().bytes;
  const model = await loadOnnx(bytes);
  const held = memory().bytes - before;
  model.dispose();
  return held;
}

describe('MatMulNBits', () => {
  const all = [
    ...labelled('Linear', cases.PACKED_MATRICES),
    ...labelled('com.microsoft.MatMulNBits', cases.PLAIN_MATRICES),
  ];

  test.each(all)('%j runs as %s', (options, step) => {
    const matrix = blockMatrix(options);
    const { K, N } = matrix;
    // The rows of the identity lose nothing in int8, and so show every weight as it is.
    const identity = listOf(K * K, (index) => Number(index % (K + 1) === 0));
    const formula = (g) =>
      [g.input([K, K], { values: identity }), g.input([K]), g.input([2, 3, K])].map((x) => matrix.multiply(g, x));
    const rounding = options.dtype && step !== 'Linear' ? 1e-3 : 2e-6;
    return withModel(formula, { dtype: options.dtype }, (run, feeds, steps) => {
      const [weights, ...results] = run();
      expect(steps()).toEqual([step, step, step]);
      const values = listOf(K * N, (index) => matrix.at(index % N, Math.floor(index / N)));
      expectNear(weights, values, rounding);
      results.forEach((result, index) => {
        const x = feeds[index + 1];
        expect(result.shape).toEqual(x.shape.with(-1, N));
        // One result alone may be small by chance.
        const share = step === 'Linear' ? INT8_ERROR * (result.size < 10 ? 4 : 1) : rounding;
        expectNear(result, naiveProduct(matrix, x.toTypedArray()), share);
      });
    });
  });

  const matrix = blockMatrix({ zeros: 'packed' });
  const vector = Array.from(seededValues(matrix.N, 9));
  const constant = (g) => g.weight([matrix.N], { values: vector });

  test.each([
    ['its own bias', (g, x) => matrix.multiply(g, x, constant(g)), (sum, own) => sum + own, ['Linear']],
    [
      'a bias',
      (g, x) => g.Add(matrix.multiply(g, x, constant(g)), constant(g)),
      (sum, own) => sum + 2 * own,
      ['Linear'],
    ],
    [
      'a residual and an activation',
      (g, x) => g.Relu(g.Add(matrix.multiply(g, x), g.input([1, matrix.N], { values: vector }))),
      (sum, own) => Math.max(sum + own, 0),
      ['Linear'],
    ],
    ['a scale', (g, x) => g.Mul(matrix.multiply(g, x), constant(g)), (sum, own) => sum * own, ['Linear', 'Mul']],
    [
      'a bias, in floats',
      (g, x) => blockMatrix({ zeros: 'packed', level: 1 }).multiply(g, x, constant(g)),
      (sum, own) => sum + own,
      ['com.microsoft.MatMulNBits'],
    ],
  ])('with %s', (_, layer, finish, wanted) =>
    withModel(
      (g) => layer(g, g.input([3, matrix.K])),
      {},
      (run, [x], steps) => {
        const sums = naiveProduct(matrix, x.toTypedArray());
        const expected = sums.map((sum, index) => finish(sum, vector[index % matrix.N]));
        expectNear(run()[0], expected, INT8_ERROR);
        expect(steps()).toEqual(wanted);
      },
    ),
  );

  test.each([undefined, 1])('passes a gradient to its input at accuracy level %s', async (level) => {
    const { bytes, feeds } = build((g) => blockMatrix({ zeros: 'packed', level }).multiply(g, g.input([1, matrix.K])));
    const model = await loadOnnx(bytes);
    const [[name, x]] = Object.entries(feeds());
    const gradient = grad((input) => Object.values(model.run({ [name]: input }))[0].sum())(x);
    const sums = listOf(matrix.K, (k) => listOf(matrix.N, (n) => matrix.at(n, k)).reduce((a, b) => a + b));
    expectNear(gradient, sums, 1e-5);
    for (const each of [gradient, x, model]) each.dispose();
  });

  test('takes no rows, and an empty weight for a projection that is left out', () =>
    withModel(
      (g) => [
        matrix.multiply(g, g.input([0, matrix.K])),
        g.ms.MatMulNBits(
          g.input([1, matrix.K]),
          g.weight([0, 2, 16], { dtype: 'uint8' }),
          g.weight([0]),
          null,
          null,
          constant(g),
          matrix.attributes,
        ),
      ],
      {},
      (run) => {
        const [none, bias] = run();
        expect(none.shape).toEqual([0, matrix.N]);
        expectNear(bias, vector, 1e-7);
      },
    ));
});

describe('GatherBlockQuantized', () => {
  const all = [
    ...labelled('Embed', cases.PACKED_TABLES),
    ...labelled('com.microsoft.GatherBlockQuantized', cases.PLAIN_TABLES),
  ];

  test.each(all)('%j runs as %s', (options, step) => {
    const { shape, gather, lookUp, at } = blockTable(options);
    const [size, inner] = [shape[gather], sizeOf(shape.slice(gather + 1))];
    const lists = [
      [[size, 2], listOf(2 * size, (index) => index - size), 'int64'],
      [[3], [size, 1, -size - 1], 'int32'],
      [[], [2], 'int64'],
      [[0], [], 'int64'],
    ];
    const formula = (g) => lists.map(([sizes, values, dtype]) => lookUp(g, ids(g, values, sizes, dtype)));
    return withModel(formula, {}, (run, _, steps) => {
      expect(steps()).toEqual(lists.map(() => step));
      run().forEach((result, which) => {
        const [sizes, values] = lists[which];
        expect([result.dtype, result.shape]).toEqual([
          options.dtype ?? 'float32',
          shape.toSpliced(gather, 1, ...sizes),
        ]);
        const expected = listOf(result.size, (index) => {
          const given = values[Math.floor(index / inner) % values.length];
          const place = Math.floor(index / inner / values.length) * size + ((given + size) % size);
          return given >= size || given < -size ? 0 : at(place * inner + (index % inner));
        });
        expectNear(result, expected, options.dtype ? 1e-3 : 0);
      });
    });
  });

  const nibbles = listOf(16, (index) => 0x11 * index);
  const row = nibbles.flatMap((_, index) => new Array(2).fill(index < 8 ? index : index - 16));
  const tableIn = (data) =>
    onnxModel({
      opset: 21,
      opsets: { 'com.microsoft': 1 },
      outputs: ['y'],
      initializers: { data, index: stored('int64', [], [0]), scale: stored('float32', [1, 1], [1]) },
      nodes: [node('com.microsoft.GatherBlockQuantized', ['data', 'index', 'scale'], ['y'], { block_size: 32 })],
    });

  test('reads 4-bit data from among the int32s, and from another file', async () => {
    const varints = nibbles.map((byte) => integer(5, byte));
    expect(await outputsOf(tableIn(storedAs('int4', [1, 32], varints)))).toEqual({ y: row });
    const externalData = { 'table.bin': Uint8Array.from(nibbles) };
    const model = await loadOnnx(tableIn(external('int4', [1, 32], { location: 'table.bin' })), { externalData });
    const { y } = model.run({});
    expect(y.toArray()).toEqual(row);
    for (const each of [y, model]) each.dispose();
  });

  test('refuses 4-bit data that is cut short', () =>
    expect(outputsOf(tableIn(stored('int4', [1, 32], nibbles.slice(1))))).rejects.toMatchObject({ code: 'FORMAT' }));
});

describe('memory', () => {
  const [N, K] = [1100, 256];
  const matrix = blockMatrix({ N, K });
  const product = (g) => matrix.multiply(g, g.input([1, K]));

  /** As onnxruntime-genai writes it: the table is the last layer's weight, reshaped. */
  const tied = (weight, columns) => (g) => {
    const [codes, scales, zeros] = weight.operands(g);
    const { block_size } = weight.attributes;
    const rows = g.ms.GatherBlockQuantized(g.Reshape(codes, [N, -1]), ids(g, [5]), scales, zeros, { block_size });
    return g.ms.MatMulNBits(g.Slice(rows, [0], [columns], [-1]), codes, scales, zeros, weight.attributes);
  };

  test.each([
    ['a weight', product],
    ['a table', (g) => blockTable({ shape: [N, K], type: 'int4' }).lookUp(g, ids(g, [1]))],
    ['a weight that is stored twice', (g) => [product(g), product(g)]],
    ['a tied table', tied(matrix, K)],
    ['a tied table whose last block is padded', tied(blockMatrix({ N, K: 200, block: 64, zeros: 'packed' }), 200)],
  ])('%s is held once, in under a byte for each value', async (_, formula) => {
    const held = (await bytesHeldBy(formula)) / (N * K);
    expect(held).toBeGreaterThan(0.5);
    expect(held).toBeLessThan(0.8);
  });

  test('a tied table whose last block is padded gives the right product', () => {
    const weight = blockMatrix({ N, K: 200, block: 64, zeros: 'packed' });
    const row = listOf(200, (k) => weight.at(5, k));
    return withModel(tied(weight, 200), {}, (run) => expectNear(run()[0], naiveProduct(weight, row), INT8_ERROR));
  });

  test('weights that differ only in their last scale stay apart', () => {
    const formula = (g) => {
      const [x, codes] = [g.input([1, K]), matrix.operands(g)[0]];
      const scales = (last) => g.weight([N * 8], { values: new Array(N * 8).fill(1).with(-1, last) });
      return [1, 2].map((last) => g.ms.MatMulNBits(x, codes, scales(last), matrix.attributes));
    };
    return withModel(formula, {}, (run) => {
      const [first, second] = run();
      expect(first.ne(second).nonzero()[1].toArray().map(Number)).toEqual([N - 1]);
    });
  });
});

describe('refusals', () => {
  const matrix = blockMatrix({ zeros: 'packed' });
  const product =
    (changes, attributes = {}) =>
    (g) => {
      const [codes, scales, zeros] = matrix.operands(g);
      const operands = { x: g.input([2, matrix.K]), codes, scales, zeros, groups: null, ...changes(g) };
      return g.ms.MatMulNBits(...Object.values(operands), { ...matrix.attributes, ...attributes });
    };
  const setting = (attributes) => product(() => ({}), attributes);
  const bytes = (g, shape) => g.weight(shape, { dtype: 'uint8' });
  const int4 = (g, shape) => g.weight(shape, { dtype: 'int4', values: new Array(sizeOf(shape) / 2).fill(0) });
  const groups = (value) => (g) => ({ groups: g.weight([64], { dtype: 'int32', values: new Array(64).fill(value) }) });
  const table = (data, scales, zeros, attributes) => (g) =>
    g.ms.GatherBlockQuantized(data(g, [4, 32]), ids(g, [0]), g.weight(scales), zeros?.(g, [4, 1]), { ...attributes });

  test.each([
    ['3 bits', 'UNSUPPORTED', /bits = "3"/, setting({ bits: 3 })],
    ["a GPU's own layout", 'UNSUPPORTED', /weight_prepacked/, setting({ weight_prepacked: 1 })],
    ['no block size', 'FORMAT', /block_size/, setting({ block_size: 0 })],
    ['a negative size', 'FORMAT', /negative/, setting({ N: -13 })],
    ['a huge size', 'SHAPE', /MatMulNBits.*needs bytes/, setting({ N: 2 ** 40 })],
    ['too few scales', 'SHAPE', /\[13, 2\], got shape \[13\]/, product((g) => ({ scales: g.weight([13]) }))],
    ['transposed scales', 'SHAPE', /got shape \[2, 13\]/, product((g) => ({ scales: g.weight([2, 13]) }))],
    ['unpacked zeros', 'SHAPE', /zero points of \[13, 1\]/, product((g) => ({ zeros: bytes(g, [13, 2]) }))],
    ['floats for codes', 'DTYPE', /float32/, product((g) => ({ codes: g.weight([13, 2, 16]) }))],
    ['4-bit codes', 'UNSUPPORTED', /tensors of int4/, product((g) => ({ codes: int4(g, [13, 64]) }))],
    ['an input of another size', 'SHAPE', /63/, product((g) => ({ x: g.input([2, 63]) }))],
    ['a block past the last', 'INDEX', /2/, product(groups(2))],
    ['a negative block', 'INDEX', /negative/, product(groups(-1))],
    ["a table's scales", 'SHAPE', /\[4, 1\], got \[4, 2\]/, table(int4, [4, 2])],
    ["a table's axis", 'INDEX', /axis 2/, table(int4, [4, 1], undefined, { quantize_axis: 2 })],
    ['zeros of another type', 'FORMAT', /type of the data/, table(int4, [4, 1], bytes)],
    ['4-bit data of 8 bits', 'FORMAT', /bits must be 4/, table(int4, [4, 1], undefined, { bits: 8 })],
    ['4-bit data for another operator', 'UNSUPPORTED', /tensors of int4/, (g) => g.Shape(int4(g, [4]))],
    ['4-bit data as an output', 'UNSUPPORTED', /tensors of int4/, (g) => int4(g, [4])],
  ])('%s', async (...[, code, message, formula]) => {
    const before = usage();
    const built = build(formula);
    await expect(outputsOf(built.bytes, built.feeds)).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
    expect(usage()).toEqual(before);
  });
});
