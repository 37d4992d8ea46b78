// The transforms that are timed, their inputs, and the check of a result.
import type { NumericRow } from '../../lib/numeric/table.js';
import { fillRandom } from '../../lib/random.js';

export interface Row extends NumericRow {
  isReal: boolean;
  /** The dtype of the parts. */
  part: 'float32' | 'float64';
  /** Signals of `length` each. */
  batch: number;
  length: number;
}

export const COMPLEX_OF = { float32: 'complex64', float64: 'complex128' } as const;

export const shapeOf = ({ batch, length }: Row): number[] => (batch === 1 ? [length] : [batch, length]);

function rowOf(isReal: boolean, part: Row['part'], length: number, batch = 1): Row {
  const [operation, dtype] = isReal ? ['rfft', part] : ['fft', COMPLEX_OF[part]];
  const draw = `rng.random((${String(batch)}, ${String(length)})).squeeze()`;
  return {
    name: `${operation} ${batch === 1 ? '' : `${String(batch)} x `}${String(length)}, ${dtype}`,
    native: {
      setup: `x = (${isReal ? draw : `${draw} + 1j * ${draw}`}).astype('${dtype}')`,
      statement: `np.fft.${operation}(x)`,
    },
    ...{ isReal, part, batch, length },
  };
}

const PARTS = ['float64', 'float32'] as const;
/** numpy-ts gives wrong values for a much larger one, such as 100003. */
export const LARGE_PRIME = 65521;
const LENGTHS = [1024, 2 ** 20, 1000, 1009, LARGE_PRIME];

const singleRows = (isReal: boolean) => PARTS.flatMap((part) => LENGTHS.map((length) => rowOf(isReal, part, length)));

export const COMPLEX_ROWS = singleRows(false);
export const REAL_ROWS = singleRows(true);
/** The first is 30 seconds of Whisper's frames. */
export const BATCH_ROWS = [rowOf(true, 'float32', 400, 3000), rowOf(false, 'float64', 64, 4096)];

/** Real numbers, or the two parts of each number in turn. */
export function inputOf({ isReal, part, batch, length }: Row): Float32Array<ArrayBuffer> | Float64Array<ArrayBuffer> {
  const count = batch * length * (isReal ? 1 : 2);
  return fillRandom(part === 'float32' ? new Float32Array(count) : new Float64Array(count), length);
}

const CHECKED_BINS = 12;
/** Over the root of the length, which is the size of a bin. They allow for a peer's rougher twiddles. */
const TOLERANCES = { float32: 1e-3, float64: 1e-8 };

/** Compares some bins, from the first to the last, with a naive sum. */
export function checkSpectrum(row: Row, count: number, binAt: (index: number) => [number, number]): void {
  const { isReal, batch, length } = row;
  const bins = isReal ? Math.floor(length / 2) + 1 : length;
  if (count !== batch * bins) throw new Error(`it gives ${String(count)} bins`);
  const input = inputOf(row);
  for (let step = 0; step < CHECKED_BINS; step++) {
    const index = Math.round((step * (count - 1)) / (CHECKED_BINS - 1));
    const first = Math.floor(index / bins) * length;
    let [real, imaginary] = binAt(index);
    for (let time = 0; time < length; time++) {
      const angle = (-2 * Math.PI * ((time * (index % bins)) % length)) / length;
      const [a, b] = isReal ? [input[first + time], 0] : [input[2 * (first + time)], input[2 * (first + time) + 1]];
      real -= a * Math.cos(angle) - b * Math.sin(angle);
      imaginary -= a * Math.sin(angle) + b * Math.cos(angle);
    }
    const error = Math.hypot(real, imaginary) / Math.sqrt(length);
    if (!(error < TOLERANCES[row.part])) throw new Error(`bin ${String(index)} is off by ${error.toPrecision(2)}`);
  }
}

export function checkInterleaved(row: Row, parts: ArrayLike<number>): void {
  checkSpectrum(row, parts.length / 2, (index) => [parts[2 * index], parts[2 * index + 1]]);
}
