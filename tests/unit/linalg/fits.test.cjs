// Hard least-squares problems, on which the error may be at most ten times NumPy's.
const { execFileSync } = require('node:child_process');
const { join } = require('node:path');

const { tensor, tidy } = require('flattensor');
const { lstsq, polyfit } = require('flattensor/linalg');

const { seededValues } = require('../../support/checks/expect.cjs');
const longley = require('../../support/linalg/longley.cjs');
const { pythonIn } = require('../../support/numpy/python.cjs');

const DEGREE = 12;
const POINTS = 60;

function polynomialProblem([low, high], noise) {
  const x = Array.from({ length: POINTS }, (_, index) => low + ((high - low) * index) / (POINTS - 1));
  const [coefficients, errors] = [seededValues(DEGREE + 1, 3), seededValues(POINTS, 4)];
  const powersOf = (at) => Array.from({ length: DEGREE }).reduce((powers) => [powers[0] * at, ...powers], [1]);
  const b = x.map((at, index) => coefficients.reduce((sum, each) => sum * at + each, 0) + noise * errors[index]);
  return { name: `degree ${DEGREE} from ${low} to ${high} with noise ${noise}`, x, a: x.map(powersOf), b };
}

const LONGLEY = { a: longley.predictors, b: longley.response };
// prettier-ignore
const POLYNOMIALS = [[-1, 1], [0, 1], [0, 3], [-5, 5], [0, 10], [1, 2]].flatMap((range) =>
  [0, 0.01].map((noise) => polynomialProblem(range, noise)),
);

const answers = new Map();

beforeAll(() => {
  const problems = [LONGLEY, ...POLYNOMIALS];
  const script = join(__dirname, '../../support/linalg/fits.py');
  const reply = execFileSync(pythonIn('numpy'), ['-B', '-W', 'ignore', script], { input: JSON.stringify(problems) });
  JSON.parse(reply).forEach((answer, index) => answers.set(problems[index], answer));
}, 600_000);

const doubles = (values) => tensor(values, { dtype: 'float64' });
const fit = ({ a, b }, make = doubles) =>
  tidy(() => Object.fromEntries(Object.entries(lstsq(make(a), make(b))).map(([name, x]) => [name, x.toArray()])));

const worstDigit = (found, wanted) => Math.max(...wanted.map((value, index) => Math.abs(found[index] / value - 1)));
const distance = (found, wanted) =>
  Math.hypot(...wanted.map((value, index) => found[index] - value)) / Math.hypot(...wanted);

test("Longley's data gives NIST's certified values", () => {
  const { solution, residuals, rank } = fit(LONGLEY);
  const [ours, numpys] = [solution, answers.get(LONGLEY).solution].map((each) =>
    worstDigit(each, longley.coefficients),
  );
  expect(ours).toBeLessThan(Math.min(10 * numpys, 1e-14));
  expect(rank).toBe(7);
  expect(worstDigit([Math.sqrt(residuals[0] / (16 - 7))], [longley.residualDeviation])).toBeLessThan(1e-10);
});

test("Longley's data in float32 keeps its rank, and loses only what the rounding of the data does", () => {
  const { solution, rank } = fit(LONGLEY, tensor);
  expect(rank).toBe(7);
  expect(worstDigit(solution, longley.coefficients)).toBeLessThan(1e-4);
});

test.each([2 ** -900, 2 ** 900])(
  "Longley's data keeps its digits at a scale of %d, in a complex batch too",
  (scale) => {
    const factors = [
      { re: scale, im: 0 },
      { re: scale, im: -scale },
    ];
    const { solution } = fit({ ...LONGLEY, b: LONGLEY.b.map((each) => [each]) }, (values) =>
      doubles(values).mul(factors.map((factor) => [[factor]])),
    );
    for (const column of solution) {
      expect(
        worstDigit(
          column.map(([{ re }]) => re),
          longley.coefficients,
        ),
      ).toBeLessThan(1e-14);
    }
  },
);

test.each(POLYNOMIALS)('$name', (problem) => {
  const numpy = answers.get(problem);
  const { solution, rank } = fit(problem);
  const coefficients = tidy(() => polyfit(problem.x, problem.b, DEGREE).toArray());
  expect(rank).toBe(numpy.rank);
  expect(distance(solution, numpy.exact)).toBeLessThan(10 * distance(numpy.solution, numpy.exact));
  if (rank === DEGREE + 1) expect(distance(solution, numpy.exact)).toBeLessThan(1e-11);
  expect(distance(coefficients, numpy.exact)).toBeLessThan(10 * distance(numpy.polyfit, numpy.exact));
});
