// LAPACK's kind of test: each residual and each loss of orthogonality, in units of size x norm x epsilon, is small.
const { tidy } = require('flattensor');
const linalg = require('flattensor/linalg');

const { Dense, INEXACT } = require('../../support/linalg/dense.cjs');
const { FAMILIES, member, PATTERNED, randomMatrix, REGULAR } = require('../../support/linalg/families.cjs');

const LIMIT = 30;

const squares = (...sizes) => sizes.map((size) => [size, size]);
const SQUARE = squares(0, 1, 2, 3, 4, 5, 8, 9, 12, 13, 17, 35);
// prettier-ignore
const ANY = [...SQUARE, [0, 3], [3, 0], [1, 6], [6, 1], [3, 2], [2, 3], [11, 9], [9, 11], [50, 7], [7, 50]];
/** These span several of the kernels' blocks, and are tried in fewer families. */
const LARGE_SQUARE = squares(67, 133);
const LARGE_ANY = [...LARGE_SQUARE, [150, 70], [70, 90]];

const members = new Map();

function memberFor(...description) {
  if (!members.has(String(description))) members.set(String(description), member(...description));
  return members.get(String(description));
}

/** Gives `check` a matrix as a tensor, and as it was stored but unscaled. It returns ratios by name. */
function sweep(dtype, { families, shapes, large, patterned = [], form }, check) {
  const faults = [];
  const cases = [
    ...families.flatMap((family) => shapes.map((shape) => [family, shape])),
    ...patterned.flatMap((shape) => PATTERNED.map((family) => [family, shape])),
    ...large.flatMap((shape, index) => [families[0], families.at(-2 - index)].map((family) => [family, shape])),
  ];
  for (const [family, shape] of cases) {
    const { matrix, spectrum, scale } = memberFor(family, shape, dtype, form);
    const unit = Math.max(1, ...shape) * INEXACT[dtype].eps;
    const ratio = (error, size = 1) => (error.norm === 0 ? 0 : error.norm / size / unit);
    const ratios = tidy(() => {
      const a = matrix.scaled(scale).toTensor(dtype);
      const unscaled = (result) => Dense.from(result).scaled(1 / scale);
      return check({ a, A: unscaled(a), family, spectrum, scale, ratio, unscaled });
    });
    for (const [name, value] of Object.entries(ratios)) {
      if (!(value < LIMIT)) faults.push(`${family} [${shape}]: ${name} is ${value}`);
    }
  }
  expect(faults).toEqual([]);
}

const skewOf = (basis) => basis.adjoint.times(basis).minus(Dense.identity(basis.columns));
const diagonalOf = (values) => Dense.of(values.length, values.length, (i, j) => (i === j ? values[i] : 0));
const demand = (isMet) => (isMet ? 0 : Infinity);
const isSorted = (values) => values.every((value, index) => index === 0 || values[index - 1] <= value);
const isUpper = (matrix) => matrix.masked((i, j) => i > j).norm === 0;

