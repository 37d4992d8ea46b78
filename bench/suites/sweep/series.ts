// A series is one call, timed as one of its sizes grows.
import type { Tensor } from 'flattensor';
import type { PackedWeight } from 'flattensor/nn';

export type Inputs = readonly (Tensor | PackedWeight)[];

export interface Series<Given extends Inputs = Inputs> {
  /** Has an `n` where the size goes. */
  name: string;
  sizes: readonly number[];
  /** The work is in proportion to this power of n, by default 1. It is negative for a stride. */
  power?: number;
  inputs(n: number): Given;
  call(inputs: Given, n: number): unknown;
  /** An element of the result, by a plain loop. */
  expected?(at: number[], inputs: Given, n: number): number;
}

/** Checks a series against the types of its own inputs. */
export const series = <const Given extends Inputs>(definition: Series<Given>): Series => definition;

const STEP = 1.1;

/** Sizes that grow by 10%, or by one where that is more. With `fits`, each moves to the nearest that does. */
export function steps(first: number, last: number, fits: (size: number) => boolean = () => true): number[] {
  const sizes = [];
  for (let size = first; size <= last;) {
    sizes.push(size);
    let next = Math.floor(size * STEP);
    while (next > size && !fits(next)) next--;
    while (next === size || !fits(next)) next++;
    size = next;
  }
  return sizes;
}

/**
 * By how many times a step changes the time, up or down. A step of more than 10%, as from 2 to 3, is first forgiven the
 * change in its work beyond that.
 */
export function jumpOf(from: number, to: number, timeRatio: number, power = 1): number {
  const forgiven = Math.max(1, to / from / STEP) ** power;
  return Math.max(timeRatio / Math.max(1, forgiven), Math.min(1, forgiven) / timeRatio);
}

/** Sizes, of which those that are swept are `'n'`. */
export type Pattern = readonly (number | 'n')[];

/** A series for each pattern, with n from 1 to `last`. Its functions get the pattern's sizes in place of n. */
export function sweepsOver<const Given extends Inputs>(
  name: string,
  patterns: readonly Pattern[],
  last: number,
  job: {
    inputs: (sizes: number[]) => Given;
    call: (inputs: Given, sizes: number[]) => unknown;
    expected?: (at: number[], inputs: Given) => number;
  },
): Series[] {
  return patterns.map((pattern) => {
    const sizesAt = (n: number) => pattern.map((size) => (size === 'n' ? n : size));
    return series({
      name: `${name} [${pattern.join(', ')}]`,
      sizes: steps(1, last),
      power: pattern.filter((size) => size === 'n').length,
      inputs: (n) => job.inputs(sizesAt(n)),
      call: (inputs, n) => job.call(inputs, sizesAt(n)),
      expected: job.expected,
    });
  });
}
