// Convolution and pooling over three axes, and with uneven padding.
const { tensor, tidy, zeros } = require('flattensor');
const nn = require('flattensor/nn');

const { expectClose, expectError } = require('../../support/checks/expect.cjs');
const { seededTensor, times, total } = require('../../support/layers/layer-inputs.cjs');

const SIZES = [4, 5, 11];
const KERNEL = [3, 2, 3];
// prettier-ignore
const WINDOW = { stride: [1, 2, 2], padding: [[4, 0], [0, 1], [1, 5]] };
const OUTPUTS = [6, 3, 8];

const indicesOf = ([a, b, c]) => times(a * b * c, (at) => [Math.floor(at / b / c), Math.floor(at / c) % b, at % c]);

/** For each output, each tap's place in the input, or -1. */
const PLACES = indicesOf(OUTPUTS).map((output) =>
  indicesOf(KERNEL).map((tap) => {
    const index = output.map((at, axis) => at * WINDOW.stride[axis] + tap[axis] - WINDOW.padding[axis][0]);
    const isInside = index.every((at, axis) => at >= 0 && at < SIZES[axis]);
    return isInside ? (index[0] * SIZES[1] + index[1]) * SIZES[2] + index[2] : -1;
  }),
);

test('conv3d matches a naive sum, plain or packed, and convTranspose3d is its transpose', () => {
  tidy(() => {
    const [x, weight] = [seededTensor([2, ...SIZES]), seededTensor([3, 2, ...KERNEL], 2)];
    const channels = x.reshape([2, -1]).toArray();
    const dot = (filter, places) =>
      total(filter.flatMap((taps, c) => taps.map((w, t) => w * (channels[c][places[t]] ?? 0))));
    const filters = weight.reshape([3, 2, -1]).toArray();
    const expected = filters.flatMap((filter) => PLACES.map((places) => dot(filter, places)));
    const other = seededTensor([3, ...OUTPUTS], 3);
    for (const each of [weight, nn.pack(weight)]) {
      expect(each.shape).toEqual([3, 2, ...KERNEL]);
      const result = nn.conv3d(x, each, null, WINDOW);
      expectClose(result.toTypedArray(), expected, { atol: 1e-5 });
      const back = nn.convTranspose3d(other, each, null, WINDOW);
      expectClose([back.mul(x).sum().item()], [result.mul(other).sum().item()], { atol: 1e-4 });
    }
  });
});

test('pooling matches a naive loop, even where a window holds only padding', () => {
  tidy(() => {
    const x = seededTensor([1, ...SIZES]);
    const values = x.toTypedArray();
    const windows = PLACES.map((places) => places.filter((at) => at >= 0).map((at) => values[at]));
    const maxima = windows.map((window) => Math.max(...window));
    const found = nn.maxPool3d(x, KERNEL, { ...WINDOW, returnIndices: true });
    expect([...found.values.toTypedArray()]).toEqual(maxima);
    const picked = x.take(found.indices).maskedSelect(found.values.isfinite());
    expect(picked.toArray()).toEqual(maxima.filter(Number.isFinite));
    for (const countIncludePad of [false, true]) {
      const means = windows.map((window) => total(window) / (countIncludePad ? 18 : window.length || 1));
      expectClose(nn.avgPool3d(x, KERNEL, { ...WINDOW, countIncludePad }).toTypedArray(), means);
    }
    const infinite = nn.avgPool1d(tensor([[Infinity]]), 1, { padding: [[1, 1]] });
    expect(infinite.toArray()).toEqual([[0, Infinity, 0]]);
  });
});

test('bad arguments are named', () => {
  tidy(() => {
    const [x, weight] = [zeros([1, 2, 4, 4, 4]), zeros([3, 2, 3, 3, 3])];
    expectError(() => nn.conv3d(zeros([2, 4, 4]), weight), 'SHAPE', /^conv3d: .*depth, height, width/);
    expectError(() => nn.conv2d(zeros([1, 6, 4, 4]), nn.pack(weight)), 'SHAPE', /4 axes, got shape \[3, 2, 3, 3, 3\]/);
    expectError(() => nn.conv3d(x, weight, null, { padding: [[1, 2], 3] }), 'ARGUMENT', /\[before, after\]/);
    expectError(() => nn.conv3d(x, weight, null, { padding: [[1, -1]] }), 'ARGUMENT', /padding.*-1/);
    expectError(() => nn.convTranspose3d(x, weight), 'SHAPE', /^convTranspose3d: .*3 input channels/);
    expectError(() => nn.maxPool3d(x, 5), 'SHAPE', /^maxPool3d: a window of 5/);
    expectError(() => nn.maxPool3d(x, 1, { padding: [[0, 2 ** 30]] }), 'SHAPE', /1073741828/);
    expectError(() => nn.avgPool3d(x, 2, { divisorOverride: 0 }), 'ARGUMENT', /divisorOverride/);
  });
});
