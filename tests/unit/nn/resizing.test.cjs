const { full, tensor, zeros } = require('flattensor');
const { adaptiveAvgPool2d, avgPool1d, avgPool2d, interpolate, maxPool1d, maxPool2d } = require('flattensor/nn');

const { expectClose, expectError } = require('../../support/checks/expect.cjs');
const { seededTensor, times, total } = require('../../support/layers/layer-inputs.cjs');

/** The places, in a flat plane, of the elements of each window. */
function windowsOf(height, width, kernel, { stride, padding }) {
  const along = (size) =>
    times(Math.floor((size + 2 * padding - kernel) / stride) + 1, (output) =>
      times(kernel, (tap) => output * stride - padding + tap).filter((at) => at >= 0 && at < size),
    );
  const columnWindows = along(width);
  return along(height).flatMap((rows) =>
    columnWindows.map((columns) => rows.flatMap((row) => columns.map((column) => row * width + column))),
  );
}

// A vector holds four windows, and those that halve a row of 8 or more have a path of their own.
// prettier-ignore
const windows = [[1, 1, 0], [2, 2, 0], [3, 1, 1], [3, 2, 1], [4, 3, 2], [5, 1, 0]];
test.each(windows)(
  'pooling with kernel %i, stride %i and padding %i matches a naive loop',
  (kernel, stride, padding) => {
    for (const width of [5, 7, 8, 9, 10, 14, 16, 17, 23, 112]) {
      const x = seededTensor([1, 6, width]);
      const values = x.toTypedArray();
      const options = { stride, padding };
      const places = windowsOf(6, width, kernel, options);
      const winners = places.map((window) => window.reduce((best, at) => (values[at] > values[best] ? at : best)));
      const means = places.map((window) => total(window.map((at) => values[at])) / kernel ** 2);
      expectClose(avgPool2d(x, kernel, options).data, means);

      x.requiresGrad = true;
      const maxima = maxPool2d(x, kernel, options);
      expectClose(
        maxima.data,
        winners.map((at) => values[at]),
        { rtol: 0, atol: 0 },
      );
      maxima.sum().backward();
      const wins = new Float32Array(x.size);
      for (const at of winners) wins[at]++;
      expectClose(x.grad.data, wins);
    }
  },
);

test.each([
  [3, 1, 1],
  [5, 3, 2],
  [4, 4, 0],
])('maxPool1d with kernel %i, stride %i and padding %i is right on a long row', (kernel, stride, padding) => {
  const x = seededTensor([1, 9001]);
  const values = x.toTypedArray();
  const expected = times(Math.floor((9001 + 2 * padding - kernel) / stride) + 1, (output) => {
    const start = output * stride - padding;
    return Math.max(...values.subarray(Math.max(start, 0), start + kernel));
  });
  expect([...maxPool1d(x, kernel, { stride, padding }).data]).toEqual(expected);
});

test('maxPool2d keeps the last column of an odd width with ceilMode', () => {
  const x = seededTensor([1, 2, 11]);
  const [[top, bottom]] = x.toArray();
  const expected = times(6, (at) => Math.max(...[top, bottom].flatMap((row) => row.slice(2 * at, 2 * at + 2))));
  expect([...maxPool2d(x, 2, { ceilMode: true }).data]).toEqual(expected);
});

test('maxPool2d passes on a NaN from any place, and never picks the padding', () => {
  const options = { stride: 2, padding: 1 };
  const places = windowsOf(4, 13, 3, options);
  for (let at = 0; at < 4 * 13; at++) {
    const x = tensor(
      times(4 * 13, (index) => (index === at ? NaN : -5)),
      { shape: [1, 4, 13] },
    );
    expect([...maxPool2d(x, 3, options).data]).toEqual(places.map((window) => (window.includes(at) ? NaN : -5)));
  }
});

