// The files that pages/job.js reads, and the result that it must give.
const { init, tensor } = require('flattensor');

const { saved } = require('../files/files.cjs');
const { npyFile } = require('../files/foreign-files.cjs');

// Large enough to be divided among threads. Small integers make every order of summing exact.
const [ROWS, INPUTS, OUTPUTS] = [96, 512, 160];
const integers = (length, period) => Float32Array.from({ length }, (_, at) => (((at * at) % period) % 7) - 3);
const [input, weight, bias] = [integers(ROWS * INPUTS, 1009), integers(OUTPUTS * INPUTS, 997), integers(OUTPUTS, 101)];

const EXPECTED = Array.from({ length: ROWS * OUTPUTS }, (_, at) => {
  const [row, output] = [Math.floor(at / OUTPUTS), at % OUTPUTS];
  let sum = bias[output];
  for (let index = 0; index < INPUTS; index++) sum += input[row * INPUTS + index] * weight[output * INPUTS + index];
  return Math.max(sum, 0);
});

async function jobFiles() {
  await init();
  return {
    'model.ften': await saved(() => ({ weight: tensor(weight, { shape: [OUTPUTS, INPUTS] }), bias: tensor(bias) })),
    'input.npy': npyFile('<f4', `(${ROWS}, ${INPUTS})`, input),
  };
}

/** `info` is what `init` must have reported; without `simd`, either binary will do. */
function expectJobDone(result, info) {
  expect(result).toEqual({
    info: { simd: expect.any(String), maxMemory: expect.any(Number), ...info },
    values: expect.any(Array),
  });
  expect(result.values.length).toBe(EXPECTED.length);
  expect(result.values.findIndex((value, at) => value !== EXPECTED[at])).toBe(-1);
}

module.exports = { expectJobDone, jobFiles };
