const { ones, tensor, tidy } = require('flattensor');
const { conv1d, conv2d, convTranspose2d, pack } = require('flattensor/nn');

const { expectClose, expectError } = require('../../support/checks/expect.cjs');
const { sizeOf } = require('../../support/checks/naive.cjs');
const { seededTensor: random } = require('../../support/layers/layer-inputs.cjs');
const { eachConvolutionTerm } = require('../../support/layers/naive-layers.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

function naiveConvolution(x, weight, options) {
  const shape = eachConvolutionTerm(x.shape, weight.shape, options, () => {});
  const [inputs, weights, sums] = [x.toTypedArray(), weight.toTypedArray(), new Float64Array(sizeOf(shape))];
  eachConvolutionTerm(x.shape, weight.shape, options, (i, w, o) => (sums[o] += inputs[i] * weights[w]));
  return { shape, sums };
}

const CASES = [
  // Winograd: partial tiles, several bands, and channels and outputs around their blocks.
  [[1, 16, 12, 12], [16, 16, 3, 3], { padding: 1 }],
  [[2, 17, 13, 9], [19, 17, 3, 3], { padding: 1 }],
  [[1, 65, 7, 7], [33, 65, 3, 3], { padding: 1 }],
  [[1, 12, 41, 39], [12, 12, 3, 3], {}],
  [[1, 16, 4, 231], [15, 16, 3, 3], { padding: [2, 0] }],
  [[1, 40, 30, 3], [40, 40, 3, 3], { padding: 1 }],
  // Matrix products.
  [[2, 3, 19, 17], [7, 3, 7, 7], { stride: 2, padding: 3 }],
  [[3, 5, 6, 7], [9, 5, 1, 1], {}],
  [[1, 5, 7, 7], [130, 5, 1, 1], { stride: 2 }],
  [[1, 4, 5, 4], [3, 4, 1, 1], { padding: 2 }],
  [[1, 70, 5, 5], [5, 70, 3, 3], { stride: [1, 3], padding: [0, 4] }],
  [[2, 6, 11, 10], [10, 3, 2, 3], { stride: [3, 2], dilation: [2, 4], padding: [1, 2], groups: 2 }],
  [[1, 4, 3, 3], [6, 4, 3, 3], {}],
  // Depthwise, and other small groups.
  [[2, 5, 9, 13], [5, 1, 3, 3], { padding: 1, groups: 5 }],
  [[1, 3, 2, 2], [3, 1, 3, 3], { padding: 1, groups: 3 }],
  [[1, 40, 57, 55], [40, 1, 3, 3], { padding: 1, stride: 2, groups: 40 }],
  [[1, 4, 10, 7], [8, 1, 5, 5], { padding: 2, dilation: [2, 1], groups: 4 }],
  [[1, 6, 6, 5], [1, 6, 2, 2], {}],
  [[0, 2, 4, 4], [3, 2, 2, 2], {}],
];

describe.each(CASES)('input %j, weight %j, %j', (inputShape, weightShape, options) => {
  test.each(['float32', 'float64', 'float16'])('conv2d matches a naive loop with a %s weight', (stored) => {
    tidy(() => {
      const dtype = stored === 'float16' ? 'float32' : stored;
      const [x, weight] = [random(inputShape, 1, dtype), random(weightShape, 2, stored)];
      const { shape, sums } = naiveConvolution(x, weight, options);
      const [bias, residual] = [random([shape[1]], 3, dtype), random(shape, 4, dtype)];
      const pixels = shape[2] * shape[3];
      const expected = sums.map((sum, i) =>
        Math.max(sum + bias.data[Math.floor(i / pixels) % shape[1]] + residual.data[i], 0),
      );
      const atol = (dtype === 'float64' ? 1e-15 : 3e-7) * (sizeOf(weightShape.slice(1)) + 2);
      for (const [input, filters] of [
        [x, weight],
        [x, pack(weight)],
        [x.T.contiguous().T, pack(weight)],
      ]) {
        const result = conv2d(input, filters, bias, { ...options, residual, activation: 'relu' });
        expect(result.shape).toEqual(shape);
        expectClose(result.data, expected, { rtol: 0, atol });
      }
    });
  });

  test('int8 is exact on values that the quantiser can hold', () => {
    tidy(() => {
      const [x, weight] = [random(inputShape, 1).mul(100).round(), random(weightShape, 2).mul(127).round()];
      x.slice(':', 0, 0, 0).fill(-100);
      x.slice(':', 0, 0, 1).fill(155);
      weight.slice(':', 0, 0, 0).fill(127);
      weight.slice(':', '1:2', 0, 0).fill(-127);
      const result = conv2d(x, pack(weight, { dtype: 'int8' }), null, options);
      expectClose(result.data, naiveConvolution(x, weight, options).sums, { rtol: 3e-7, atol: 0 });
    });
  });

  test('the gradients are the sums of the terms that each value is in', () => {
    tidy(() => {
      const leaves = [random(inputShape, 1), random(weightShape, 2), random([weightShape[0]], 3)];
      for (const leaf of leaves) leaf.requiresGrad = true;
      const result = conv2d(...leaves, options);
      const seed = random(result.shape, 4);
      result.backward(seed);
      const [inputs, weights, seeds] = [leaves[0].data, leaves[1].data, seed.data];
      const expected = leaves.map((leaf) => new Float64Array(leaf.size));
      eachConvolutionTerm(inputShape, weightShape, options, (i, w, o) => {
        expected[0][i] += seeds[o] * weights[w];
        expected[1][w] += seeds[o] * inputs[i];
      });
      seeds.forEach(
        (value, o) => (expected[2][Math.floor(o / sizeOf(result.shape.slice(2))) % weightShape[0]] += value),
      );
      leaves.forEach((leaf, index) => expectClose(leaf.grad.toTypedArray(), expected[index], { atol: 1e-4 }));

      leaves[0].grad = null;
      conv2d(leaves[0], pack(leaves[1].detach()), null, options).backward(seed);
      expectClose(leaves[0].grad.toTypedArray(), expected[0], { atol: 1e-4 });
    });
  });

  test('convTranspose2d scatters what conv2d gathers', () => {
    tidy(() => {
      const weight = random(weightShape, 2);
      const x = random(
        eachConvolutionTerm(inputShape, weightShape, options, () => {}),
        1,
      );
      const [values, weights, expected] = [x.data, weight.data, new Float64Array(sizeOf(inputShape))];
      eachConvolutionTerm(inputShape, weightShape, options, (i, w, o) => (expected[i] += values[o] * weights[w]));
      const shortest = convTranspose2d(x, weight, null, options).shape;
      const outputPadding = [2, 3].map((axis) => inputShape[axis] - shortest[axis]);
      expectClose(convTranspose2d(x, weight, null, { ...options, outputPadding }).data, expected, { atol: 5e-5 });
    });
  });
});

test('a stride past the input leaves one output', () => {
  expect(tidy(() => conv2d(ones([1, 1, 3, 3]), ones([1, 1, 2, 2]), null, { stride: 5 }).toArray())).toEqual([[[[4]]]]);
});

test("conv1d takes an input with no batch, and padding 'same' puts the odd zero last", () => {
  const result = tidy(() => conv1d(tensor([[1, 2, 3]]), tensor([[[1, 10]]]), null, { padding: 'same' }).toArray());
  expect(result).toEqual([[21, 32, 3]]);
});

test('errors name the layer and the sizes', () => {
  const run = (input, weight, options) => () => conv2d(ones(input), ones(weight), null, options);
  expectError(
    run([1, 3, 5, 5], [4, 2, 3, 3]),
    'SHAPE',
    /^conv2d: .*\[4, 2, 3, 3\].*needs 2 input channels.*\[1, 3, 5, 5\]/,
  );
  expectError(run([1, 2, 2, 2], [4, 2, 3, 3]), 'SHAPE', /spans 3, more than the 2/);
  expectError(run([1, 2, 5, 5], [4, 2, 3, 3], { stride: 0 }), 'ARGUMENT', /stride must be from 1/);
  expectError(run([1, 2, 5, 5], [4, 2, 3, 3], { activation: 'swish' }), 'ARGUMENT', /activation must be/);
  expectError(
    run([1, 2, 5, 5], [4, 2, 3, 3], { padding: 2 ** 27, stride: 2 ** 27, dilation: 2 ** 26 }),
    'SHAPE',
    /too large/,
  );
});

// Its depth is in parts, here of unequal length, with and without a table of pixels.
test.each([
  [[5, 4, 23, 19], [6, 2, 3, 2], { groups: 2, padding: 1, stride: [1, 2] }],
  [[1, 3, 71, 67], [5, 3, 1, 1], {}],
  [[3, 3, 15, 15], [3, 1, 3, 3], { groups: 3 }],
])(
  'the gradient of a small weight over many pixels matches a naive loop: %j, %j, %j',
  (shape, weightShape, options) => {
    for (const dtype of ['float32', 'float64']) {
      tidy(() => {
        const [x, weight] = [
          random(shape, 1, dtype),
          Object.assign(random(weightShape, 2, dtype), { requiresGrad: true }),
        ];
        const result = conv2d(x, weight, undefined, options);
        const factors = random(result.shape, 3, dtype);
        result.mul(factors).sum().backward();
        const [inputs, gradients, sums] = [x.toTypedArray(), factors.toTypedArray(), new Float64Array(weight.size)];
        eachConvolutionTerm(shape, weightShape, options, (i, w, o) => (sums[w] += inputs[i] * gradients[o]));
        const error = Math.max(...Array.from(weight.grad.toTypedArray(), (value, at) => Math.abs(value - sums[at])));
        expect(error).toBeLessThan((dtype === 'float32' ? 1e-5 : 1e-13) * Math.max(...sums.map(Math.abs)));
      });
    }
  },
);

test('products, convolutions and their gradients have the same bits on 1, 2 and 3 threads', () => {
  const digestOn = (threads) =>
    inFreshProcess(async ({ normal, Rng }, start, count) => {
      await start({ threads: count });
      const nn = require('flattensor/nn');
      const rng = new Rng(1);
      const random = (...shape) => normal(shape, { rng });
      // Winograd's method with one band, five, and six in two images; then few pixels.
      const images = [
        [1, 130, 27, 27],
        [1, 24, 75, 50],
        [2, 24, 50, 41],
        [1, 200, 6, 6],
      ];
      const results = images.map((shape) =>
        nn.conv2d(random(...shape), nn.pack(random(70, shape[1], 3, 3)), random(70), {
          padding: 1,
          activation: 'relu',
        }),
      );
      results.push(nn.linear(random(131, 700), nn.pack(random(333, 700)), random(333), { activation: 'gelu' }));
      const weight = Object.assign(random(8, 2, 5, 5), { requiresGrad: true });
      nn.conv2d(random(33, 2, 28, 28), weight)
        .square()
        .sum()
        .backward();
      const hash = require('node:crypto').createHash('sha256');
      for (const result of [...results, weight.grad]) hash.update(result.toTypedArray());
      return hash.digest('hex');
    }, threads);
  expect([2, 3].map(digestOn)).toEqual(Array(2).fill(digestOn(1)));
});
