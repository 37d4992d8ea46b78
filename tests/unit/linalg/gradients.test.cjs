const { complex, eye, grad, noGrad, tensor, tidy, zeros } = require('flattensor');
const linalg = require('flattensor/linalg');

const { expectClose, expectError, usage } = require('../../support/checks/expect.cjs');
const { expectRightGradients, seededTensor, weightedSum } = require('../../support/checks/gradient-check.cjs');

const { cholesky, det, eig, eigh, eigvals, eigvalsh, lstsq, pinv, qr, solve, svd, svdvals } = linalg;

const adjoint = (a) => a.conj().matrixTranspose();
const hermitian = (a) => a.add(adjoint(a));
const gram = (a) => a.matmul(adjoint(a));
const columns = (a, range) => a.slice('...', range);
/** Like the projection onto each vector, it does not depend on their phases. */
const blend = (left, right) => left.mul(seededTensor([left.shape.at(-1)], 9)).matmul(right);

const SQUARE = [[[1, 1]], [[3, 3]], [[2, 5, 5]]];
const RECTANGLES = [[[5, 3]], [[3, 5]], [[2, 4, 4]], [[2, 4, 1]], [[1, 3]]];
// prettier-ignore
const SYSTEMS = [[[3, 3], [3]], [[2, 4, 4], [2, 4, 3]], [[4, 4], [2, 4, 3]], [[2, 1, 3, 3], [2, 3, 1]], [[2, 3, 3], [3]]];
// prettier-ignore
const FITS = [[[6, 3], [6]], [[2, 3, 5], [2, 3, 2]], [[4, 2], [3, 4, 2]], [[3, 3], [3, 1]]];
// prettier-ignore
const OF_RANK_2 = [[[5, 2], [2, 4], [5]], [[3, 2], [2, 5], [3]], [[4, 2], [2, 4], [4]]];

// prettier-ignore
const CASES = [
  ['solve', SYSTEMS, solve],
  ...[true, false].map((upper) => [`solveTriangular with upper ${upper}`, SYSTEMS, (a, b) => linalg.solveTriangular(a.add(3), b, { upper })]),
  ['inv', SQUARE, linalg.inv],
  ['det', SQUARE, det],
  ['slogdet', SQUARE, linalg.slogdet],
  ...[true, false].map((upper) => [`cholesky with upper ${upper}`, SQUARE, (a) => cholesky(gram(a).add(eye(a.shape.at(-1))), { upper })]),
  ['qr', RECTANGLES, qr],
  ['qr for R alone', RECTANGLES, (a) => qr(a, { mode: 'r' })],
  ['a complete qr', RECTANGLES, (a) => {
    const { Q, R } = qr(a, { mode: 'complete' });
    return [R, columns(Q, [0, a.shape.at(-1)]), gram(columns(Q, [a.shape.at(-1)]))];
  }],
  ...[true, false].map((upper) => [`eigh with upper ${upper}`, SQUARE, (a) => {
    const { eigenvalues, eigenvectors } = eigh(hermitian(a), { upper });
    return [eigenvalues, blend(eigenvectors, adjoint(eigenvectors))];
  }]),
  ['eigvalsh', SQUARE, (a) => eigvalsh(hermitian(a))],
  ['eig', SQUARE, (a) => {
    const { eigenvalues, eigenvectors: V } = eig(a);
    return V.mul(eigenvalues.expandDims(-2)).matmul(adjoint(V));
  }],
  ['eigvals', SQUARE, (a) => eigvals(a).exp().sum(-1)],
  ['svd', RECTANGLES, (a) => {
    const { U, S, Vh } = svd(a, { fullMatrices: false });
    return [S, blend(U, Vh), blend(U, adjoint(U))];
  }],
  ['svd with full matrices', RECTANGLES, (a) => {
    const { U, S, Vh } = svd(a);
    const [V, count] = [adjoint(Vh), S.shape.at(-1)];
    return [S, blend(columns(U, [0, count]), adjoint(columns(V, [0, count]))), gram(columns(U, [count])), gram(columns(V, [count]))];
  }],
  ['svdvals', RECTANGLES, svdvals],
  ['pinv', RECTANGLES, pinv],
  ['pinv that cuts values which are not small', RECTANGLES, (a) => pinv(a, { rtol: 0.55 })],
  ['lstsq', FITS, lstsq],
  ['lstsq that cuts values which are not small', FITS, (a, b) => lstsq(a, b, { rcond: 0.55 })],
  ['pinv and lstsq at a deficient rank', OF_RANK_2, (u, v, b) => [pinv(u.matmul(v), { rtol: 1e-10 }), lstsq(u.matmul(v), b, { rcond: 1e-10 }).solution]],
  ['matrixPower', SQUARE, (a) => [0, 1, 5, -2].map((n) => linalg.matrixPower(a, n))],
  ['matrixNorm', RECTANGLES, (a) => ['fro', 'nuc', 1, -1, 2, -2, Infinity, -Infinity].map((ord) => linalg.matrixNorm(a, { ord }))],
  ['cond', SQUARE, (a) => [2, -2, 1, 'fro'].map((ord) => linalg.cond(a, { ord }))],
  ['cross', [[[2, 3], [3]]], linalg.cross],
  ['polyfit', [[[7], [7, 2], [7]]], (x, y, weights) => linalg.polyfit(x, y, 2, { weights })],
  ['polyval', [[[4], [2, 3]]], linalg.polyval],
];

