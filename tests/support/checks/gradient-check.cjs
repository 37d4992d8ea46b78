// Checks `backward` against central differences in float64.
const { noGrad, Tensor, tensor, tidy } = require('flattensor');
const { expectClose, seededValues } = require('./expect.cjs');
const { sizeOf } = require('./naive.cjs');

const STEP = 1e-6;
/** A larger leaf is probed at this many of its elements, and along one direction that moves them all. */
const PROBES = 12;

/** Ways to make an input of some shape from a leaf: the leaf's shape, and the view of it. */
const ARRANGEMENTS = {
  contiguous: { leafShape: (shape) => shape, view: (leaf) => leaf },
  strided: {
    leafShape: (shape) => shape.map((size) => 2 * size).reverse(),
    view: (leaf) => leaf.T.slice(...leaf.shape.map(() => '::-2')),
  },
  broadcast: {
    leafShape: (shape) => shape.map((size, axis) => (axis === 0 ? Math.min(size, 1) : size)),
    view: (leaf, shape) => leaf.broadcastTo(shape),
  },
};

function seededTensor(shape, seed, [low, high] = [-1, 1], options = {}) {
  const values = Float64Array.from(
    seededValues(sizeOf(shape), seed),
    (value) => low + ((value + 1) / 2) * (high - low),
  );
  return tensor(values, { shape, ...options });
}

/** Weighs every float that `outputs` holds differently, so that no error in a gradient can cancel out. */
function weightedSum(outputs) {
  const floats = (outputs instanceof Tensor ? [outputs] : Object.values(outputs))
    .flatMap((each) => (/complex/.test(each.dtype) ? [each.real(), each.imag()] : [each]))
    .filter((each) => /float/.test(each.dtype));
  return floats.map((each, index) => each.mul(seededTensor(each.shape, 90 + index)).sum()).reduce((a, b) => a.add(b));
}

function slopeAlong(leaf, direction, evaluate) {
  const start = leaf.toTypedArray();
  const [ahead, behind] = [STEP, -STEP].map((step) => {
    leaf.data.set(start.map((value, index) => value + step * direction[index]));
    return noGrad(() => tidy(() => weightedSum(evaluate()).item()));
  });
  leaf.data.set(start);
  return { slope: (ahead - behind) / (2 * STEP), noise: (1e-14 * Math.max(Math.abs(ahead), 10)) / STEP };
}

/** `evaluate` gives a tensor, or several, from the leaves, which are contiguous float64 or complex128. */
function expectRightGradients(leaves, evaluate) {
  weightedSum(evaluate()).backward();
  for (const leaf of leaves) {
    expect([leaf.grad.shape, leaf.grad.dtype]).toEqual([leaf.shape, leaf.dtype]);
    const gradient = leaf.grad.data;
    const count = Math.min(PROBES, gradient.length);
    const directions = Array.from({ length: count }, (_, probe) =>
      gradient.map((__, index) => Number(index === Math.floor((probe * gradient.length) / count))),
    );
    for (const direction of [...directions, seededValues(gradient.length, 77)]) {
      const { slope, noise } = slopeAlong(leaf, direction, evaluate);
      const predicted = gradient.reduce((sum, value, index) => sum + value * direction[index], 0);
      expectClose([predicted], [slope], { rtol: 1e-6, atol: noise });
    }
  }
}

module.exports = { ARRANGEMENTS, expectRightGradients, seededTensor, weightedSum };
