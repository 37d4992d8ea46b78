const { tensor, tidy, zeros } = require('flattensor');
const { linear, pack } = require('flattensor/nn');

const { expectClose, expectError } = require('../../support/checks/expect.cjs');
const { seededTensor: random } = require('../../support/layers/layer-inputs.cjs');
const { naiveMatmul } = require('../../support/layers/naive-layers.cjs');

/** The same values under other strides. */
const LAYOUTS = {
  contiguous: (x) => x,
  transposed: (x) => x.T.contiguous().T,
  stepped: (x) =>
    zeros([2 * x.shape[0], 3 * x.shape[1]], { dtype: x.dtype })
      .slice('::2', '::3')
      .copyFrom(x),
  reversed: (x) => x.flip().contiguous().flip(),
};

// Below, on and above the edges of strips (4, 6), panels (4, 8, 32), chunks (4) and blocks of depth and columns.
const SIZES = [
  ...[1, 2, 3, 4, 5, 6, 7, 11, 12, 13].flatMap((rows) =>
    [1, 3, 7, 8, 9, 16, 33].map((columns) => [rows, rows + columns - 1, columns]),
  ),
  ...[0, 1, 255, 256, 257, 511, 512, 513, 1025, 2049].flatMap((depth) => [
    [1, depth, 37],
    [7, depth, 9],
    [5, depth, 1],
  ]),
  ...[191, 192, 193, 401].map((columns) => [14, 512, columns]),
  ...[2, 5, 7, 15, 23].map((columns) => [1, 2051, columns]),
  [1, 70, 2049],
  [2051, 70, 1],
  [150, 130, 20],
  [0, 3, 4],
  [3, 4, 0],
];

const tolerance = (dtype, depth) => ({ rtol: 0, atol: (dtype === 'float64' ? 1e-15 : 3e-7) * (depth + 1) });

describe.each(['float32', 'float64'])('%s', (dtype) => {
  test.each(Object.keys(LAYOUTS))('matmul matches a naive loop with a %s factor', (layout) => {
    for (const [rows, depth, columns] of SIZES) {
      tidy(() => {
        const [a, b] = [random([rows, depth], 1, dtype), random([depth, columns], 2, dtype)];
        const expected = naiveMatmul(a.data, b.data, rows, depth, columns);
        expectClose(LAYOUTS[layout](a).matmul(b).data, expected, tolerance(dtype, depth));
        expectClose(a.matmul(LAYOUTS[layout](b)).data, expected, tolerance(dtype, depth));
      });
    }
  });
});

test.each(['int32', 'int64', 'float16', 'bfloat16'])('%s matmul is exact for every short row of results', (dtype) => {
  for (let columns = 1; columns <= 35; columns++) {
    for (const rows of [1, 3]) {
      tidy(() => {
        const [a, b] = [random([rows, 11], 1), random([11, columns], 2)].map((x) => x.mul(3).round());
        const found = a.astype(dtype).matmul(b.astype(dtype)).astype('float32');
        expectClose(found.data, naiveMatmul(a.data, b.data, rows, 11, columns), { rtol: 0, atol: 0 });
      });
    }
  }
});

test.each(['float32', 'float64', 'float16', 'bfloat16'])(
  'linear fuses bias, residual and relu with a %s weight',
  (stored) => {
    const dtype = stored === 'float64' ? stored : 'float32';
    for (const [rows, depth, columns] of SIZES) {
      tidy(() => {
        const [x, weight] = [random([rows, depth], 1, dtype), random([columns, depth], 2, stored)];
        const [bias, residual] = [random([columns], 3, dtype), random([rows, columns], 4, dtype)];
        const expected = naiveMatmul(x.data, weight.T.toTypedArray(), rows, depth, columns).map((sum, index) =>
          Math.max(sum + bias.data[index % columns] + residual.data[index], 0),
        );
        for (const each of [weight, pack(weight), pack(LAYOUTS.transposed(weight))]) {
          expectClose(
            linear(x, each, bias, { residual, activation: 'relu' }).data,
            expected,
            tolerance(dtype, depth + 2),
          );
        }
      });
    }
  },
);

describe.each(['float16', 'bfloat16'])('one row through %s', (dtype) => {
  const ways = (weight) => [weight, pack(weight), LAYOUTS.transposed(weight)];

  test.each([
    ['subnormal weights', 1e-6, 1],
    ['the largest weights', 65000, 1],
    ['a large input', 1, 1e9],
    ['a tiny input', 1, 1e-30],
  ])('is right with %s', (_, weightSize, inputSize) => {
    tidy(() => {
      const [x, weight] = [random([1, 301], 1).mul(inputSize), random([43, 301], 2).mul(weightSize).astype(dtype)];
      const expected = naiveMatmul(x.data, weight.T.toTypedArray(), 1, 301, 43);
      for (const each of ways(weight))
        expectClose(linear(x, each).data, expected, {
          rtol: 0,
          atol: tolerance('float32', 301).atol * weightSize * inputSize,
        });
    });
  });

  test('keeps each value, an infinity and NaN too, wherever it lies', () => {
    for (const value of [Infinity, -Infinity, NaN, 2 ** -24, -(2 ** -15)]) {
      for (const [output, k] of [
        [0, 0],
        [13, 297],
        [42, 300],
      ]) {
        tidy(() => {
          const weight = zeros([43, 301], { dtype }).set([output, k], value);
          const expected = Array(43)
            .fill(0)
            .with(output, 2 * value);
          for (const each of ways(weight))
            expectClose(linear(zeros([301]).fill(2), each).data, expected, { rtol: 0, atol: 0 });
        });
      }
    }
  });
});

test('a packed weight is a snapshot that only layers take', () => {
  tidy(() => {
    const weight = tensor([[1, 2]]);
    const packed = pack(weight);
    weight.fill(0).dispose();
    expect(linear(tensor([3, 4]), packed).toArray()).toEqual([11]);
    expect(packed).toMatchObject({ shape: [1, 2], dtype: 'float32' });
    expectError(() => tensor([1]).add(packed), 'ARGUMENT', /got a packed weight/);
    expectError(() => tensor([1]).exp({ out: packed }), 'ARGUMENT', /got a packed weight/);
    expectError(() => pack(packed), 'ARGUMENT', /got a packed weight/);
    expectError(() => linear(tensor([1, 2, 3]), packed), 'SHAPE', /^linear: .*\[1, 2\].*\[3\]/);
    expectError(() => pack(tensor([[1, Infinity]]), { dtype: 'int8' }), 'ARGUMENT', /finite/);
    expect(pack(zeros([2 ** 32 - 1, 0])).shape).toEqual([2 ** 32 - 1, 0]);
    packed.dispose();
    expectError(() => linear(tensor([3, 4]), packed), 'DISPOSED');
  });
});

test('matmul is right when out is one of its inputs', () => {
  tidy(() => {
    const a = random([20, 20], 1);
    const expected = naiveMatmul(a.data, a.data, 20, 20, 20);
    expect(a.matmul(a, { out: a })).toBe(a);
    expectClose(a.data, expected, tolerance('float32', 20));
  });
});
