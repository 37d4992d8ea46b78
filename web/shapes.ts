// Shapes, and other short lists of integers.
import { showList } from './errors.js';

/** The number of elements. It is inexact only far past every limit. */
export const countOf = (shape: readonly number[]): number =>
  shape.includes(0) ? 0 : shape.reduce((product, size) => product * size, 1);

export const sameShape = (a: readonly number[], b: readonly number[]): boolean =>
  a.length === b.length && a.every((size, axis) => size === b[axis]);

/** For a message. A list that a file gave may be far longer than any shape. */
export const showShape = (shape: readonly (number | string)[]): string => `[${showList(shape, 32)}]`;

export const range = (count: number, first = 0): number[] => Array.from({ length: count }, (_, index) => first + index);
