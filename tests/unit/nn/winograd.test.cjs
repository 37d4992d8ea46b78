// Winograd's method mixes the pixels of a tile, so a packed 3x3 weight must leave it where their range is too wide.
const { ones, tidy, zeros } = require('flattensor');
const { conv2d, pack } = require('flattensor/nn');

const { expectClose } = require('../../support/checks/expect.cjs');
const { seededTensor: random } = require('../../support/layers/layer-inputs.cjs');
const { eachConvolutionTerm } = require('../../support/layers/naive-layers.cjs');

const OPTIONS = { padding: 1 };

/** Each output must be near a naive loop's, measured by the terms of its own window. */
function expectRightInEachWindow(x, weight) {
  const result = conv2d(x, pack(weight), null, OPTIONS).toTypedArray();
  const [inputs, weights] = [x.toTypedArray(), weight.toTypedArray()];
  const [sums, sizes] = [new Float64Array(result.length), new Float64Array(result.length)];
  eachConvolutionTerm(x.shape, weight.shape, OPTIONS, (i, w, o) => {
    sums[o] += inputs[i] * weights[w];
    sizes[o] += Math.abs(inputs[i] * weights[w]);
  });
  const wrong = sums.findIndex(
    (sum, o) => !(Object.is(Math.fround(sum), result[o]) || Math.abs(sum - result[o]) <= 1e-4 * sizes[o]),
  );
  expect([wrong, result[wrong]]).toEqual([-1, sums[wrong]]);
}

test.each([1e4, 1e10, -3.4e38, Infinity, NaN])('one pixel of %p reaches only the windows that see it', (value) => {
  for (const place of [
    [0, 0, 0, 0],
    [1, 63, 5, 6],
    [1, 17, 12, 10],
  ]) {
    tidy(() => expectRightInEachWindow(ones([2, 64, 13, 11]).set(place, value), ones([16, 64, 3, 3])));
  }
});

test('a faint region beside an ordinary one keeps its precision', () => {
  tidy(() => {
    const x = random([1, 16, 12, 12], 1);
    const faint = x.slice('...', '5:');
    faint.mul(1e-9, { out: faint });
    expectRightInEachWindow(x, random([16, 16, 3, 3], 2));
  });
});

test.each([0, 1e-9])('a large channel whose weights are %p does not hide such a pixel', (small) => {
  tidy(() => {
    const [x, weight] = [ones([1, 16, 12, 12]), ones([16, 16, 3, 3])];
    x.set([0, 1], 1e9).set([0, 0, 5, 5], 1e10);
    weight.slice(':', 1).fill(small);
    expectRightInEachWindow(x, weight);
  });
});

test('a huge tap of the weight does not reach the windows where it meets padding', () => {
  tidy(() => expectRightInEachWindow(ones([1, 16, 12, 12]), ones([16, 16, 3, 3]).set([3, 2, 0, 0], 1e10)));
});

test("an image's result does not depend on the others in its batch", () => {
  tidy(() => {
    const [x, weight] = [random([2, 16, 12, 12], 1), pack(random([16, 16, 3, 3], 2))];
    const before = conv2d(x, weight, null, OPTIONS).slice(0).toArray();
    expect(
      conv2d(x.set([1, 0, 4, 4], NaN), weight, null, OPTIONS)
        .slice(0)
        .toArray(),
    ).toEqual(before);
  });
});

test('ordinary data, with empty regions too, still takes the fast method, which rounds in its own way', () => {
  tidy(() => {
    const x = zeros([1, 16, 16, 16]);
    x.slice('...', '6:').copyFrom(random([16, 16, 10], 1).relu());
    const weight = random([16, 16, 3, 3], 2);
    const [packed, plain] = [pack(weight), weight].map((each) => conv2d(x, each, null, OPTIONS).toTypedArray());
    expectClose(packed, plain, { atol: 5e-5 });
    expect(packed).not.toEqual(plain);
  });
});
