// Families of test matrices. Most are built from a known spectrum by random reflections.
const { seededValues } = require('../checks/expect.cjs');
const { Dense, INEXACT } = require('./dense.cjs');

function randomMatrix(rows, columns, dtype, seed = 1) {
  const values = seededValues(4 * rows * columns, seed + 31 * rows + columns);
  const draw = (at) => values[at] + values[at + 1] * 2 ** -24;
  return Dense.of(rows, columns, (i, j) => {
    const at = 4 * (i * columns + j);
    return [draw(at), INEXACT[dtype].isComplex ? draw(at + 2) : 0];
  });
}

/** The matrix times a unitary one whose determinant is -1, and which depends only on its size and the seed. */
function mixRows(matrix, dtype, seed) {
  let mixed = matrix;
  for (let step = 0; step < 3; step++) {
    const normal = randomMatrix(matrix.rows, 1, dtype, seed + step);
    const [square] = normal.adjoint.times(normal).re;
    mixed = mixed.minus(normal.scaled(2 / square).times(normal.adjoint.times(mixed)));
  }
  return mixed;
}

/** The singular values of each family, by their place among `count`. */
const SPECTRA = {
  spread: (place, count) => 1 - (0.9 * place) / count,
  graded: (place, count, eps) => (1e4 * eps) ** (place / count),
  clustered: (place, count, eps) => (place < count / 2 ? 1 - place * eps : 0.25),
  deficient: (place, count) => (2 * place + 1 < count ? 1 - place / count : 0),
  zero: () => 0,
};

/** The entries of matrices that are known to upset iterations, by their row, column and the larger size. */
const PATTERNS = {
  ones: () => 1,
  jordan: (i, j) => Number(j === i || j === i + 1),
  cyclic: (i, j, size) => Number(j === (i + 1) % size),
  wilkinson: (i, j, size) => (i === j ? Math.abs(i - (size - 1) / 2) : Number(Math.abs(i - j) === 1)),
  kahan: (i, j) => (j < i ? 0 : 0.8 ** i * (i === j ? 1 : -0.6)),
  hilbert: (i, j) => 1 / (i + j + 1),
};

/**
 * A matrix of a family, with its `spectrum` if that is known: from the largest magnitude down. `form` is `general`,
 * `definite`, or `hermitian` for eigenvalues of both signs. It is to be multiplied by `scale` for the call.
 */
function member(family, [rows, columns], dtype, form = 'general') {
  const { eps, reach } = INEXACT[dtype];
  const scale = { huge: reach, tiny: 1 / reach }[family] ?? 1;
  const count = Math.min(rows, columns);
  if (family in PATTERNS) {
    const entry = (i, j) => PATTERNS[family](i, j, Math.max(rows, columns));
    const mirrored = (i, j) => entry(Math.min(i, j), Math.max(i, j));
    return { matrix: Dense.of(rows, columns, form === 'general' ? entry : mirrored), scale };
  }
  if (family === 'random' || family === 'uneven') {
    const drawn = randomMatrix(rows, columns, dtype);
    const square = form === 'general' ? drawn : drawn.minus(drawn.adjoint.scaled(-1));
    const shifted = form === 'definite' ? square.minus(Dense.identity(rows).scaled(-3 * rows)) : square;
    const weight = (place, size) => (family === 'uneven' ? Math.sqrt(eps) ** (place / size) : 1);
    const entry = (i, j) => shifted.at(i, j).map((part) => part * (weight(i, rows) * weight(j, columns)));
    return { matrix: Dense.of(rows, columns, entry), scale };
  }
  const spectrum = Array.from({ length: count }, (_, place) => {
    const size = (SPECTRA[family] ?? SPECTRA.spread)(place, count, eps);
    return form === 'hermitian' && place % 3 === 1 ? -size : size;
  });
  const diagonal = Dense.of(rows, columns, (i, j) => (i === j ? spectrum[i] : 0));
  if (family === 'diagonal') return { matrix: diagonal, spectrum, scale };
  const mixed = mixRows(mixRows(diagonal, dtype, 10).adjoint, dtype, form === 'general' ? 20 : 10).adjoint;
  return { matrix: form === 'general' ? mixed : mixed.minus(mixed.adjoint.scaled(-1)).scaled(0.5), spectrum, scale };
}

const REGULAR = ['random', 'uneven', 'graded', 'clustered', 'diagonal', 'huge', 'tiny'];
const FAMILIES = [...REGULAR, 'deficient', 'zero'];

module.exports = { FAMILIES, member, PATTERNED: Object.keys(PATTERNS), randomMatrix, REGULAR };
