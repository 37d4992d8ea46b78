// What flows along a graph's edges.
import { dtypeCode, isHalf, type DType } from '../dtype.js';
import type { PackedWeight } from '../nn/pack.js';
import { call } from '../runtime/call.js';
import { checkDevice, placed } from '../runtime/devices.js';
import { elementsOf } from '../tensor/elements.js';
import { withElements } from '../tensor/nested.js';
import { Tensor } from '../tensor/tensor.js';
import { reject } from './errors.js';

export const SIZE_DTYPES: readonly DType[] = ['int64', 'int32', 'bool'];
export const MOST_SIZES = 32;
const MOST_NUMBERS = 2 ** 20;

/**
 * A scalar or a short vector of safe integers, which stays in JavaScript. Half the nodes of an exported model only
 * work out shapes, and so need no tensors. Truths are 0 and 1.
 */
export class Sizes {
  constructor(
    readonly values: readonly number[],
    readonly isScalar = false,
    readonly dtype: DType = 'int64',
  ) {}

  get shape(): readonly number[] {
    return this.isScalar ? [] : [this.values.length];
  }
}

export class Sequence {
  constructor(readonly items: readonly Tensor[]) {}
}

/** An optional is its content, or null. */
export type Value = Tensor | Sizes | Sequence | PackedWeight | null;

/** Whether `shape` broadcasts to `target`, and leaves that as it is. */
export function broadcastsTo(shape: readonly number[], target: readonly number[]): boolean {
  const extra = target.length - shape.length;
  return extra >= 0 && shape.every((size, axis) => size === 1 || size === target[extra + axis]);
}

/** 16-bit floats as float32, for a result that should be rounded only once. */
export const widened = (x: Tensor): Tensor => (isHalf(x.dtype) ? x.astype('float32') : x);

/** `x` on the device that the running step computes on. */
export const here = (x: Tensor): Tensor => (checkDevice('run') === 'gpu' && x.device === 'cpu' ? x.gpu() : x);

export const tensorsIn = (value: Value): readonly Tensor[] =>
  value instanceof Sequence ? value.items : value instanceof Tensor ? [value] : [];

export const mapTensors = (value: Value, change: (x: Tensor) => Tensor): Value =>
  value instanceof Sequence ? new Sequence(value.items.map(change)) : value instanceof Tensor ? change(value) : value;

export const toTensor = (value: Value | undefined): Tensor =>
  value instanceof Tensor ? value : placed('run', undefined, toHostTensor(value));

/** For a value that is not on the GPU. */
export function toHostTensor(value: Value | undefined): Tensor {
  if (value instanceof Tensor) return value;
  if (!(value instanceof Sizes))
    return reject('DTYPE', `needs a tensor, got ${value instanceof Sequence ? 'a sequence' : 'nothing'}`);
  const made: Tensor = call('emptyOnHost', value.shape, dtypeCode('run', value.dtype));
  const elements = elementsOf(made) as unknown as (number | bigint)[];
  value.values.forEach((each, index) => (elements[index] = value.dtype === 'int64' ? BigInt(each) : each));
  return made;
}

/** The elements in row-major order, of an input that steers an operator. Integers past 2^53 are rounded. */
export function toNumbers(value: Value | undefined): readonly number[] {
  if (value instanceof Sizes) return value.values;
  const x = toTensor(value);
  if (x.size > MOST_NUMBERS)
    reject('LIMIT', `a list has ${String(x.size)} numbers; the limit is ${String(MOST_NUMBERS)}`);
  return withElements('run', x, (elements) => Array.from(elements as ArrayLike<number | bigint>, Number));
}

/** The tensor as sizes, if it is of that kind. */
export function asSizes(x: Tensor): Sizes | undefined {
  if (!SIZE_DTYPES.includes(x.dtype) || x.ndim > 1 || x.size > MOST_SIZES) return undefined;
  const values = toNumbers(x);
  return values.every(Number.isSafeInteger) ? new Sizes(values, x.ndim === 0, x.dtype) : undefined;
}

/** From zero up. */
export function axisOf(axis: number, rank: number): number {
  if (axis < -rank || axis >= rank) reject('INDEX', `axis ${String(axis)} is out of range for rank ${String(rank)}`);
  return axis < 0 ? axis + rank : axis;
}

/** A negative axis counts from the end. */
export const dim = (x: { readonly shape: readonly number[] }, axis: number): number =>
  x.shape[axisOf(axis, x.shape.length)] as number;

/** A view of one axis from `start` up to `end`, by NumPy's rules. */
export const narrow = (x: Tensor, axis: number, start?: number, end?: number, step?: number): Tensor =>
  call('slice', x, [
    ...new Array<[null, null, null]>(axisOf(axis, x.ndim)).fill([null, null, null]),
    [start, end, step],
  ]);

/** A view in which a vector lies along `axis` of `rank` axes, for broadcasting. */
export const along = (vector: Tensor, axis: number, rank: number): Tensor =>
  vector.reshape([-1, ...new Array<number>(rank - axisOf(axis, rank) - 1).fill(1)]);
