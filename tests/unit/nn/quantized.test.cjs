const { eye, full, grad, normal, Rng, tensor, tidy, zeros } = require('flattensor');
const { conv2d, conv3d, embedding, linear, loadWeights, pack } = require('flattensor/nn');

const { expectClose, expectError, seededValues } = require('../../support/checks/expect.cjs');
const { eachLayout } = require('../../support/checks/naive.cjs');
const { GGUF_ENCODINGS, ggufFile, randomBlocks } = require('../../support/files/gguf-files.cjs');
const { seededTensor: random } = require('../../support/layers/layer-inputs.cjs');
const { expectExactProduct, relativeError } = require('../../support/layers/quantized-products.cjs');

function expectRowsOf(packed, indices) {
  const [actual, expected] = [packed, packed.unpack()].map((table) => embedding(indices, table));
  expect(actual.shape).toEqual(expected.shape);
  expectClose(actual.data, expected.data, { rtol: 0, atol: 0 });
}

const PACKINGS = [
  { dtype: 'int8' },
  { dtype: 'int8', blockSize: 1200 },
  { dtype: 'int8', blockSize: 48 },
  { dtype: 'int4' },
  { dtype: 'int4', blockSize: 16 },
  { dtype: 'int4', blockSize: 160 },
];

describe.each(PACKINGS)('%j', (packing) => {
  const steps = packing.dtype === 'int8' ? 127 : 7;

  test('each weight is rounded by its own block alone', () => {
    for (const depth of [1, 7, 64, 301]) {
      tidy(() => {
        const packed = pack(random([11, depth], 3), packing);
        const { blockSize } = packed;
        const sizeAt = (index) => 1000 ** ((Math.floor((index % depth) / blockSize) + Math.floor(index / depth)) % 5);
        const values = seededValues(11 * depth, 3).map((value, index) => value * sizeAt(index) * 1e-6);
        const rounded = pack(tensor(values, { shape: [11, depth] }), packing).unpack().data;
        const errors = values.map((value, index) => (rounded[index] - value) / sizeAt(index) / 1e-6);
        expectClose(errors, Array(errors.length).fill(0), { atol: 0.5001 / steps });
      });
    }
  });

  test('the product is exact on inputs that bytes can hold', () => {
    const sizes = [
      [1, 1, 1],
      [2, 33, 9],
      [3, 64, 8],
      [5, 1057, 19],
      [1, 2100, 20],
      [1, 40, 140],
      [6, 40, 270],
      [517, 20, 3],
    ];
    for (const [rows, depth, outputs] of sizes) {
      tidy(() => expectExactProduct(pack(random([outputs, depth], 2), packing), rows));
    }
  });

  test('a row gives the same bits alone and among others', () => {
    tidy(() => {
      const packed = pack(random([21, 1100], 2), packing);
      const x = random([7, 1100], 1).set([2, 40], 500).set([5, 900], -80);
      const together = linear(x, packed).toArray();
      expect(x.unstack().map((row) => linear(row, packed).toArray())).toEqual(together);
    });
  });

  test('the largest products do not saturate, and NaN keeps to its row', () => {
    tidy(() => {
      const x = full([4, 4096], 255).set([1, 7], NaN).set(2, 0).set(3, -3e34);
      for (const value of [-2, 2]) {
        const packed = pack(full([9, 4096], value), packing);
        const expected = [255, NaN, 0, -3e34].map((each) => each * 4096 * value);
        expectClose(linear(x, packed).slice(':', 8).toArray(), expected, { atol: 0 });
        expectClose(linear(x.slice(0), packed).data, Array(9).fill(expected[0]), { atol: 0 });
      }
      // Neighbours of opposite signs can both be as large as a byte allows.
      const signs = tensor(Float32Array.from({ length: 4096 }, (_, index) => (index % 2 ? -1 : 1)));
      const alternating = pack(signs.broadcastTo([9, 4096]), packing);
      const sum = alternating.unpack().slice(0).abs().sum().item();
      for (const rows of [1, 3])
        expectClose(linear(signs.broadcastTo([rows, 4096]), alternating).data, Array(9 * rows).fill(sum));
    });
  });

  test('embedding reads its rows, and gradients pass through it', () => {
    tidy(() => {
      const packed = pack(random([19, 1030], 2), packing);
      const indices = tensor([18, 0, 7, 8, 18, 3], { dtype: 'int32', shape: [2, 3] });
      expectRowsOf(packed, indices);
      const gradient = grad((x) => linear(x, packed).sum())(random([1030], 1));
      expectClose(gradient.data, packed.unpack().sum(0).data, { atol: 1e-5 });
    });
  });

  test('convolutions take it', () => {
    tidy(() => {
      for (const [convolve, input, shape] of [
        [conv2d, [2, 5, 9, 8], [11, 5, 3, 3]],
        [conv3d, [1, 3, 4, 5, 6], [4, 3, 2, 3, 3]],
      ]) {
        const [x, weight] = [random(input, 1), random(shape, 2)];
        const packed = pack(weight, packing);
        expectClose(packed.unpack().data, weight.data, { atol: 0.5001 / steps });
        expect(relativeError(convolve(x, packed), convolve(x, packed.unpack()))).toBeLessThan(0.01);
      }
    });
  });

  test('empty weights and inputs give empty or plain results', () => {
    tidy(() => {
      expect(linear(zeros([2, 0]), pack(zeros([1, 0]), packing), tensor([5])).toArray()).toEqual([[5], [5]]);
      expect(linear(zeros([2, 3]), pack(zeros([0, 3]), packing)).shape).toEqual([2, 0]);
      expect(linear(zeros([0, 3]), pack(zeros([2, 3]), packing)).shape).toEqual([0, 2]);
      expect(embedding([], pack(zeros([2, 3]), packing)).shape).toEqual([0, 3]);
    });
  });
});

