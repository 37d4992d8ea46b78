// Tensors as kernels see them, and the arithmetic of their layouts. Nothing here runs on the GPU.
import type { DType } from '../dtype.js';
import { DTYPES } from '../generated/constants.js';
import { countOf } from '../shapes.js';
import { Fault } from './faults.js';
import type { Allocation } from './runtime/allocation.js';
import { allocateTemporary } from './runtime/state.js';

/** @internal The dtypes that a buffer can have. float64 is only for the intermediate values of ops. */
export type Stored = Exclude<DType, 'string' | 'complex64' | 'complex128'>;

/** @internal */
export type Shape = readonly number[];

/** @internal Strides and the offset count elements. */
export interface View {
  readonly memory: Allocation;
  readonly dtype: Stored;
  readonly shape: Shape;
  readonly strides: Shape;
  readonly offset: number;
}

/** Shaders count in 32 bits with a sign, and overshoot by up to some workgroups. */
const MAX_ELEMENTS = 2 ** 31 - 2 ** 20;

/** @internal */
export const commonDivisor = (a: number, b: number): number => (b === 0 ? a : commonDivisor(b, a % b));

/** @internal */
export const sizeOf = ({ shape }: View): number => countOf(shape);

/** @internal */
export const widthOf = (dtype: Stored): number => DTYPES[dtype].bytes;

/** @internal A negative axis counts from the end. One that the view lacks has size 1. */
export const dim = ({ shape }: View, axis: number): number => shape.at(axis) ?? 1;

/** @internal */
export const stride = ({ strides }: View, axis: number): number => strides.at(axis) ?? 0;

/** @internal */
export function checkCount(count: number): void {
  if (count > MAX_ELEMENTS) throw new Fault('LIMIT', `the GPU can take ${MAX_ELEMENTS} elements at once, got ${count}`);
}

/** @internal */
export function rowMajor(shape: Shape): number[] {
  const strides = shape.map(() => 1);
  for (let axis = shape.length - 1; axis > 0; --axis)
    strides[axis - 1] = (strides[axis] as number) * (shape[axis] as number);
  return strides;
}

/** @internal */
export const denseView = (memory: Allocation, dtype: Stored, shape: Shape, offset = 0): View => ({
  memory,
  dtype,
  shape,
  strides: rowMajor(shape),
  offset,
});

/** @internal Contiguous and uninitialised. It lasts until the end of the command. */
export function temporary(shape: Shape, dtype: Stored): View {
  checkCount(countOf(shape));
  return denseView(allocateTemporary(countOf(shape) * widthOf(dtype)), dtype, shape);
}

/** @internal The same, with these values. Their array is padded to whole words. */
export function uploaded(values: ArrayBufferView, shape: Shape, dtype: Stored): View {
  const view = temporary(shape, dtype);
  view.memory.fill(values);
  return view;
}

/** @internal */
export function isContiguous({ shape, strides }: View): boolean {
  let expected = 1;
  for (let axis = shape.length - 1; axis >= 0; --axis) {
    if (shape[axis] !== 1 && strides[axis] !== expected) return false;
    expected *= shape[axis] as number;
  }
  return true;
}

/** @internal */
export function broadcast(view: View, shape: Shape): View {
  const added = shape.length - view.shape.length;
  const strides = shape.map((_, axis) =>
    axis < added || dim(view, axis - added) === 1 ? 0 : stride(view, axis - added),
  );
  return { ...view, shape, strides };
}

/** @internal With only these axes, in this order. */
export const permuted = (view: View, axes: Shape): View => ({
  ...view,
  shape: axes.map((axis) => dim(view, axis)),
  strides: axes.map((axis) => stride(view, axis)),
});

/** @internal */
export const otherAxes = ({ shape }: View, axes: Shape): number[] =>
  [...shape.keys()].filter((axis) => !axes.includes(axis));

/** @internal */
export const narrowed = (view: View, axis: number, start: number, count: number, step = 1): View => ({
  ...view,
  shape: view.shape.with(axis, count),
  strides: view.strides.with(axis, step * stride(view, axis)),
  offset: view.offset + start * stride(view, axis),
});

/** @internal With one axis as two, of which the first has size `count`. */
export function splitAxis(view: View, axis: number, count: number): View {
  const [size, step] = [dim(view, axis) / count, stride(view, axis)];
  return {
    ...view,
    shape: view.shape.toSpliced(axis, 1, count, size),
    strides: view.strides.toSpliced(axis, 1, size * step, step),
  };
}

const BITS: Partial<Record<Stored, Stored>> = {
  float16: 'uint16',
  bfloat16: 'uint16',
  float32: 'int32',
  uint32: 'int32',
};

/** @internal For moves, which then keep every bit. */
export const asBits = (view: View): View => ({ ...view, dtype: BITS[view.dtype] ?? view.dtype });

/** @internal Axes, and each operand's strides along them. */
export interface Walk {
  readonly sizes: number[];
  readonly strides: number[][];
}

/** @internal The same walk in as few axes as all operands allow. There is at least one. */
export function merged(shape: Shape, operands: readonly Shape[]): Walk {
  const sizes: number[] = [];
  const strides = operands.map((): number[] => []);
  for (const [axis, size] of shape.entries()) {
    if (size === 1) continue;
    const joins =
      sizes.length > 0 && operands.every((own, index) => strides[index]?.at(-1) === (own[axis] as number) * size);
    sizes.push(joins ? (sizes.pop() as number) * size : size);
    for (const [index, own] of strides.entries()) own[sizes.length - 1] = operands[index]?.[axis] as number;
  }
  return sizes.length > 0 ? { sizes, strides } : { sizes: [1], strides: operands.map(() => [0]) };
}

/** @internal The lines along an axis of two views of one shape, as a kernel's ints. `kept` has the sizes of the other axes. */
export function linesAlong(x: View, y: View, axis: number) {
  const others = otherAxes(x, [axis]);
  const { sizes, strides } = merged(permuted(x, others).shape, [
    permuted(x, others).strides,
    permuted(y, others).strides,
  ]);
  const [x_step = [], y_step = []] = strides;
  return { kept: sizes, x_step, y_step, x_along: stride(x, axis), y_along: stride(y, axis) };
}

/** The first and the last byte that it reaches. */
function extentOf(view: View): [number, number] {
  let [lowest, highest] = [view.offset, view.offset];
  for (const [axis, size] of view.shape.entries()) {
    const reach = (size - 1) * stride(view, axis);
    if (reach < 0) lowest += reach;
    else highest += reach;
  }
  return [lowest * widthOf(view.dtype), (highest + 1) * widthOf(view.dtype) - 1];
}

/** @internal */
export function mayOverlap(a: View, b: View): boolean {
  if (a.memory !== b.memory) return false;
  const [[aFirst, aLast], [bFirst, bLast]] = [extentOf(a), extentOf(b)];
  return aFirst <= bLast && bFirst <= aLast;
}

/** @internal For views of one shape. */
export const isSameView = (a: View, b: View): boolean =>
  a.memory === b.memory &&
  a.offset === b.offset &&
  widthOf(a.dtype) === widthOf(b.dtype) &&
  a.shape.every((size, axis) => size === 1 || a.strides[axis] === b.strides[axis]);
