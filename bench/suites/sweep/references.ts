// Plain loops that give one element of a result.
import type { Tensor } from 'flattensor';

export const element = (x: Tensor, ...at: number[]): number => Number(x.get(...at));

/** The elements along an axis, through a place whose own entry for that axis is ignored. */
export function lineOf(x: Tensor, at: number[], axis: number): number[] {
  const line = x.slice(...at.map((index, each) => (each === axis ? ':' : index)));
  return Array.from(line.astype('float64').toTypedArray());
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
export const mean = (values: number[]): number => sum(values) / values.length;
export const dot = (a: number[], b: number[]): number => sum(a.map((value, index) => value * b[index]));
export const greatest = (values: number[]): number => values.reduce((best, value) => Math.max(best, value));
export const sorted = (values: number[]): number[] => values.toSorted((a, b) => a - b);
export const variance = (values: number[]): number => dot(values, values) / values.length - mean(values) ** 2;

/** Of a convolution in one group, with no padding, over any number of axes. */
export function convolved([image, output, ...pixel]: number[], x: Tensor, weight: Tensor, stride = 1): number {
  const window = pixel.map((index, axis) => [index * stride, index * stride + weight.shape[2 + axis]].join(':'));
  const flat = (part: Tensor) => lineOf(part.flatten(), [0], 0);
  return dot(flat(x.slice(image, ':', ...window)), flat(weight.slice(output)));
}
