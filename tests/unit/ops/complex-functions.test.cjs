// Branch cuts, infinities and the ends of the range, against the C library in extended precision.
const { tensor } = require('flattensor');

const { askNumpy } = require('../../support/numpy/questions.cjs');
const { ulp } = require('../../support/numpy/values.cjs');

const SIZES = [0, 5e-324, 1e-200, 1e-20, 0.5, 1, 1 + 2 ** -40, 2, 30, 709.9, 1e20, 1e200, 1.7e308, Infinity];
const PARTS = [...SIZES, ...SIZES.map((size) => -size), NaN];
const GRID = PARTS.flatMap((re) => PARTS.map((im) => ({ re, im })));

const isFinite = ({ re, im }) => Number.isFinite(re) && Number.isFinite(im);
const FINITE = GRID.filter(isFinite);

const FUNCTIONS = [
  ...'sqrt exp log log2 log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh'
    .split(' ')
    .map((name) => [name, `np.${name}(extended(a))`, GRID]),
  ['sign', 'np.sign(extended(a))', FINITE],
  ['reciprocal', '1 / extended(a)', FINITE.filter(({ re, im }) => re !== 0 || im !== 0)],
  // NumPy's own cancel near zero, even in extended precision.
  ['expm1', 'np.where(abs(a) < 1e-9, a + a * a / 2, np.exp(extended(a)) - 1)', FINITE],
  ['log1p', 'np.where(abs(a) < 1e-9, a - a * a / 2, np.log1p(extended(a)))', FINITE],
];

let answers;
beforeAll(() => {
  answers = askNumpy(
    FUNCTIONS.map(([name, numpy, values]) => ({
      row: { name, numpy, kinds: 'c' },
      inputs: [{ dtype: 'complex128', shape: [values.length], values, isValue: true }],
    })),
  );
}, 600_000);

test.each(FUNCTIONS.map(([name, , values], index) => [name, values, index]))('%s', (name, values, index) => {
  const got = tensor(values, { dtype: 'complex128' })[name]().data;
  const wanted = answers[index].results[0].values;
  const faults = values.flatMap((z, at) => {
    const [parts, exact] = [got, wanted].map((all) => [...all.subarray(2 * at, 2 * at + 2)]);
    const size = Math.max(...exact.filter(Number.isFinite).map(Math.abs));
    const agrees = (part, which) => {
      if (Object.is(part, exact[which])) return true;
      // C leaves many signs open where there is no limit to follow.
      const isOpen = Number.isNaN(z.re + z.im) || (!isFinite(z) && /^(exp|sin|cos|tan)/.test(name));
      if (Math.abs(part) === Math.abs(exact[which]) && isOpen) return true;
      if (part === 0 && exact[which] === 0) return !/^(sqrt|log\d*$|a)/.test(name);
      return Math.abs(part - exact[which]) <= 6 * ulp(size, 'float64');
    };
    const show = (pair) => pair.map((part) => (Object.is(part, -0) ? '-0' : part)).join(', ');
    return parts.every(agrees) ? [] : `(${show([z.re, z.im])}) gives (${show(parts)}), not (${show(exact)})`;
  });
  expect(faults.slice(0, 8)).toEqual([]);
});
