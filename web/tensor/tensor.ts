/* eslint-disable prefer-rest-params -- A rest parameter would show in the public types, and let options compile. */
import { DTYPE_NAMES, dtypeCode, type DType, type RealOf } from '../dtype.js';
import { DTYPES, TAG_TENSOR } from '../generated/constants.js';
import { refuseTrailingOptions, requireOneList } from '../options.js';
import { call, callAs, callWithOut, wrapResultsIn } from '../runtime/call.js';
import { needGpu, type Device } from '../runtime/devices.js';
import { addressOf, Handle, outliveTidy } from '../runtime/handle.js';
import type { DataOf } from '../typed-arrays.js';
import * as access from './access.js';
import type { CopyOf, PlatformImage } from './access.js';
import { contentsOf } from './contents.js';
import { native, perAxis, type Description } from './description.js';
import * as distances from './distances.js';
import * as elementwise from './elementwise.js';
import type { CloseOptions } from './elementwise.js';
import * as gradients from './gradients.js';
import type { BackwardOptions } from './gradients.js';
import * as indexing from './indexing.js';
import { formatTensor } from './print.js';
import * as products from './products.js';
import * as protocols from './protocols.js';
import * as reductions from './reductions.js';
import type { NormOptions, ReduceOptions, VarianceOptions } from './reductions.js';
import * as shaping from './shaping.js';
import type { PadOptions, PadWidths } from './shaping.js';
import * as signals from './signals.js';
import type { ConvolveOptions, InterpOptions } from './signals.js';
import { encodeSliceItem, type SliceItem } from './slice.js';
import * as sorting from './sorting.js';
import type { HistogramOptions, QuantileOptions, SortOptions, Unique } from './sorting.js';
import * as statistics from './statistics.js';
import type { AverageOptions, CovarianceOptions } from './statistics.js';
import type {
  Axes,
  ElementOf,
  FloatOf,
  Indices,
  InexactOf,
  Mask,
  Nested,
  NestedTo,
  Operand,
  OutOptions,
  PreciseFloatOf,
  PreciseRealOf,
  Promoted,
  Scalar,
  Shape,
  SumOf,
  ValueList,
} from './types.js';
import * as views from './views.js';

/**
 * An n-dimensional array in WASM memory, or on the GPU. Ops are synchronous, leave their inputs as they are, and return
 * new tensors, which `dispose()`, `using` or `tidy()` frees.
 */
export class Tensor<out D extends DType = DType> extends Handle {
  /** @internal Deep comparisons see only own, enumerable properties. */
  readonly contents: object = contentsOf(this);
  #description: Description | undefined;
  /** The handle that `grad` gave out. Later passes add into its storage, so it stays current. */
  #grad: Tensor<D> | undefined;

  #describe(op: string): Description {
    addressOf(op, this);
    return (this.#description ??= { dtype: undefined, shape: undefined, strides: undefined, data: undefined });
  }

