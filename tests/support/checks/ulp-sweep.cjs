// Measures the error of float32 functions against the engine's float64 ones, over the whole range of float32.
// As a program it prints the bounds of docs/numerics.md: node tests/support/checks/ulp-sweep.cjs STRIDE [relaxed]
const { empty, init, tidy } = require('flattensor');

// Looking a global up is slow inside Jest.
const { abs, exp, fround, max, min, sign, sqrt, PI } = Math;

/** By a series whose terms all have one sign, so that nothing cancels. */
function erf(x) {
  if (abs(x) > 6) return sign(x);
  let sum = x;
  for (let n = 1, term = x; abs(term) > 1e-17 * abs(sum); n++) sum += term *= (2 * x * x) / (2 * n + 1);
  return (2 / sqrt(PI)) * exp(-x * x) * sum;
}

const FROM_MATH = 'exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh';
const REFERENCES = {
  ...Object.fromEntries(FROM_MATH.split(' ').map((name) => [name, Math[name]])),
  erf,
  sigmoid: (x) => 1 / (1 + exp(-x)),
  rsqrt: (x) => 1 / sqrt(x),
};

// The spacing of floats, by their exponent field. Infinity counts as one step past the greatest float.
const SPACINGS = Float64Array.from({ length: 256 }, (_, field) => 2 ** (min(max(field, 1), 254) - 150));
const scratch = new Float32Array(1);
const scratchBits = new Uint32Array(scratch.buffer);
const clamp = (value) => max(-(2 ** 128), min(2 ** 128, value));

function errorInUlps(got, exact) {
  if (got !== got || exact !== exact) return got !== got && exact !== exact ? 0 : 2 ** 32;
  scratch[0] = exact;
  // Where rounding went up to a power of two, the exact value has the finer spacing below it.
  const bits = (scratchBits[0] & 0x7fffffff) - (abs(fround(exact)) > abs(exact) ? 1 : 0);
  return abs(clamp(got) - clamp(exact)) / SPACINGS[bits >>> 23];
}

/** The greatest error over every `stride`-th bit pattern, and the input that gives it. */
function worstError(name, stride) {
  const [reference, batch] = [REFERENCES[name], 2 ** 16];
  const worst = { ulps: 0, at: 0 };
  for (let first = 0; first < 2 ** 32; first += batch * stride) {
    tidy(() => {
      const x = empty([batch]);
      const inputs = x.data;
      const bits = new Uint32Array(inputs.buffer, inputs.byteOffset, batch);
      for (let index = 0; index < batch; index++) bits[index] = first + index * stride;
      const results = x[name]().data;
      for (let index = 0; index < batch; index++) {
        const ulps = errorInUlps(results[index], reference(inputs[index]));
        if (ulps > worst.ulps) [worst.ulps, worst.at] = [ulps, inputs[index]];
      }
    });
  }
  return worst;
}

const FUNCTIONS = Object.keys(REFERENCES);

module.exports = { errorInUlps, FUNCTIONS, worstError };

if (require.main === module) {
  const [stride = '1', simd = 'baseline'] = process.argv.slice(2);
  init({ simd }).then(() => {
    for (const name of FUNCTIONS) console.log(name, worstError(name, Number(stride)));
  });
}