describe.each(Object.keys(INEXACT))('%s', (dtype) => {
  const { eps } = INEXACT[dtype];
  const square = { families: FAMILIES, shapes: SQUARE, large: LARGE_SQUARE, patterned: squares(3, 4, 21) };
  const regular = { ...square, families: REGULAR, patterned: [] };
  const any = {
    families: FAMILIES,
    shapes: ANY,
    large: LARGE_ANY,
    patterned: [
      [3, 3],
      [21, 21],
      [30, 8],
    ],
  };

  function solutionRatios(solve, { A, scale, ratio }) {
    const ratios = [1, 7].map((columns) => {
      const b = randomMatrix(A.rows, columns, dtype, 5).scaled(scale).toTensor(dtype);
      const X = Dense.from(solve(b));
      return [`residual of ${columns}`, ratio(A.times(X).minus(Dense.from(b).scaled(1 / scale)), A.norm * X.norm)];
    });
    return Object.fromEntries(ratios);
  }

  test('solve and inv', () =>
    sweep(dtype, regular, (given) => {
      const { a, A, scale, ratio } = given;
      const X = Dense.from(linalg.inv(a)).scaled(scale);
      return {
        ...solutionRatios((b) => linalg.solve(a, b), given),
        inverse: ratio(A.times(X).minus(Dense.identity(A.rows)), A.norm * X.norm),
      };
    }));

  test.each([true, false])('solveTriangular with upper %s, which reads one triangle', (upper) =>
    sweep(dtype, { ...regular, form: 'definite' }, (given) => {
      const A = given.A.masked((i, j) => (upper ? i <= j : i >= j));
      return solutionRatios((b) => linalg.solveTriangular(given.a, b, { upper }), { ...given, A });
    }),
  );

  test('det and slogdet', () =>
    sweep(dtype, { ...regular, families: REGULAR.slice(2) }, ({ a, A, spectrum, scale, ratio }) => {
      const { sign, logabsdet } = linalg.slogdet(a);
      const wanted = spectrum.reduce((sum, value) => sum + Math.log(value * scale), 0);
      const condition = 1 / (spectrum.at(-1) ?? 1);
      const apart = (found, value) => Dense.from(found.reshape([1, 1])).minus(diagonalOf([value]));
      const isInRange = Math.abs(wanted) < Math.log(INEXACT[dtype].reach);
      return {
        sign: ratio(apart(sign, 1), condition),
        logarithm: ratio(apart(logabsdet, wanted), condition + Math.abs(wanted) / Math.max(A.rows, 1)),
        det: isInRange
          ? ratio(apart(linalg.det(a), Math.exp(wanted)), Math.exp(wanted) * (condition + Math.abs(wanted)))
          : 0,
      };
    }));

  test.each([true, false])('cholesky with upper %s', (upper) =>
    sweep(dtype, { ...regular, form: 'definite' }, ({ a, A, scale, ratio }) => {
      const factor = Dense.from(linalg.cholesky(upper ? a.triu() : a.tril(), { upper })).scaled(scale ** -0.5);
      const R = upper ? factor : factor.adjoint;
      const pivots = Array.from({ length: R.rows }, (_, index) => R.at(index, index));
      return {
        residual: ratio(R.adjoint.times(R).minus(A), A.norm),
        form: demand(isUpper(R) && pivots.every(([re, im]) => re > 0 && im === 0)),
      };
    }),
  );

  test.each(['reduced', 'complete'])('qr in mode %s', (mode) =>
    sweep(dtype, any, ({ a, A, ratio, unscaled }) => {
      const result = linalg.qr(a, { mode });
      const [Q, R] = [Dense.from(result.Q), unscaled(result.R)];
      const count = Math.min(A.rows, A.columns);
      return {
        residual: ratio(Q.times(R).minus(A), A.norm),
        orthogonality: ratio(skewOf(Q)),
        form: demand(isUpper(R) && Q.columns === (mode === 'reduced' ? count : A.rows)),
        'R alone': ratio(unscaled(linalg.qr(a, { mode: 'r' }).R).minus(R.corner(count, A.columns)), A.norm),
      };
    }),
  );

  test('eigh and eigvalsh', () =>
    sweep(dtype, { ...square, form: 'hermitian' }, ({ a, A, spectrum, ratio, unscaled }) => {
      const { eigenvalues, eigenvectors } = linalg.eigh(a.tril());
      const [W, V] = [unscaled(eigenvalues), Dense.from(eigenvectors)];
      return {
        residual: ratio(A.times(V).minus(V.times(W)), A.norm),
        orthogonality: ratio(skewOf(V)),
        order: demand(isSorted(eigenvalues.toArray())),
        'values alone': ratio(unscaled(linalg.eigvalsh(a.triu(), { upper: true })).minus(W), A.norm),
        spectrum: spectrum ? ratio(diagonalOf(spectrum.toSorted((x, y) => x - y)).minus(W), A.norm) : 0,
      };
    }));

  test.each([true, false])('svd with fullMatrices %s, and svdvals', (fullMatrices) =>
    sweep(dtype, any, ({ a, A, spectrum, ratio, unscaled }) => {
      const result = linalg.svd(a, { fullMatrices });
      const [U, S, Vh] = [Dense.from(result.U), unscaled(result.S), Dense.from(result.Vh)];
      const count = Math.min(A.rows, A.columns);
      return {
        residual: ratio(
          U.corner(A.rows, count)
            .times(S.times(Vh.corner(count, A.columns)))
            .minus(A),
          A.norm,
        ),
        'orthogonality of U': ratio(skewOf(U)),
        'orthogonality of V': ratio(skewOf(Vh.adjoint)),
        shapes: demand(String([U.columns, Vh.rows]) === String(fullMatrices ? a.shape : [count, count])),
        order: demand(isSorted([0, ...result.S.toArray().reverse()])),
        'values alone': ratio(unscaled(linalg.svdvals(a)).minus(S), A.norm),
        spectrum: spectrum ? ratio(diagonalOf(spectrum).minus(S), A.norm) : 0,
      };
    }),
  );

  test.each(['general', 'hermitian'])('eig and eigvals of %s matrices', (form) =>
    sweep(dtype, { ...square, large: [[67, 67]], form }, ({ a, A, spectrum, scale, ratio, unscaled }) => {
      const { eigenvalues, eigenvectors } = linalg.eig(a);
      const [W, V] = [unscaled(eigenvalues), Dense.from(eigenvectors)];
      const values = linalg.eigvals(a).toArray();
      const reals = values.map(({ re }) => re / scale).sort((x, y) => x - y);
      const trace = (sum, _, index) => sum + A.at(index, index)[0];
      const isKnown = spectrum && form === 'hermitian';
      return {
        residual: ratio(A.times(V).minus(V.times(W)), A.norm * V.norm),
        length: ratio(skewOf(V).masked((i, j) => i === j)),
        trace: ratio(diagonalOf([reals.reduce((x, y) => x + y, 0) - reals.reduce(trace, 0)]), A.norm),
        spectrum: isKnown ? ratio(diagonalOf(spectrum.toSorted((x, y) => x - y)).minus(diagonalOf(reals)), A.norm) : 0,
      };
    }),
  );

  test('pinv, lstsq and matrixRank', () =>
    sweep(
      dtype,
      { shapes: ANY, families: FAMILIES.filter((name) => name !== 'uneven'), large: [[150, 40]] },
      (given) => {
        const { a, A, spectrum, scale, ratio } = given;
        const rtol = 300 * eps;
        const P = Dense.from(linalg.pinv(a, { rtol })).scaled(scale);
        const [AP, PA, condition] = [A.times(P), P.times(A), A.norm * P.norm];
        const b = randomMatrix(A.rows, 2, dtype, 5).scaled(scale).toTensor(dtype);
        const { solution, rank } = linalg.lstsq(a, b, { rcond: rtol });
        const [X, B] = [Dense.from(solution), given.unscaled(b)];
        const wanted = spectrum?.filter((value) => value > 0).length ?? Math.min(A.rows, A.columns);
        return {
          'A P A': ratio(AP.times(A).minus(A), A.norm * condition),
          'P A P': ratio(PA.times(P).minus(P), P.norm * condition),
          symmetry: Math.max(...[AP, PA].map((each) => ratio(each.minus(each.adjoint), condition))),
          'normal equations': ratio(A.adjoint.times(A.times(X).minus(B)), A.norm * (A.norm * X.norm + B.norm)),
          shortest: ratio(PA.times(X).minus(X), X.norm * condition),
          ranks: demand(rank.item() === wanted && linalg.matrixRank(a, { rtol }).item() === wanted),
        };
      },
    ));
});
