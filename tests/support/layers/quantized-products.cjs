const { tensor } = require('flattensor');
const { linear } = require('flattensor/nn');

const { expectClose, seededValues } = require('../checks/expect.cjs');

/** The length of the difference, over that of what was expected. */
function relativeError(actual, expected) {
  const lengthOf = (x) => Math.sqrt(x.mul(x).sum().item());
  return lengthOf(actual.sub(expected)) / lengthOf(expected);
}

/** Whole numbers that a layer's quantiser keeps: each 16 start with a pair that fixes their scale. */
function exactInputs(rows, depth) {
  return seededValues(rows * depth, 7).map((value, index) => {
    const k = index % depth;
    const scale = 2 ** ((Math.floor(k / 32) + Math.floor(index / depth)) % 3);
    return scale * (k % 16 === 0 ? 126 * Math.sign(value) : k % 16 === 1 ? 0 : Math.round(63 * value));
  });
}

/** `linear` must match a loop over the unpacked weight, to float32's rounding. */
function expectExactProduct(packed, rows) {
  const [outputs, depth] = packed.shape;
  const [x, weight] = [exactInputs(rows, depth), packed.unpack().toTypedArray()];
  const [bias, residual] = [seededValues(outputs, 3), seededValues(rows * outputs, 4)];
  let largest = 0;
  const expected = Array.from(residual, (start, index) => {
    const [row, output] = [Math.floor(index / outputs), index % outputs];
    let [sum, size] = [start + bias[output], 1];
    for (let k = 0; k < depth; k++) {
      const product = x[row * depth + k] * weight[output * depth + k];
      sum += product;
      size += Math.abs(product);
    }
    largest = Math.max(largest, size);
    return sum;
  });
  const options = { residual: tensor(residual, { shape: [rows, outputs] }) };
  const actual = linear(tensor(x, { shape: [rows, depth] }), packed, tensor(bias), options);
  expectClose(actual.data, expected, { rtol: 0, atol: 5e-7 * largest });
}

module.exports = { expectExactProduct, relativeError };
