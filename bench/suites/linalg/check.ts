// Checks a result by the identities that define it, each tried on a random vector.
import { fillRandom } from '../../lib/random.js';
import { type Method, operandsOf, type Row } from './rows.js';

/** In row-major order. */
type Values = ArrayLike<number>;

/** Of the largest element. They allow for a peer's rougher methods. */
const TOLERANCES = { float32: 1e-2, float64: 1e-7 };

const dot = (x: number[], at: (index: number) => number) => x.reduce((sum, each, index) => sum + each * at(index), 0);
const times = (a: Values, x: number[]) => x.map((_, row) => dot(x, (k) => a[row * x.length + k]));
const transposeTimes = (a: Values, x: number[]) => x.map((_, column) => dot(x, (k) => a[k * x.length + column]));
const scaled = (factors: Values, x: number[]) => x.map((each, index) => each * factors[index]);
const isOrthogonal = (q: Values, x: number[]) => [transposeTimes(q, times(q, x)), x];

/** Pairs of vectors that must be equal. */
const IDENTITIES: Record<Method, (operands: Values[], results: Values[], x: number[]) => Values[][]> = {
  solve: ([a, b], [solution]) => [[times(a, Array.from(solution)), b]],
  inv: ([a], [inverse], x) => [[times(a, times(inverse, x)), x]],
  matmul: ([a], [square], x) => [[times(square, x), times(a, times(a, x))]],
  cholesky: ([a], [l], x) => [[times(l, transposeTimes(l, x)), times(a, x)]],
  qr: ([a], [q, r], x) => [[times(q, times(r, x)), times(a, x)], isOrthogonal(q, x)],
  eigh: ([a], [w, v], x) => [[times(v, scaled(w, x)), times(a, times(v, x))], isOrthogonal(v, x)],
  svd: ([a], [u, s, vh], x) => [
    [times(u, scaled(s, times(vh, x))), times(a, x)],
    isOrthogonal(u, x),
    isOrthogonal(vh, x),
  ],
};

/** Of a batch, it checks the first and the last matrix. */
export function checkResults(row: Row, results: Values[]): void {
  const operands = operandsOf(row).map(({ values }) => values);
  const probe = Array.from(fillRandom(new Float64Array(row.size), 0));
  const largest = (values: number[]) => Math.max(...values.map(Math.abs));
  for (const index of new Set([0, row.batch - 1])) {
    const part = (all: Values) => {
      const length = all.length / row.batch;
      return Array.from({ length }, (_, at) => all[index * length + at]);
    };
    for (const [left, right] of IDENTITIES[row.method](operands.map(part), results.map(part), probe)) {
      const error = largest(probe.map((_, at) => left[at] - right[at])) / largest(Array.from(right));
      if (!(error < TOLERANCES[row.dtype])) throw new Error(`it is off by ${error.toPrecision(2)}`);
    }
  }
}