describe.each(['real', 'complex'])('with %s input, finite differences agree for', (kind) => {
  test.each(CASES)('%s', (_, shapeSets, call) => {
    const before = usage();
    for (const shapes of shapeSets) {
      tidy(() => {
        const leaves = shapes.map((shape, slot) => {
          const part = (seed) => seededTensor(shape, slot + seed, [-2, 2]);
          return Object.assign(kind === 'real' ? part(1) : complex(part(1), part(11)), { requiresGrad: true });
        });
        expectRightGradients(leaves, () => call(...leaves));
      });
    }
    expect(usage()).toEqual(before);
  });
});

const doubles = (values) => tensor(values, { dtype: 'float64' });
const gradientOf = (loss, values) => tidy(() => grad(loss)(doubles(values)).toTypedArray());
const expectGradient = (loss, values, wanted) =>
  expectClose(gradientOf(loss, values), wanted.flat(2), { rtol: 1e-12, atol: 1e-13 });

// prettier-ignore
test("det's gradient is the matrix of cofactors, at singular matrices too", () => {
  expectGradient(
    (a) => det(a).sum(),
    [[[1, 2, 3], [4, 5, 6], [7, 8, 9]], [[1, 2, 3], [2, 4, 6], [1, 0, 1]], [[2, 0, 0], [0, 3, 0], [0, 0, 4]], [[1, 1, 1], [2, 2, 2], [3, 3, 3]]],
    [[[-3, 6, -3], [6, -12, 6], [-3, 6, -3]], [[4, 4, -4], [-2, -2, 2], [0, 0, 0]], [[12, 0, 0], [0, 8, 0], [0, 0, 6]], [[0, 0, 0], [0, 0, 0], [0, 0, 0]]],
  );
  expectGradient(det, [[0]], [[1]]);
  expectGradient(det, [[0, 5], [0, 0]], [[0, 0], [-5, 0]]);
  expectClose(gradientOf(det, [[1e-200, 0], [0, 1e-200]]), [1e-200, 0, 0, 1e-200], { atol: 1e-210 });
  expectClose(gradientOf(det, [[1e200, 0], [0, 1e200]]), [1e200, 0, 0, 1e200], { atol: 1e190 });
  expectClose(gradientOf(det, [[1e20, 2e20], [3e-20, 4e-20]]), [4e-20, -3e-20, -2e20, 1e20], { rtol: 1e-13, atol: 0 });
});

// prettier-ignore
test('a loss of the values alone has a gradient where they repeat', () => {
  const twice = [[2, 0, 0], [0, 2, 0], [0, 0, 2]];
  const ofValues = [eigvalsh, svdvals, (a) => eigh(a).eigenvalues, (a) => svd(a).S, (a) => eigvals(a).real()];
  for (const values of ofValues) expectGradient((a) => values(a).square().sum().div(2), twice, twice);
  for (const values of ofValues) expectGradient((a) => values(a).square().sum(), [[0, 0], [0, 0]], [[0, 0], [0, 0]]);
});

test('a loss that depends on an arbitrary choice has no gradient', () => {
  tidy(() => {
    const square = complex(seededTensor([3, 3], 1), seededTensor([3, 3], 2));
    const tall = seededTensor([5, 2], 3);
    const refuses = (input, part, message) =>
      expectError(() => grad((a) => part(a).real().sum())(input), 'GRAD', message);
    refuses(square, (a) => eigh(a).eigenvectors, /^eigh: .*phase/);
    refuses(square, (a) => eig(a).eigenvectors, /^eig: .*phase/);
    refuses(square, (a) => svd(a).U, /^svd: .*phase/);
    refuses(tall, (a) => svd(a).U, /^svd: .*after the first 2/);
    refuses(tall.T, (a) => svd(a).Vh, /^svd: .*after the first 2/);
    refuses(tall, (a) => qr(a, { mode: 'complete' }).Q, /^qr: .*after the first 2/);
  });
});

test('a single vector of the complement has a gradient', () => {
  tidy(() => {
    const leaf = seededTensor([4, 3], 1, [-2, 2], { requiresGrad: true });
    expectRightGradients([leaf], () => [svd(leaf).U, qr(leaf, { mode: 'complete' }).Q]);
  });
});

test('empty matrices have empty gradients', () => {
  const ofSquare = [linalg.inv, det, linalg.slogdet, cholesky, eigh, eig, (a) => solve(a, a)];
  const ofAny = [qr, svd, svdvals, pinv, (a) => lstsq(a, a), (a) => qr(a, { mode: 'complete' })];
  // prettier-ignore
  for (const [calls, shapes] of [[[...ofSquare, ...ofAny], [[0, 0], [0, 2, 2]]], [ofAny, [[1, 0], [0, 1]]]]) {
    for (const call of calls) {
      for (const shape of shapes) {
        const loss = (a) => weightedSum(call(a));
        expect(tidy(() => grad(loss)(zeros(shape, { dtype: 'float64' })).shape)).toEqual(shape);
      }
    }
  }
});

test('the tape outlives the results, and notices a change to what it saved', () => {
  tidy(() => {
    const a = seededTensor([3, 3], 1, [-2, 2], { requiresGrad: true });
    const wanted = grad((x) => svd(x).U.square().mul(x).sum())(a.detach()).toTypedArray();
    tidy(() => svd(a).U.square().mul(a).sum()).backward();
    expectClose(a.grad.toTypedArray(), wanted);

    const x = solve(a, [1, 2, 3]);
    noGrad(() => a.mul(2, { out: a }));
    expect(() => x.sum().backward()).toThrow(/changed in place/);
    expect(noGrad(() => Object.values(svd(a))).map((each) => each.requiresGrad)).toEqual([false, false, false]);
  });
});