test('a dilated window that holds only padding gives minus infinity, and no gradient', () => {
  const x = tensor([[[7]]], { requiresGrad: true });
  const result = maxPool2d(x, 2, { padding: 1, dilation: 2 });
  result.sum().backward();
  expect([result.item(), x.grad.item()]).toEqual([-Infinity, 0]);
});

test('an average over a long window does not drift', () => {
  const x = full([1, 1e6], 0.1, { requiresGrad: true });
  const result = avgPool1d(x, 500_000);
  result.sum().backward();
  expect(result.dtype).toBe('float32');
  expectClose([...result.data, x.grad.get(0, 7)], [0.1, 0.1, 2e-6], { rtol: 1e-7, atol: 0 });
});

test('interpolation of known values', () => {
  const x = tensor([[[0, 4]]], { dtype: 'uint8' });
  const resized = (options) => [...interpolate(x, options).data];
  expect(resized({ size: 5 })).toEqual([0, 0, 0, 4, 4]);
  expect(resized({ scaleFactor: 2, mode: 'linear' })).toEqual([0, 1, 3, 4]);
  expect(resized({ size: 5, mode: 'linear', alignCorners: true })).toEqual([0, 1, 2, 3, 4]);
  expect([...interpolate(tensor([[[Infinity, -0]]]), { size: 4 }).data]).toEqual([Infinity, Infinity, -0, -0]);
});

test('resizing to the same size gives a copy', () => {
  const x = tensor([[[1, 2]]]);
  interpolate(x, { size: 2 }).fill(0);
  expect([...x.data]).toEqual([1, 2]);
});

test('errors name the layer and the sizes', () => {
  const x = zeros([1, 2, 4, 5]);
  expectError(() => maxPool2d(x, 5), 'SHAPE', /^maxPool2d: a window of 5 .*\[1, 2, 4, 5\]/);
  expectError(() => maxPool2d(x, 2, { padding: 2 }), 'ARGUMENT', /padding.*2/);
  expectError(() => maxPool2d(x, 2, { stride: 0 }), 'ARGUMENT', /stride.*got 0/);
  expectError(() => maxPool2d(x, 2 ** 40), 'ARGUMENT', /kernel/);
  expectError(() => maxPool2d(x, [1, 2, 3]), 'ARGUMENT', /kernel.*\[1, 2, 3\]/);
  expectError(() => maxPool2d(zeros([4, 5]), 2), 'SHAPE', /height, width.*\[4, 5\]/);
  expectError(() => maxPool1d(x, 2), 'SHAPE', /^maxPool1d: .*\[1, 2, 4, 5\]/);
  expectError(() => avgPool1d(zeros([2, 0]), 1), 'SHAPE', /^avgPool1d: .*\[2, 0\]/);
  expectError(() => avgPool2d(x, 2, { dilation: 2 }), 'ARGUMENT', /unknown option/);
  expectError(() => adaptiveAvgPool2d(x, 0), 'ARGUMENT', /^adaptiveAvgPool2d: size/);
  expectError(() => interpolate(x, {}), 'ARGUMENT', /^interpolate: .*size or scaleFactor/);
  expectError(() => interpolate(x, { size: 2, scaleFactor: 2 }), 'ARGUMENT', /size or scaleFactor/);
  expectError(() => interpolate(x, { scaleFactor: 0.1 }), 'ARGUMENT', /0\.1 .* 4/);
  expectError(() => interpolate(x, { scaleFactor: NaN }), 'ARGUMENT', /scaleFactor/);
  expectError(() => interpolate(x, { size: 2, mode: 'lanczos' }), 'ARGUMENT', /bicubic.*lanczos/);
  expectError(() => interpolate(x, { size: 2, mode: 'linear' }), 'SHAPE', /linear.*\[1, 2, 4, 5\]/);
  expectError(() => interpolate(x, { size: 2, antialias: true }), 'ARGUMENT', /antialias/);
  expectError(() => interpolate(x, { size: 2, alignCorners: true }), 'ARGUMENT', /alignCorners/);
  expectError(() => interpolate(x, { size: 1e7 }), 'SHAPE', /10000000/);
});
