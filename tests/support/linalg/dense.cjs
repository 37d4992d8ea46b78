// Complex matrices in plain JavaScript, against which the decompositions are checked.
const { complex, tensor, tidy } = require('flattensor');

const INEXACT = {
  float32: { part: 'float32', eps: 2 ** -23, reach: 1e30, isComplex: false },
  float64: { part: 'float64', eps: 2 ** -52, reach: 1e300, isComplex: false },
  complex64: { part: 'float32', eps: 2 ** -23, reach: 1e30, isComplex: true },
  complex128: { part: 'float64', eps: 2 ** -52, reach: 1e300, isComplex: true },
};

class Dense {
  constructor(rows, columns, re = new Float64Array(rows * columns), im = new Float64Array(rows * columns)) {
    Object.assign(this, { rows, columns, re, im });
  }

  /** `entry(i, j)` gives a number, or `[re, im]`. */
  static of(rows, columns, entry) {
    const made = new Dense(rows, columns);
    for (let i = 0, at = 0; i < rows; i++) {
      for (let j = 0; j < columns; j++, at++) {
        const value = entry(i, j);
        if (typeof value === 'number') made.re[at] = value;
        else made.put(at, value[0], value[1]);
      }
    }
    return made;
  }

  static identity(size) {
    return Dense.of(size, size, (i, j) => Number(i === j));
  }

  /** From a matrix, or from a vector as a diagonal. */
  static from(source) {
    const values = source.toTypedArray();
    const { isComplex } = INEXACT[source.dtype];
    const entry = (at) => (isComplex ? [values[2 * at], values[2 * at + 1]] : values[at]);
    const [rows, columns] = source.shape;
    return columns === undefined
      ? Dense.of(rows, rows, (i, j) => (i === j ? entry(i) : 0))
      : Dense.of(rows, columns, (i, j) => entry(i * columns + j));
  }

  toTensor(dtype) {
    const { part, isComplex } = INEXACT[dtype];
    const make = (values) => tensor(values, { shape: [this.rows, this.columns], dtype: part });
    return tidy(() => (isComplex ? complex(make(this.re), make(this.im)) : make(this.re)));
  }

  put(at, re, im) {
    this.re[at] = re;
    this.im[at] = im;
  }

  at(i, j) {
    return [this.re[i * this.columns + j], this.im[i * this.columns + j]];
  }

  get adjoint() {
    return Dense.of(this.columns, this.rows, (i, j) => [this.re[j * this.columns + i], -this.im[j * this.columns + i]]);
  }

  corner(rows, columns) {
    return Dense.of(rows, columns, (i, j) => this.at(i, j));
  }

  /** With zeros wherever `isKept(i, j)` is false. */
  masked(isKept) {
    return Dense.of(this.rows, this.columns, (i, j) => (isKept(i, j) ? this.at(i, j) : 0));
  }

  scaled(factor) {
    const result = new Dense(this.rows, this.columns);
    for (let at = 0; at < this.re.length; at++) result.put(at, this.re[at] * factor, this.im[at] * factor);
    return result;
  }

  minus(other) {
    if (other.rows !== this.rows || other.columns !== this.columns) throw new Error('the shapes differ');
    const result = new Dense(this.rows, this.columns);
    for (let at = 0; at < this.re.length; at++) result.put(at, this.re[at] - other.re[at], this.im[at] - other.im[at]);
    return result;
  }

  times(other) {
    if (other.rows !== this.columns) throw new Error('the shapes do not match');
    const { rows, columns: inner } = this;
    const { columns, re: otherRe, im: otherIm } = other;
    const result = new Dense(rows, columns);
    const { re, im } = result;
    for (let i = 0; i < rows; i++) {
      for (let k = 0; k < inner; k++) {
        const x = this.re[i * inner + k];
        const y = this.im[i * inner + k];
        if (x === 0 && y === 0) continue;
        for (let to = i * columns, from = k * columns, end = to + columns; to < end; to++, from++) {
          re[to] += x * otherRe[from] - y * otherIm[from];
          im[to] += x * otherIm[from] + y * otherRe[from];
        }
      }
    }
    return result;
  }

  /** The largest sum of magnitudes in a column, each taken as |re| + |im|. */
  get norm() {
    const sums = new Float64Array(this.columns);
    for (let at = 0; at < this.re.length; at++)
      sums[at % this.columns] += Math.abs(this.re[at]) + Math.abs(this.im[at]);
    return Math.max(0, ...sums);
  }
}

module.exports = { Dense, INEXACT };