  #dropGrad(): void {
    this.#grad?.dispose();
    this.#grad = undefined;
  }

  /** @internal */
  get [Symbol.toStringTag](): string {
    return 'Tensor';
  }

  // What a tensor says about itself, and its copies.

  /** The type of the elements. */
  get dtype(): D {
    const known = this.#describe('dtype');
    return (known.dtype ??= DTYPE_NAMES[native().dtype(addressOf('dtype', this))]) as D;
  }

  /** Where the elements are. An op runs where its operands are, and leaves its result there. */
  get device(): Device {
    return native().isOnHost(addressOf('device', this)) ? 'cpu' : 'gpu';
  }

  /** The size of each axis. */
  get shape(): readonly number[] {
    const known = this.#describe('shape');
    return (known.shape ??= perAxis(addressOf('shape', this), 'dim'));
  }

  /** The distance between neighbours along each axis, in elements. */
  get strides(): readonly number[] {
    const known = this.#describe('strides');
    return (known.strides ??= perAxis(addressOf('strides', this), 'stride'));
  }

  /** The number of axes. */
  get ndim(): number {
    return this.shape.length;
  }

  /** The number of elements. */
  get size(): number {
    return this.shape.reduce((product, size) => product * size, 1);
  }

  /** The bytes that the elements take when laid end to end. */
  get byteLength(): number {
    const dtype: DType = this.dtype;
    return dtype === 'string' ? call('stringBytes', this) : this.size * DTYPES[dtype].bytes;
  }

  /** Whether the elements lie in row-major order with no gaps. */
  get isContiguous(): boolean {
    return native().isContiguous(addressOf('isContiguous', this));
  }

  /** Whether `set`, `fill`, `copyFrom` and `{ out }` refuse this tensor. */
  get isReadOnly(): boolean {
    return native().isReadOnly(addressOf('isReadOnly', this));
  }

  /** Whether ops on this tensor are recorded for `backward`. Only a float or complex tensor can have it set. */
  get requiresGrad(): boolean {
    return native().requiresGrad(addressOf('requiresGrad', this));
  }

  /** Turns the recording of this tensor's gradient on or off. */
  set requiresGrad(value: boolean) {
    callAs('requiresGrad', 'setRequiresGrad', this, value);
  }

  /**
   * A typed array over exactly this tensor's elements, in WASM memory. It is no copy: writes go through,
   * even on a read-only view. It stays valid when memory grows, and shows poison, such as NaN, once the storage is freed.
   *
   * Its buffer is shared memory, which `ImageData`, `Blob`, `TextDecoder` and `Response` refuse: give them
   * `toTypedArray()`. float16 and bfloat16 show their bits, and complex numbers their parts in turn. The tensor must be contiguous.
   */
  get data(): DataOf[D] {
    const known = this.#describe('data');
    // Lending may move a shared view to a copy of its own.
    if (!known.data) known.strides = undefined;
    else access.lendAgain(this);
    return (known.data ??= access.lendElements(this)) as DataOf[D];
  }

  /** A copy with its own storage. */
  clone(): Tensor<D> {
    refuseTrailingOptions('clone', arguments);
    return call('clone', this);
  }

  /** A contiguous, writable tensor with these values. It shares this one's storage if that is both already. */
  contiguous(): Tensor<D> {
    refuseTrailingOptions('contiguous', arguments);
    return call('contiguous', this);
  }

  /** A copy in another dtype. Integers wrap; float to integer truncates and saturates, and NaN gives 0. Complex to real is an error. */
  astype<To extends DType>(dtype: To): Tensor<To> {
    refuseTrailingOptions('astype', arguments);
    return call('astype', this, dtypeCode('astype', dtype));
  }

  /** A copy on the GPU, once `initGpu` has started that. Gradients do not cross a move: a leaf's copy is a new leaf. */
  gpu(): Tensor<D> {
    refuseTrailingOptions('gpu', arguments);
    return this.device === 'gpu' ? this.clone() : needGpu('gpu').upload('gpu', this);
  }

  /** A copy on the CPU, of the values as they are now. It rejects if any work that they came from has failed. */
  async cpu(): Promise<Tensor<D>> {
    refuseTrailingOptions('cpu', arguments);
    return (
      this.device === 'cpu' ? outliveTidy(this.clone()) : await needGpu('cpu').download('cpu', this)
    ) as Tensor<D>;
  }

  /** This very tensor, typed as having the dtype. Any other dtype is a `DTYPE` error. */
  assertDtype<Known extends DType>(dtype: Known): Tensor<Known> {
    refuseTrailingOptions('assertDtype', arguments);
    return access.assertDtype(this, dtype);
  }

  // Reading and writing elements.

  /** A copy of the elements in row-major order, with its own `ArrayBuffer`. 16-bit floats are widened to float32. */
  toTypedArray(): CopyOf[D] {
    refuseTrailingOptions('toTypedArray', arguments);
    return access.toTypedArray(this);
  }

  /** The elements as arrays nested `ndim` deep, such as `number[]` for 1. Any other rank is a `SHAPE` error. */
  toArray<N extends number>(options: { ndim: N; raw?: false }): NestedTo<ElementOf[D]>[N];
  /** The same, with string elements given as their bytes. */
  toArray<N extends number>(options: { ndim: N; raw: boolean }): NestedTo<ElementOf[D] | Uint8Array>[N];
  /** The elements as nested arrays; at rank 0, the element itself. */
  toArray(options?: { raw?: false }): Nested<ElementOf[D]>;
  /** With `raw`, string elements are given as their bytes. */
  toArray(options: { raw: boolean }): Nested<ElementOf[D] | Uint8Array>;
  toArray(options?: { raw?: boolean; ndim?: number }): unknown {
    return access.toArray(this, options);
  }

  /**
   * The pixels of an image of shape `[height, width]` or `[height, width, channels]`, with 1, 3 or 4 channels. Floats
   * run from 0 to 1 and integers from 0 to 255; values beyond are clipped. Where the platform has no `ImageData`,
   * the result is a plain object.
   */
  toImageData(): PlatformImage {
    refuseTrailingOptions('toImageData', arguments);
    return access.toImageData(this);
  }

  /** The element of a tensor that has only one. */
  item(): ElementOf[D] {
    return call('item', this);
  }

  /** The element at an index, which has a number for each axis. */
  get(...index: number[]): ElementOf[D] {
    return call('get', this, index);
  }

  /** Writes an element, or with a shorter index all the elements under it. Returns this tensor. */
  set(index: number | readonly number[], value: Operand): this {
    refuseTrailingOptions('set', arguments);
    call('set', this, index, access.valueFor(this, value));
    return this;
  }

  /** Writes one value everywhere. Returns this tensor. */
  fill(value: Operand): this {
    refuseTrailingOptions('fill', arguments);
    call('fill', this, access.valueFor(this, value));
    return this;
  }

  /** Overwrites this tensor with `source`, broadcast and converted. The two may overlap. Returns this tensor. */
  copyFrom(source: Operand): this {
    refuseTrailingOptions('copyFrom', arguments);
    call('copyFrom', this, source);
    return this;
  }

  /** The values, shape and dtype. Past 1,000 elements, only the edges are shown. */
  override toString(): string {
    return this.isDisposed ? 'Tensor(disposed)' : formatTensor(this);
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }

  // Conversion and iteration.

  /** Gives a new view of each entry along the first axis. A tensor of rank 0 is not iterable. */
  get [Symbol.iterator](): () => IterableIterator<Tensor<D>> {
    return protocols.iteratorOf(this);
  }

  /** @internal What takes a tensor for an array-like, as `Array.from` does at rank 0, would take undefined for 0. */
  get length(): object {
    return protocols.NO_LENGTH;
  }

  /** Lets a tensor of one element stand for it, as in `x.sum() > 3`, unless it requires gradients. */
  override valueOf(): Scalar {
    return protocols.toScalar(this);
  }

  /** The elements as nested arrays, for `JSON.stringify`. NaN, infinity and integers past 2⁵³ are an error. */
  toJSON(): Nested<Exclude<Scalar, bigint>> {
    return protocols.toJson(this);
  }

  // Views, which share their input's storage and take constant time.

  /** The same elements in another shape, of which one size may be -1. Copies only if no view can express it. */
  reshape(shape: Shape): Tensor<D> {
    requireOneList('reshape', arguments);
    return call('reshape', this, shape);
  }

  /** The elements as a vector, in row-major order. Copies only if no view can express it. */
  flatten(): Tensor<D> {
    refuseTrailingOptions('flatten', arguments);
    return callAs('flatten', 'reshape', this, -1);
  }

  /** A view with the axes in the order given, or reversed. */
  transpose(axes?: readonly number[]): Tensor<D> {
    refuseTrailingOptions('transpose', arguments);
    return call('transpose', this, axes);
  }

  /** A view with the axes reversed. Like any tensor, it is disposed on its own. */
  get T(): Tensor<D> {
    return call('transpose', this, undefined);
  }

  /** A view with the last two axes swapped: the transpose of each matrix in a batch. */
  matrixTranspose(): Tensor<D> {
    refuseTrailingOptions('matrixTranspose', arguments);
    return callAs('matrixTranspose', 'swapaxes', this, -1, -2);
  }

  /** A view with two axes swapped. */
  swapaxes(first: number, second: number): Tensor<D> {
    refuseTrailingOptions('swapaxes', arguments);
    return call('swapaxes', this, first, second);
  }

  /** A view with some axes moved to new places, and the rest in their old order. */
  moveaxis(source: Axes, destination: Axes): Tensor<D> {
    refuseTrailingOptions('moveaxis', arguments);
    return call('moveaxis', this, source, destination);
  }

  /** A view of part of the tensor, by NumPy's rules: `x.slice(0, '1:5', '::-1', '...', null)`. */
  slice(...items: SliceItem[]): Tensor<D> {
    return call('slice', this, items.map(encodeSliceItem));
  }

  /** A view without the given axes, which must have size 1; by default without all that have. */
  squeeze(axis?: Axes | null): Tensor<D> {
    requireOneList('squeeze', arguments);
    return call('squeeze', this, axis);
  }

  /** A view with new axes of size 1 at these places. */
  expandDims(axis: Axes = 0): Tensor<D> {
    refuseTrailingOptions('expandDims', arguments);
    return call('expandDims', this, axis);
  }

  /** A view with the given axes, by default all, running backwards. */
  flip(axis?: Axes | null): Tensor<D> {
    requireOneList('flip', arguments);
    return call('flip', this, axis);
  }

  /** A read-only view that repeats this tensor to fill a shape. */
  broadcastTo(shape: Shape): Tensor<D> {
    refuseTrailingOptions('broadcastTo', arguments);
    return call('broadcastTo', this, shape);
  }

  /** A view with any strides, starting `offset` elements after this tensor's first. It must stay within the storage. */
  asStrided(shape: readonly number[], strides: readonly number[], offset = 0): Tensor<D> {
    refuseTrailingOptions('asStrided', arguments);
    return call('asStrided', this, shape, strides, offset);
  }

  /** A view that refuses writes, as do all views of it. */
  asReadOnly(): Tensor<D> {
    refuseTrailingOptions('asReadOnly', arguments);
    return call('asReadOnly', this);
  }

  /** A view of the diagonal `offset` above the main one of `axis1` (0) and `axis2` (1), as a new last axis. */
  diagonal(offset = 0, options?: { axis1?: number; axis2?: number }): Tensor<D> {
    return views.diagonal(this, offset, options);
  }

  /** A view of the windows of `size` along an axis, `step` apart. A new last axis runs through each window. */
  unfold(axis: number, size: number, step = 1): Tensor<D> {
    refuseTrailingOptions('unfold', arguments);
    return call('unfold', this, axis, size, step);
  }

  /** Views of the parts of an axis: a number of equal ones, or those between the indices in a list. */
  split(sections: number | readonly number[], axis = 0): Tensor<D>[] {
    refuseTrailingOptions('split', arguments);
    return views.split(this, sections, axis);
  }

  /** A view of each entry along an axis. */
  unstack(axis = 0): Tensor<D>[] {
    refuseTrailingOptions('unstack', arguments);
    return call('unstack', this, axis);
  }

  /** A view of the real parts. */
  real(): Tensor<RealOf[D]> {
    refuseTrailingOptions('real', arguments);
    return call('real', this);
  }

  /** A view of the imaginary parts. For real numbers, it is new zeros. */
  imag(): Tensor<RealOf[D]> {
    refuseTrailingOptions('imag', arguments);
    return call('imag', this);
  }

  // Element-wise ops on one tensor.

  /** The negation. */
  neg(options?: OutOptions): Tensor<D> {
    return callWithOut('neg', options, this);
  }

  /** A copy of a numeric tensor: unary plus. */
  positive(options?: OutOptions): Tensor<D> {
    return callWithOut('positive', options, this);
  }

  /** The absolute value, or the magnitude of a complex number. */
  abs(options?: OutOptions): Tensor<RealOf[D]> {
    return callWithOut('abs', options, this);
  }

  /** The angle from the positive real axis, from -π to π. */
  angle(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('angle', options, this);
  }

  /** The complex conjugate, or a copy of real numbers. */
  conj(options?: OutOptions): Tensor<D> {
    return callWithOut('conj', options, this);
  }

  /** -1, 0 or 1; NaN stays NaN. A complex number is divided by its magnitude. */
  sign(options?: OutOptions): Tensor<D> {
    return callWithOut('sign', options, this);
  }

  /** x * x. */
  square(options?: OutOptions): Tensor<D> {
    return callWithOut('square', options, this);
  }

  /** 1 / x. */
  reciprocal(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('reciprocal', options, this);
  }

  /** The square root. */
  sqrt(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('sqrt', options, this);
  }

  /** 1 / sqrt(x). */
  rsqrt(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('rsqrt', options, this);
  }

  /** Rounds down. */
  floor(options?: OutOptions): Tensor<D> {
    return callWithOut('floor', options, this);
  }

  /** Rounds up. */
  ceil(options?: OutOptions): Tensor<D> {
    return callWithOut('ceil', options, this);
  }

  /** Rounds toward zero. */
  trunc(options?: OutOptions): Tensor<D> {
    return callWithOut('trunc', options, this);
  }

  /** Rounds to the nearest integer, and halves to the even one. */
  round(options?: OutOptions): Tensor<D> {
    return callWithOut('round', options, this);
  }

  /** e to the power x. */
  exp(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('exp', options, this);
  }

  /** exp(x) - 1, precise near 0. */
  expm1(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('expm1', options, this);
  }

  /** The natural logarithm. */
  log(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('log', options, this);
  }

  /** log(1 + x), precise near 0. */
  log1p(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('log1p', options, this);
  }

  /** The logarithm to base 2. */
  log2(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('log2', options, this);
  }

  /** The logarithm to base 10. */
  log10(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('log10', options, this);
  }

  /** The sine of an angle in radians. */
  sin(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('sin', options, this);
  }

  /** The cosine of an angle in radians. */
  cos(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('cos', options, this);
  }

  /** The tangent of an angle in radians. */
  tan(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('tan', options, this);
  }

  /** The inverse sine. */
  asin(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('asin', options, this);
  }

  /** The inverse cosine. */
  acos(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('acos', options, this);
  }

  /** The inverse tangent. */
  atan(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('atan', options, this);
  }

  /** The hyperbolic sine. */
  sinh(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('sinh', options, this);
  }

  /** The hyperbolic cosine. */
  cosh(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('cosh', options, this);
  }

  /** The hyperbolic tangent. */
  tanh(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('tanh', options, this);
  }

  /** The inverse hyperbolic sine. */
  asinh(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('asinh', options, this);
  }

  /** The inverse hyperbolic cosine. */
  acosh(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('acosh', options, this);
  }

  /** The inverse hyperbolic tangent. */
  atanh(options?: OutOptions): Tensor<InexactOf[D]> {
    return callWithOut('atanh', options, this);
  }

  /** The error function. */
  erf(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('erf', options, this);
  }

  /** 1 / (1 + exp(-x)). */
  sigmoid(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('sigmoid', options, this);
  }

  /** max(x, 0); NaN stays NaN. */
  relu(options?: OutOptions): Tensor<D> {
    return callWithOut('relu', options, this);
  }

  /** Whether each element is NaN. */
  isnan(options?: OutOptions): Tensor<'bool'> {
    return callWithOut('isnan', options, this);
  }

  /** Whether each element is infinite. */
  isinf(options?: OutOptions): Tensor<'bool'> {
    return callWithOut('isinf', options, this);
  }

  /** Whether each element is neither infinite nor NaN. */
  isfinite(options?: OutOptions): Tensor<'bool'> {
    return callWithOut('isfinite', options, this);
  }

  /** Whether the sign bit is set, as it is for -0. */
  signbit(options?: OutOptions): Tensor<'bool'> {
    return callWithOut('signbit', options, this);
  }

  /** Whether each element is zero. */
  logicalNot(options?: OutOptions): Tensor<'bool'> {
    return callWithOut('logicalNot', options, this);
  }

  /** Inverts the bits of integers, or negates bools. */
  bitwiseNot(options?: OutOptions): Tensor<D> {
    return callWithOut('bitwiseNot', options, this);
  }

  /** Replaces NaN, by default with 0, and the infinities, by default with the dtype's extremes. */
  nanToNum(options?: OutOptions & { nan?: number; posinf?: number; neginf?: number }): Tensor<D> {
    return elementwise.nanToNum(this, options);
  }

  // Element-wise ops on two operands or three.

  /** The sum. Like every element-wise op, it broadcasts. */
  add<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('add', options, this, other);
  }

  /** The difference. */
  sub<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('sub', options, this, other);
  }

  /** The product. */
  mul<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('mul', options, this, other);
  }

  /** The quotient, as a float. */
  div<O extends Operand>(other: O, options?: OutOptions): Tensor<InexactOf[Promoted<D, O>]> {
    return callWithOut('div', options, this, other);
  }

  /** The quotient, rounded down. Integer division by zero gives 0. */
  floorDiv<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('floorDiv', options, this, other);
  }

  /** The remainder, with the divisor's sign. Integer division by zero gives 0. */
  mod<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('mod', options, this, other);
  }

  /** This to the power `other`. An integer to a negative integer power is an error. */
  pow<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('pow', options, this, other);
  }

  /** The larger of the two, or NaN if either is. */
  maximum<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('maximum', options, this, other);
  }

  /** The smaller of the two, or NaN if either is. */
  minimum<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('minimum', options, this, other);
  }

  /** The angle of the point (`other`, this). */
  atan2<O extends Operand>(other: O, options?: OutOptions): Tensor<FloatOf[Promoted<D, O>]> {
    return callWithOut('atan2', options, this, other);
  }

  /** sqrt(this² + other²), without overflow. */
  hypot<O extends Operand>(other: O, options?: OutOptions): Tensor<FloatOf[Promoted<D, O>]> {
    return callWithOut('hypot', options, this, other);
  }

  /** log(exp(this) + exp(other)), without overflow. */
  logaddexp<O extends Operand>(other: O, options?: OutOptions): Tensor<FloatOf[Promoted<D, O>]> {
    return callWithOut('logaddexp', options, this, other);
  }

  /** This magnitude with the sign of `other`. */
  copysign<O extends Operand>(other: O, options?: OutOptions): Tensor<FloatOf[Promoted<D, O>]> {
    return callWithOut('copysign', options, this, other);
  }

  /** The next float after this in the direction of `other`. */
  nextafter<O extends Operand>(other: O, options?: OutOptions): Tensor<FloatOf[Promoted<D, O>]> {
    return callWithOut('nextafter', options, this, other);
  }

  /** Whether the two are equal. */
  eq(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('eq', options, this, other);
  }

  /** Whether the two differ. */
  ne(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('ne', options, this, other);
  }

  /** Whether this is less than `other`. Strings compare by their bytes. */
  lt(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('lt', options, this, other);
  }

  /** Whether this is at most `other`. */
  le(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('le', options, this, other);
  }

  /** Whether this is greater than `other`. */
  gt(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('gt', options, this, other);
  }

  /** Whether this is at least `other`. */
  ge(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('ge', options, this, other);
  }

  /** Whether both are other than zero. */
  logicalAnd(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('logicalAnd', options, this, other);
  }

  /** Whether either is other than zero. */
  logicalOr(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('logicalOr', options, this, other);
  }

  /** Whether exactly one is other than zero. */
  logicalXor(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('logicalXor', options, this, other);
  }

  /** The bits set in both, for integers and bools. */
  bitwiseAnd<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('bitwiseAnd', options, this, other);
  }

  /** The bits set in either, for integers and bools. */
  bitwiseOr<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('bitwiseOr', options, this, other);
  }

  /** The bits set in exactly one, for integers and bools. */
  bitwiseXor<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('bitwiseXor', options, this, other);
  }

  /** Shifts integers left. A count past the width gives 0. */
  bitwiseLeftShift<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('bitwiseLeftShift', options, this, other);
  }

  /** Shifts integers right, keeping their sign. */
  bitwiseRightShift<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('bitwiseRightShift', options, this, other);
  }

  /** Limits the values to a range. A bound that is null or left out does not apply. */
  clip<O extends Operand = boolean>(min?: O | null, max?: O | null, options?: OutOptions): Tensor<Promoted<D, O>>;
  /** With one bound a tensor and the other a scalar. */
  clip(min?: Operand | null, max?: Operand | null, options?: OutOptions): Tensor;
  clip(min?: Operand | null, max?: Operand | null, options?: OutOptions): Tensor {
    return callWithOut('clip', options, this, min, max);
  }

  /** Whether each element is close to its counterpart in `other`. */
  isclose(other: Operand, options?: CloseOptions & OutOptions): Tensor<'bool'> {
    return elementwise.isclose(this, other, options);
  }

  /** Whether every element is close to its counterpart in `other`, as a tensor of rank 0. */
  allclose(other: Operand, options?: CloseOptions): Tensor<'bool'> {
    return elementwise.allclose(this, other, options);
  }

  // Reductions and scans.

  /** The sum over the given axes, by default all. Bool and integers give int64, or uint64 if unsigned. */
  sum(axis?: Axes | null, options?: ReduceOptions): Tensor<SumOf[D]> {
    return reductions.reduce('sum', this, axis, options);
  }

  /** The product, with the dtype of a sum. */
  prod(axis?: Axes | null, options?: ReduceOptions): Tensor<SumOf[D]> {
    return reductions.reduce('prod', this, axis, options);
  }

  /** The mean, which is NaN for no elements. */
  mean(axis?: Axes | null, options?: ReduceOptions): Tensor<PreciseFloatOf[D]> {
    return reductions.reduce('mean', this, axis, options);
  }

  /** The least element, or NaN if there is one. An empty axis is an error. */
  min(axis?: Axes | null, options?: ReduceOptions): Tensor<D> {
    return reductions.reduce('min', this, axis, options);
  }

  /** The greatest element, or NaN if there is one. An empty axis is an error. */
  max(axis?: Axes | null, options?: ReduceOptions): Tensor<D> {
    return reductions.reduce('max', this, axis, options);
  }

  /** The index of the first least element, or of the first NaN. Several axes count as one, in row-major order. */
  argmin(axis?: Axes | null, options?: ReduceOptions): Tensor<'int32'> {
    return reductions.reduce('argmin', this, axis, options);
  }

  /** The index of the first greatest element, or of the first NaN. Several axes count as one, in row-major order. */
  argmax(axis?: Axes | null, options?: ReduceOptions): Tensor<'int32'> {
    return reductions.reduce('argmax', this, axis, options);
  }

  /** Whether any element is not zero. */
  any(axis?: Axes | null, options?: ReduceOptions): Tensor<'bool'> {
    return reductions.reduce('any', this, axis, options);
  }

  /** Whether no element is zero. */
  all(axis?: Axes | null, options?: ReduceOptions): Tensor<'bool'> {
    return reductions.reduce('all', this, axis, options);
  }

  /** How many elements are not zero. */
  countNonzero(axis?: Axes | null, options?: ReduceOptions): Tensor<'int32'> {
    return reductions.reduce('countNonzero', this, axis, options);
  }

  /** `log(sum(exp(x)))`, without overflow. */
  logsumexp(axis?: Axes | null, options?: ReduceOptions): Tensor<FloatOf[D]> {
    return reductions.reduce('logsumexp', this, axis, options);
  }

  /** The sum of the elements that are not NaN. */
  nansum(axis?: Axes | null, options?: ReduceOptions): Tensor<SumOf[D]> {
    return reductions.reduce('nansum', this, axis, options);
  }

  /** The mean of the elements that are not NaN. */
  nanmean(axis?: Axes | null, options?: ReduceOptions): Tensor<PreciseFloatOf[D]> {
    return reductions.reduce('nanmean', this, axis, options);
  }

  /** The least element that is not NaN, or NaN if all are. */
  nanmin(axis?: Axes | null, options?: ReduceOptions): Tensor<D> {
    return reductions.reduce('nanmin', this, axis, options);
  }

  /** The greatest element that is not NaN, or NaN if all are. */
  nanmax(axis?: Axes | null, options?: ReduceOptions): Tensor<D> {
    return reductions.reduce('nanmax', this, axis, options);
  }

  /** The variance: the mean squared distance from the mean. */
  var(axis?: Axes | null, options?: VarianceOptions): Tensor<FloatOf[D]> {
    return reductions.spread('var', this, axis, options);
  }

  /** The standard deviation: the square root of the variance. */
  std(axis?: Axes | null, options?: VarianceOptions): Tensor<FloatOf[D]> {
    return reductions.spread('std', this, axis, options);
  }

  /** The norm of the elements along the given axes, taken as one vector. By default it is the Euclidean one. */
  norm(axis?: Axes | null, options?: NormOptions): Tensor<FloatOf[D]> {
    return reductions.norm(this, axis, options);
  }

  /** Running sums along an axis; without one, of the flattened tensor. */
  cumsum(axis?: number | null, options?: OutOptions): Tensor<SumOf[D]> {
    return callWithOut('cumsum', options, this, axis);
  }

  /** Running products along an axis; without one, of the flattened tensor. */
  cumprod(axis?: number | null, options?: OutOptions): Tensor<SumOf[D]> {
    return callWithOut('cumprod', options, this, axis);
  }

  /** Each element less the one before it along an axis, taken `n` times. For bool, whether the two differ. */
  diff(n = 1, axis = -1): Tensor<D> {
    refuseTrailingOptions('diff', arguments);
    return call('diff', this, n, axis);
  }

  /** `exp(x) / sum(exp(x))` along an axis, without overflow. */
  softmax(axis = -1, options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('softmax', options, this, axis);
  }

  /** The logarithm of the softmax, which stays finite where that rounds to zero. */
  logSoftmax(axis = -1, options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('logSoftmax', options, this, axis);
  }

  // Sorting, searching and counting.

  /** A copy sorted along an axis; with null, of the flattened tensor. NaN comes last, and strings sort by their bytes. */
  sort(axis: number | null = -1, options?: SortOptions): Tensor<D> {
    return sorting.sort('sort', this, axis, options);
  }

  /** The indices that sort along an axis; with null, the flattened tensor. Equal elements keep their order. */
  argsort(axis: number | null = -1, options?: SortOptions): Tensor<'int32'> {
    return sorting.sort('argsort', this, axis, options);
  }

  /** The `k` greatest elements along an axis, or with `largest: false` the least, in order. Ties go to the first. */
  topk(k: number, axis = -1, options?: { largest?: boolean }): { values: Tensor<D>; indices: Tensor<'int32'> } {
    return sorting.topk(this, k, axis, options);
  }

  /** Where each value would go in this sorted vector: before its equals, or with `side: 'right'` after them. */
  searchsorted(values: Operand, options?: { side?: 'left' | 'right' }): Tensor<'int32'> {
    return sorting.searchsorted(this, values, options);
  }

  /** Whether each element equals one of the candidates. A list is read in this tensor's dtype. */
  isin(candidates: Operand | ArrayLike<Scalar>): Tensor<'bool'> {
    refuseTrailingOptions('isin', arguments);
    return call('isin', this, candidates);
  }

  /** The indices of the elements that are not zero, in row-major order: one vector for each axis. */
  nonzero(): Tensor<'int32'>[] {
    refuseTrailingOptions('nonzero', arguments);
    return call('nonzero', this);
  }

  /** The distinct elements, in order. All NaNs count as one. */
  unique(): Tensor<D> {
    refuseTrailingOptions('unique', arguments);
    return sorting.unique(this);
  }

  /** The distinct elements, and how often each occurs. */
  uniqueCounts(): Pick<Unique<D>, 'values' | 'counts'> {
    refuseTrailingOptions('uniqueCounts', arguments);
    return sorting.uniqueCounts(this);
  }

  /** The distinct elements, and the indices into them that rebuild this tensor. */
  uniqueInverse(): Pick<Unique<D>, 'values' | 'inverseIndices'> {
    refuseTrailingOptions('uniqueInverse', arguments);
    return sorting.uniqueInverse(this);
  }

  /** The distinct elements, with their first indices, the inverse indices and their counts. */
  uniqueAll(): Unique<D> {
    refuseTrailingOptions('uniqueAll', arguments);
    return sorting.uniqueAll(this);
  }

  /** The middle element over the given axes, by default all, or the mean of the middle two. NaN if there is one. */
  median(axis?: Axes | null, options?: ReduceOptions): Tensor<PreciseRealOf[D]> {
    return reductions.reduce('median', this, axis, options);
  }

  /** The value that a share `q`, from 0 to 1, of the elements lie below. A list of shares gives a new first axis. */
  quantile(q: number | readonly number[], axis?: Axes | null, options?: QuantileOptions): Tensor<PreciseRealOf[D]> {
    return sorting.quantile(this, q, axis, options);
  }

  /** How often each of 0, 1, 2… occurs in this vector of integers, as int32; or the sum of its weights, as floats. */
  bincount(options?: { weights?: Operand; minlength?: number }): Tensor<'int32' | 'float32' | 'float64'> {
    return sorting.bincount(this, options);
  }

  /**
   * How many elements fall in each of a number of equal bins, or between the given edges. A bin includes its lower
   * edge, and the last one its upper edge too. Counts are int32, or floats with `weights` or `density`.
   */
  histogram(
    bins: number | Tensor | ValueList = 10,
    options?: HistogramOptions,
  ): { counts: Tensor<'int32' | 'float32' | 'float64'>; edges: Tensor<'float32' | 'float64'> } {
    return sorting.histogram(this, bins, options);
  }

  // Gathering and scattering by index or mask.

  /**
   * The entries of an axis, which the axes of `indices` replace. Without an axis, elements of the flattened tensor.
   * Here and in the other ops that take indices, one that is out of range is an `INDEX` error.
   */
  take(indices: Indices, axis?: number | null): Tensor<D> {
    refuseTrailingOptions('take', arguments);
    return call('take', this, indices, axis);
  }

  /**
   * An element for each index: along axis 1, `result[i, j] = this[i, indices[i, j]]`. The indices have this tensor's
   * rank, as those of `argsort` and `topk` do, and the other axes broadcast.
   */
  takeAlongAxis(indices: Indices, axis: number | null = -1): Tensor<D> {
    refuseTrailingOptions('takeAlongAxis', arguments);
    return call('takeAlongAxis', this, indices, axis);
  }

  /**
   * Writes values, broadcast, where `take` would read. Where an index repeats, the last wins, and a write that fails
   * changes nothing. Returns this tensor.
   */
  put(indices: Indices, values: Operand, axis?: number | null): this {
    refuseTrailingOptions('put', arguments);
    call('put', this, indices, values, axis);
    return this;
  }

  /** Like `put`, but writes where `takeAlongAxis` would read. */
  putAlongAxis(indices: Indices, values: Operand, axis: number | null = -1): this {
    refuseTrailingOptions('putAlongAxis', arguments);
    call('putAlongAxis', this, indices, values, axis);
    return this;
  }

  /** A copy with values, broadcast, added where `take` would read. Where an index repeats, all its values count. */
  indexAdd<O extends Operand>(indices: Indices, values: O, axis?: number | null): Tensor<Promoted<D, O>> {
    refuseTrailingOptions('indexAdd', arguments);
    return call('indexAdd', this, indices, values, axis);
  }

  /** Like `indexAdd`, but adds where `takeAlongAxis` would read. */
  scatterAdd<O extends Operand>(indices: Indices, values: O, axis: number | null = -1): Tensor<Promoted<D, O>> {
    refuseTrailingOptions('scatterAdd', arguments);
    return call('scatterAdd', this, indices, values, axis);
  }

  /** NumPy's `x[mask]`: the entries where the mask is true. It has the shape of the leading axes, which become one. */
  maskedSelect(mask: Mask): Tensor<D> {
    refuseTrailingOptions('maskedSelect', arguments);
    return call('maskedSelect', this, mask);
  }

  /** NumPy's `x[mask] = values`: writes values, broadcast, where `maskedSelect` would read. Returns this tensor. */
  maskedAssign(mask: Mask, values: Operand): this {
    refuseTrailingOptions('maskedAssign', arguments);
    call('maskedAssign', this, mask, values);
    return this;
  }

  /** A copy with `value` wherever the mask, which broadcasts to this tensor's shape, is true. */
  maskedFill(mask: Mask, value: Operand): Tensor<D> {
    refuseTrailingOptions('maskedFill', arguments);
    return call('maskedFill', this, mask, value);
  }

  /** For a tensor of indices: a new last axis of `classes` entries, with a one at each index. By default float32. */
  oneHot<To extends DType = 'float32'>(classes: number, options?: { dtype?: To }): Tensor<NoInfer<To>> {
    return indexing.oneHot(this, classes, options);
  }

  // Copies that rearrange elements.

  /** The whole tensor, repeated along each axis. The last count belongs to the last axis. */
  tile(repeats: number | readonly number[]): Tensor<D> {
    requireOneList('tile', arguments);
    return call('tile', this, repeats);
  }

  /** Each entry of an axis, repeated by one count or by its own. Without an axis, flattens first. */
  repeat(counts: Indices, axis?: number | null): Tensor<D> {
    refuseTrailingOptions('repeat', arguments);
    const isOneCount = typeof counts === 'bigint' || Number.isInteger(counts);
    return isOneCount
      ? callAs('repeat', 'repeatAll', this, counts as number, axis)
      : call('repeat', this, counts, axis);
  }

  /** Entries shifted along axes, and those that fall off the end put at the start. Without an axis, as if flattened. */
  roll(shift: number | readonly number[], axis?: Axes | null): Tensor<D> {
    refuseTrailingOptions('roll', arguments);
    return call('roll', this, shift, axis);
  }

  /** This tensor with a border. */
  pad(widths: PadWidths, options?: PadOptions): Tensor<D> {
    return shaping.pad(this, widths, options);
  }

  /** Each matrix with zeros above the diagonal that lies `k` above the main one. */
  tril(k = 0): Tensor<D> {
    refuseTrailingOptions('tril', arguments);
    return call('tril', this, k);
  }

  /** Each matrix with zeros below the diagonal that lies `k` above the main one. */
  triu(k = 0): Tensor<D> {
    refuseTrailingOptions('triu', arguments);
    return call('triu', this, k);
  }

  /** For a vector, the matrix that has it `k` above the main diagonal. For a matrix, a copy of that diagonal. */
  diag(k = 0): Tensor<D> {
    refuseTrailingOptions('diag', arguments);
    return call('diag', this, k);
  }

  // Matrix and tensor products.

  /** The matrix product over the last two axes. Leading axes broadcast, and a vector counts as a row or a column. */
  matmul<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('matmul', options, this, other);
  }

  /** The sum of products over this tensor's last axis and the other's last but one, or its only one. */
  dot<O extends Operand>(other: O): Tensor<Promoted<D, O>> {
    refuseTrailingOptions('dot', arguments);
    return call('dot', this, other);
  }

  /** The matrix of every product of an element of this tensor and one of the other. */
  outer<O extends Operand>(other: O): Tensor<Promoted<D, O>> {
    refuseTrailingOptions('outer', arguments);
    return call('outer', this, other);
  }

  /** The dot products of the vectors along an axis. The other axes broadcast. */
  vecdot<O extends Operand>(other: O, axis = -1): Tensor<Promoted<D, O>> {
    refuseTrailingOptions('vecdot', arguments);
    return call('vecdot', this, other, axis);
  }

  /**
   * The sum of products over pairs of axes: `[mine, theirs]`, or a number of this tensor's last and the other's first.
   * The result has this tensor's other axes, and then the other's.
   */
  tensordot<O extends Operand>(other: O, axes: number | readonly [Axes, Axes] = 2): Tensor<Promoted<D, O>> {
    refuseTrailingOptions('tensordot', arguments);
    return products.tensordot(this, other, axes);
  }

  /** The sum of the diagonal `offset` above the main one of `axis1` (0) and `axis2` (1). */
  trace(offset = 0, options?: { axis1?: number; axis2?: number }): Tensor<SumOf[D]> {
    return products.trace(this, offset, options);
  }

  /** The Kronecker product: a copy of `other` in place of each element, times that element. */
  kron<O extends Operand>(other: O): Tensor<Promoted<D, O>> {
    refuseTrailingOptions('kron', arguments);
    return products.kron(this, other);
  }

  // Statistics, distances and signals.

  /** The mean over the given axes, by default all, with `weights` if there are any. */
  average<W extends Operand = boolean>(
    axis?: Axes | null,
    options?: AverageOptions<W>,
  ): Tensor<Promoted<PreciseFloatOf[D], W>> {
    return statistics.average(this, axis, options);
  }

  /** The covariance of each pair of rows, or with `rowvar: false` of columns. One variable gives rank 0. */
  cov(options?: CovarianceOptions): Tensor<InexactOf[D]> {
    return statistics.cov(this, options);
  }

  /** Pearson's correlation of each pair of rows, or with `rowvar: false` of columns. A constant one gives NaN. */
  corrcoef(options?: Pick<CovarianceOptions, 'rowvar'>): Tensor<InexactOf[D]> {
    return statistics.corrcoef(this, options);
  }

  /**
   * The distance from each row of `[..., n, d]` to each of `[..., m, d]`, as `[..., n, m]`. `p` is the norm's order, by
   * default 2. Leading axes broadcast. Equal points give exactly 0, and no gradient.
   */
  cdist<O extends Operand>(other: O, options?: { p?: number }): Tensor<FloatOf[Promoted<D, O>]> {
    return distances.cdist(this, other, options);
  }

  /** At each element, the value of the straight lines that join the points (`xp`, `fp`). `xp` must be in rising order. */
  interp<X extends Operand, F extends Operand>(
    xp: X,
    fp: F,
    options?: InterpOptions,
  ): Tensor<Promoted<Promoted<PreciseFloatOf[D], X>, F>> {
    return signals.interp(this, xp, fp, options);
  }

  /** The convolution of two vectors, summed directly. */
  convolve<O extends Operand>(other: O, options?: ConvolveOptions): Tensor<Promoted<D, O>> {
    return signals.convolve(this, other, options);
  }

  // Reverse-mode gradients.

  /**
   * The sum of the gradients that `backward` has brought to this leaf, or null if there is none. The leaf owns it: it
   * outlives a `tidy`, and is disposed with the leaf or when replaced. Assign null to clear it, or a tensor to copy.
   */
  get grad(): Tensor<D> | null {
    if (this.#grad?.isDisposed !== false) this.#grad = gradients.adoptGradient(this);
    return this.#grad ?? null;
  }

  /** Replaces the gradient, or with `null` frees it. */
  set grad(value: Tensor | null) {
    if (this.#grad?.isDisposed === false && value === this.#grad) return;
    callAs('grad', 'setGrad', this, value);
    this.#dropGrad();
  }

  /** False for the result of a recorded op. Only leaves collect a `grad`. */
  get isLeaf(): boolean {
    return call('isLeaf', this);
  }

  /**
   * Adds the gradient of this tensor to the `grad` of each leaf that it was computed from, and frees the tape.
   * A tensor of more than one element needs `gradient`, of its own shape, to start from.
   */
  backward(gradient?: Operand, options?: BackwardOptions): void {
    gradients.backward(this, gradient, options);
  }

  /** A view of the same elements that does not require gradients. */
  detach(): Tensor<D> {
    refuseTrailingOptions('detach', arguments);
    return call('detach', this);
  }

  /** Frees this, and its `grad`. Its storage lives until its last view is gone. A second call does nothing. */
  override dispose(): void {
    if (this.#grad !== undefined) this.#dropGrad();
    super.dispose();
  }
}

// Minifiers rename classes.
Object.defineProperty(Tensor, 'name', { value: 'Tensor' });
wrapResultsIn(TAG_TENSOR, Tensor);
