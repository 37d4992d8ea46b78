const { memory, TensorError, tidy } = require('flattensor');

const usage = () => ({ tensors: memory().tensors, bytes: memory().bytes });

/** `fn` must throw a TensorError with this code, and leak nothing. */
function expectError(fn, code, message) {
  const before = usage();
  let thrown;
  try {
    tidy(() => void fn());
  } catch (error) {
    thrown = error;
  }
  expect(thrown).toBeInstanceOf(TensorError);
  expect({ code: thrown.code, message: thrown.message }).toEqual({
    code,
    message: expect.stringMatching(message ?? ''),
  });
  expect(usage()).toEqual(before);
}

/** Compares flat lists of numbers, and reports the first that is off by more than `atol + rtol * |expected|`. */
function expectClose(actual, expected, { rtol = 1e-5, atol = 1e-6 } = {}) {
  expect(actual.length).toBe(expected.length);
  for (let index = 0; index < expected.length; index++) {
    const [got, wanted] = [actual[index], expected[index]];
    const isNear = Number.isFinite(wanted) && Math.abs(got - wanted) <= atol + rtol * Math.abs(wanted);
    if (!isNear && !Object.is(got, wanted)) expect({ index, value: got }).toEqual({ index, value: wanted });
  }
}

/** Repeatable values between -1 and 1. */
function seededValues(count, seed = 1) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return Float32Array.from({ length: count }, () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return state / 2 ** 31;
  });
}

module.exports = { expectClose, expectError, seededValues, usage };