test.each(GGUF_ENCODINGS)('the product with %s is exact on inputs that bytes can hold', async (type) => {
  for (const [rows, depth, outputs] of [
    [1, 256, 9],
    [2, 1280, 24],
    [5, 1280, 17],
    [7, 256, 20],
  ]) {
    const file = await loadWeights(ggufFile({ weight: randomBlocks(type, [outputs, depth], rows) }));
    const { weight } = file.tensors;
    tidy(() => {
      expect(weight).toMatchObject({ encoding: type, shape: [outputs, depth] });
      expectExactProduct(weight, rows);
      expectRowsOf(weight, [outputs - 1, 3]);
    });
    file.dispose();
  }
});

test('int8 rounds to the nearest of 127 steps on every CPU, for layers of either kind', () => {
  for (const shape of [
    [19, 301],
    [19, 6, 3, 3],
  ]) {
    tidy(() => {
      // Neighbours that are both large are what x86 cannot multiply directly.
      const weight = random(shape, 3).mul(4).clip(-1, 1).mul(127).round();
      expectClose(pack(weight, { dtype: 'int8' }).unpack().data, weight.data, { rtol: 0, atol: 0 });
    });
  }
});

test.each(['int8', 'int4'])('%s keeps the largest and the smallest weights', (dtype) => {
  tidy(() => {
    const weight = tensor([3.4028234e38, -3.4028234e38, 1e-33, -1e-33], { shape: [2, 2] });
    expectClose(pack(weight, { dtype }).unpack().data, weight.data, { rtol: 0.5 / 7, atol: 0 });
  });
});

test('int4 is at least as close as rounding the largest value to -8', () => {
  tidy(() => {
    const weight = normal([64, 8, 32], { rng: new Rng(1) });
    const scales = weight.takeAlongAxis(weight.abs().argmax(-1, { keepdims: true }), -1).div(-8);
    const plain = weight.div(scales).round().clip(-8, 7).mul(scales);
    const packed = pack(weight.reshape([64, -1]), { dtype: 'int4' });
    expect(relativeError(packed.unpack().reshape(weight.shape), weight)).toBeLessThan(relativeError(plain, weight));
    expect(packed).toMatchObject({ encoding: 'int4', dtype: 'int4', blockSize: 32, byteLength: 64 * 8 * 18 });
  });
});

describe('one large feature', () => {
  test.each([
    [768, 300],
    [768, 20],
    [768, 3000],
    [64, 100],
    [20, 300],
    [4096, 300],
  ])('among %i, of size %i, leaves the others their precision', (depth, size) => {
    tidy(() => {
      const rng = new Rng(depth);
      // With no weight of its own, it cannot hide the error that it causes.
      const weight = normal([96, depth], { rng });
      weight.slice(':', 5).fill(0);
      for (const rows of [1, 6]) {
        const x = normal([rows, depth], { rng });
        x.slice(':', 5).fill(size);
        expect(relativeError(linear(x, pack(weight, { dtype: 'int8' })), linear(x, weight))).toBeLessThan(0.03);
      }
    });
  });

  test.each([3, 64])('does so in a convolution of %i channels', (channels) => {
    tidy(() => {
      const rng = new Rng(channels);
      const [x, weight] = [normal([2, channels, 12, 12], { rng }), normal([8, channels, 3, 3], { rng })];
      weight.slice(':', 1).fill(0);
      x.slice(0, 1).fill(300);
      expect(relativeError(conv2d(x, pack(weight, { dtype: 'int8' })), conv2d(x, weight))).toBeLessThan(0.03);
    });
  });
});

test('inputs and weights may have any layout and float dtype', () => {
  tidy(() => {
    const [x, weight] = [random([5, 70], 1).astype('float16'), random([9, 70], 2).astype('bfloat16')];
    const expected = linear(x.astype('float32'), pack(weight.astype('float32'), { dtype: 'int4' })).astype('float16');
    eachLayout(['int4'], (arrange, dtype) =>
      expect(linear(arrange(x), pack(arrange(weight), { dtype }))).toEqual(expected),
    );
    const packed = pack(weight, { dtype: 'int8' });
    expectClose(linear(eye(70, { dtype: 'float64' }), packed).data, packed.unpack().T.toTypedArray());
  });
});

test('wrong options and indices are refused', () => {
  tidy(() => {
    const weight = zeros([3, 64]);
    for (const blockSize of [0, -16, 24, 2 ** 40])
      expectError(() => pack(weight, { dtype: 'int4', blockSize }), 'ARGUMENT', /^pack: blockSize .* multiple of 16/);
    expectError(() => pack(weight, { blockSize: 32 }), 'ARGUMENT', /blockSize needs a dtype/);
    expectError(() => pack(weight, { dtype: 'Q4_0' }), 'ARGUMENT', /int4/);
    expectError(() => pack(weight.clone().set([2, 9], NaN), { dtype: 'int4' }), 'ARGUMENT', /output 2 has NaN/);
    for (const packed of [pack(weight), pack(weight, { dtype: 'int4' })]) {
      expectError(() => embedding([0, 3], packed), 'INDEX', /^embedding: index 3 .* 3 rows/);
      expectError(() => embedding(tensor([-1n]), packed), 'INDEX', /-1/);
      expectError(() => embedding(tensor([2n ** 32n]), packed), 'INDEX', /4294967296/);
      expectError(() => embedding(tensor([1]), packed), 'DTYPE', /float32/);
    }
  });
});
