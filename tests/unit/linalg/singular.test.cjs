// Singular matrices whose elimination leaves a rounding error, and no zero, for a pivot.
const { arange, complex, finfo, grad, tensor, tidy } = require('flattensor');
const { cond, det, inv, matrixRank, solve } = require('flattensor/linalg');

const { expectClose, expectError, seededValues } = require('../../support/checks/expect.cjs');

const DTYPES = ['float32', 'float64', 'complex64', 'complex128'];
// One size for each of the three ways to eliminate.
const SIZES = [5, 40, 150];

const counting = (dtype) => arange(1, 10, { dtype }).reshape([3, 3]);

function wholeNumbers(size, dtype, seed) {
  const part = (offset) =>
    tensor(seededValues(size * size, seed + offset), { shape: [size, size] })
      .mul(9)
      .round();
  return (dtype.startsWith('complex') ? complex(part(0), part(100)) : part(0)).astype(dtype);
}

function isRefused(a) {
  try {
    solve(a, a.slice(0));
    return false;
  } catch (error) {
    expect([error.code, error.message]).toEqual(['LINALG', expect.stringContaining('singular')]);
    return true;
  }
}

test.each(DTYPES)('the matrix of 1 to 9 in %s has no inverse, but has a determinant with a gradient', (dtype) => {
  const a = counting(dtype);
  expectError(() => inv(a), 'LINALG', /^inv: the matrix is singular/);
  expectError(() => solve(a, [1, 2, 4]), 'LINALG', /^solve: the matrix is singular/);
  expect(cond(a, { ord: 1 }).item()).toBeGreaterThan(1e7);
  const cofactors = grad((x) => det(x).real())(a).real();
  expectClose(cofactors.toTypedArray(), [-3, 6, -3, 6, -12, 6, -3, 6, -3]);
});

describe.each(DTYPES)('in %s', (dtype) => {
  test.each(SIZES)('most matrices of %i rows, one of them the sum of two others, are refused', (size) => {
    const refused = Array.from({ length: 20 }, (_, seed) =>
      tidy(() => {
        const a = wholeNumbers(size, dtype, seed + 1);
        return isRefused(a.set(-1, a.slice(0).add(a.slice(1))));
      }),
    );
    expect(refused.filter(Boolean).length).toBeGreaterThanOrEqual(15);
  });

  test.each(SIZES)('a sound matrix of %i rows is taken, however its rows and columns are scaled', (size) => {
    const reach = dtype.endsWith('32') || dtype === 'complex64' ? 24 : 200;
    const scales = (seed) => tensor(Float64Array.from(seededValues(size, seed), (value) => 2 ** (reach * value)));
    for (let seed = 1; seed <= 5; seed++) {
      const scaled = (a) => a.mul(scales(seed)).mul(scales(seed + 50).expandDims(1));
      expect(tidy(() => isRefused(scaled(wholeNumbers(size, dtype, seed)).astype(dtype)))).toBe(false);
    }
  });
});

test("Hilbert's matrix of 12 rows, with a condition number of 2e16, is still solved", () => {
  const places = arange(12, { dtype: 'float64' });
  const a = places.add(places.expandDims(1)).add(1).reciprocal();
  const b = a.sum(1);
  expectClose(a.matmul(solve(a, b)).data, b.data, { rtol: 1e-14, atol: 0 });
});

test.each(['float32', 'float64'])(
  'a matrix in %s keeps its rank when its largest singular value overflows',
  (dtype) => {
    const rankOf = (rows) => matrixRank(tensor(rows, { dtype }).mul(finfo(dtype).max)).item();
    // prettier-ignore
    expect([rankOf([[1, 1], [1, -0.5]]), rankOf([[1, 1], [1, 1]])]).toEqual([2, 1]);
  },
);
