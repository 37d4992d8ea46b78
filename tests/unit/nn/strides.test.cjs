// Windows that skip inputs, and inputs too large to be padded at once.
const { grad, tidy } = require('flattensor');
const nn = require('flattensor/nn');

const { expectClose } = require('../../support/checks/expect.cjs');
const { sizeOf } = require('../../support/checks/naive.cjs');
const { seededTensor, times, total } = require('../../support/layers/layer-inputs.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

/** For each output, each tap's place in a channel, or -1 in the padding. */
function windowsOf(sizes, kernel, { stride, padding = 0, dilation = 1 }) {
  return sizes.reduce(
    (windows, size) => {
      const outputs = Math.floor((size + 2 * padding - (kernel - 1) * dilation - 1) / stride) + 1;
      const along = times(outputs, (output) => times(kernel, (tap) => output * stride + tap * dilation - padding));
      const extend = (outer, at) => (outer < 0 || at < 0 || at >= size ? -1 : outer * size + at);
      return windows.flatMap((window) =>
        along.map((taps) => window.flatMap((outer) => taps.map((at) => extend(outer, at)))),
      );
    },
    [[0]],
  );
}

const FORMS = {
  float32: (x) => x,
  float16: (x) => x.astype('float16'),
  'a view': (x) => x.T.contiguous().T,
};

const WINDOWS = [
  [1, { stride: 2 }],
  [1, { stride: 5 }],
  [3, { stride: 12, padding: 1 }],
  [3, { stride: 7, padding: 1 }],
  [2, { stride: 9, padding: 1, dilation: 3 }],
  [2, { stride: 8, dilation: 8 }],
  [2, { stride: 40 }],
];

describe.each([[[37]], [[25, 13]], [[13, 10, 25]]])('over %j', (sizes) => {
  const axes = sizes.length;
  describe.each(WINDOWS)('a kernel of %i with %j', (kernel, options) => {
    const windows = windowsOf(sizes, kernel, options);
    // Eighths, so that float16 holds each value.
    const eighths = (shape, seed) => seededTensor(shape, seed).mul(8).round().div(8).add(0);

    test.each(Object.keys(FORMS))('convolves %s as a naive loop does, with its gradient', (form) => {
      tidy(() => {
        const [x, weight] = [eighths([3, ...sizes], 1), eighths([4, 3, ...sizes.map(() => kernel)], 2)];
        const [channels, filters] = [x.reshape([3, -1]).toArray(), weight.reshape([4, 3, -1]).toArray()];
        const convolve = (input) => nn[`conv${axes}d`](FORMS[form](input), weight, null, options);
        const dot = (taps, c, places) => total(taps.map((w, tap) => w * (channels[c][places[tap]] ?? 0)));
        expectClose(
          convolve(x).data,
          filters.flatMap((filter) => windows.map((places) => total(filter.map((taps, c) => dot(taps, c, places))))),
        );
        const slopes = channels.map((channel) => channel.map(() => 0));
        for (const filter of filters) {
          for (const places of windows) {
            filter.forEach((taps, c) => taps.forEach((w, tap) => places[tap] >= 0 && (slopes[c][places[tap]] += w)));
          }
        }
        expectClose(grad((input) => convolve(input).sum())(x).toTypedArray(), slopes.flat());

        const own = weight.slice(':3', ':1');
        expectClose(
          nn[`conv${axes}d`](FORMS[form](x), own, null, { ...options, groups: 3 }).data,
          channels.flatMap((_, c) => windows.map((places) => dot(filters[c][0], c, places))),
        );
      });
    });

    test.each(Object.keys(FORMS))('pools %s as a naive loop does', (form) => {
      tidy(() => {
        const x = FORMS[form](eighths([1, ...sizes], 3));
        const floats = (y) => y.astype('float32').toTypedArray();
        const values = floats(x);
        const seen = windows.map((places) => places.filter((at) => at >= 0).map((at) => values[at]));
        const maxima = seen.map((window) => Math.max(...window));
        expectClose(floats(nn[`maxPool${axes}d`](x, kernel, options)), maxima);
        expectClose(
          floats(x.take(nn[`maxPool${axes}d`](x, kernel, { ...options, returnIndices: true }).indices)),
          maxima,
        );
        if (options.dilation) return;
        for (const countIncludePad of [true, false]) {
          const means = seen.map((window) => total(window) / (countIncludePad ? kernel ** axes : window.length));
          expectClose(floats(nn[`avgPool${axes}d`](x, kernel, { ...options, countIncludePad })), means, { rtol: 1e-3 });
        }
      });
    });
  });
});

test.each([
  [[2, 64, 131, 130], { stride: 2, padding: 1 }],
  [[1, 64, 150, 120], { stride: 1, padding: 2, dilation: 2 }],
  [[1, 64, 40_001], { stride: 2, padding: 1 }],
  [[23, 64, 40, 40], { stride: 2, padding: 1 }],
])('a convolution of %j with %j is right across the parts that it is padded in', (shape, options) => {
  tidy(() => {
    const [images, channels, ...sizes] = shape;
    const windows = windowsOf(sizes, 3, options);
    const [x, weight] = [seededTensor(shape), seededTensor([6, channels / 2, ...sizes.map(() => 3)], 2)];
    const [bias, residual] = [seededTensor([6], 3), seededTensor([images, 6, windows.length], 4)];
    const [inputs, weights, expected] = [
      x.toTypedArray(),
      weight.toTypedArray(),
      Float64Array.from(residual.toTypedArray()),
    ];
    const [area, biases] = [sizeOf(sizes), bias.toArray()];
    for (let at = 0; at < expected.length; at++) {
      const [places, plane] = [windows[at % windows.length], Math.floor(at / windows.length)];
      let next = ((plane % 6) * weights.length) / 6;
      expected[at] += biases[plane % 6];
      for (let c = 0, start = Math.floor(plane / 3) * 32 * area; c < 32; c++, start += area) {
        for (const place of places) expected[at] += weights[next++] * (place < 0 ? 0 : inputs[start + place]);
      }
    }
    const convolve = (more) => nn[`conv${sizes.length}d`](x, weight, bias, { ...options, groups: 2, ...more });
    expectClose(convolve({ residual: residual.reshape(convolve().shape) }).data, expected, { atol: 1e-4 });
  });
});

test('a layer with a stride does not copy its whole input', () => {
  const growths = inFreshProcess(async ({ memory, ones, tidy }, start) => {
    await start();
    const { avgPool2d, conv1d, conv2d, conv3d, maxPool2d, maxPool3d } = require('flattensor/nn');
    const [x, half] = ['float32', 'float16'].map((dtype) => ones([1, 16, 1024, 1024], { dtype }));
    const calls = {
      '3x3': () => conv2d(x, ones([3, 16, 3, 3]), null, { stride: 2, padding: 1 }),
      batch: () => conv2d(x.reshape([256, 16, 64, 64]), ones([3, 16, 3, 3]), null, { stride: 2, padding: 1 }),
      conv1d: () => conv1d(x.reshape([1, 16, -1]), ones([3, 16, 4]), null, { stride: 4 }),
      float16: () => conv2d(half, ones([3, 16, 1, 1]), null, { stride: 8 }),
      depthwise: () =>
        conv2d(x.reshape([1024, 128, 128]).flip(), ones([1024, 1, 1, 1]), null, { stride: 8, groups: 1024 }),
      conv3d: () => conv3d(x.reshape([1, 256, 256, 256]), ones([3, 1, 1, 1, 1]), null, { stride: 8 }),
      maxPool2d: () => maxPool2d(half, 1, { stride: 8 }),
      avgPool2d: () => avgPool2d(x.flip(), 2, { stride: 16 }),
      maxPool3d: () => maxPool3d(x.reshape([1, 256, 256, 256]).flip(), 1, { stride: 8 }),
    };
    const before = memory().heapBytes;
    return Object.entries(calls).map(([name, call]) => {
      tidy(() => void call());
      return [name, memory().heapBytes - before];
    });
  });
  // A float32 copy would take 64 MiB.
  expect(growths.filter(([, bytes]) => bytes > 24 << 20)).toEqual([]);
});
