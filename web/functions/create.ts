// Tensors from a shape and a rule.
import { dtypeCode, type DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { callAs } from '../runtime/call.js';
import { addressOf } from '../runtime/handle.js';
import { asElement } from '../tensor/access.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Scalar, Shape } from '../tensor/types.js';

/** The options of every function that creates a tensor. */
export interface CreateOptions<D extends DType> {
  /** The default is float32, unless a value or another tensor implies one. */
  dtype?: D;
  /** Makes the tensor a leaf whose gradient `backward` finds. */
  requiresGrad?: boolean;
}

type DTypeOfScalar<V> = V extends number
  ? 'float32'
  : V extends bigint
    ? 'int64'
    : V extends boolean
      ? 'bool'
      : 'string';

/** @internal Sets the gradient flag of a new tensor, and frees the tensor if it cannot have it. */
export function withFlag<T extends Tensor>(op: string, made: T, requiresGrad: boolean | undefined): T {
  try {
    if (requiresGrad !== undefined) callAs(op, 'setRequiresGrad', made, requiresGrad);
    return made;
  } catch (error) {
    made.dispose();
    throw error;
  }
}

function create<D extends DType>(
  label: string,
  op: string,
  args: unknown[],
  options: CreateOptions<D>,
  fallback?: DType,
): Tensor<D> {
  const made = callAs<Tensor<D>>(label, op, ...args, dtypeCode(label, options.dtype ?? fallback));
  return withFlag(label, made, options.requiresGrad);
}

const COMMON = ['dtype', 'requiresGrad'] as const;

/** Zeros, or empty strings. */
export function zeros<D extends DType = 'float32'>(shape: Shape, options?: CreateOptions<D>): Tensor<NoInfer<D>> {
  return create('zeros', 'zeros', [shape], checkOptions('zeros', options, COMMON), 'float32');
}

/** A tensor to be overwritten: its values are whatever the memory held. */
export function empty<D extends DType = 'float32'>(shape: Shape, options?: CreateOptions<D>): Tensor<NoInfer<D>> {
  return create('empty', 'empty', [shape], checkOptions('empty', options, COMMON), 'float32');
}

/** Ones. */
export function ones<D extends DType = 'float32'>(shape: Shape, options?: CreateOptions<D>): Tensor<NoInfer<D>> {
  return create('ones', 'full', [shape, 1], checkOptions('ones', options, COMMON), 'float32');
}

/** One value everywhere. Without a dtype, the value's is inferred. */
export function full<V extends Scalar | Uint8Array, D extends DType = DTypeOfScalar<V>>(
  shape: Shape,
  value: V,
  options?: CreateOptions<D>,
): Tensor<NoInfer<D>> {
  const checked = checkOptions('full', options, COMMON);
  return create('full', 'full', [shape, asElement(value, checked.dtype)], checked);
}

function createLike<D extends DType>(
  label: string,
  op: string,
  model: Tensor,
  options: CreateOptions<D> | undefined,
  ...values: unknown[]
): Tensor<D> {
  addressOf(label, model);
  const checked = checkOptions(label, options, COMMON);
  const elements = values.map((value) => asElement(value, checked.dtype ?? model.dtype));
  return create(label, op, [model.shape, ...elements], checked, model.dtype);
}

/** Zeros with the shape, and by default the dtype, of another tensor. */
export function zerosLike<M extends DType, D extends DType = M>(
  model: Tensor<M>,
  options?: CreateOptions<D>,
): Tensor<NoInfer<D>> {
  return createLike('zerosLike', 'zeros', model, options);
}

/** Like {@link empty}, with the shape, and by default the dtype, of another tensor. */
export function emptyLike<M extends DType, D extends DType = M>(
  model: Tensor<M>,
  options?: CreateOptions<D>,
): Tensor<NoInfer<D>> {
  return createLike('emptyLike', 'empty', model, options);
}

/** Ones with the shape, and by default the dtype, of another tensor. */
export function onesLike<M extends DType, D extends DType = M>(
  model: Tensor<M>,
  options?: CreateOptions<D>,
): Tensor<NoInfer<D>> {
  return createLike('onesLike', 'full', model, options, 1);
}

/** One value everywhere, with the shape, and by default the dtype, of another tensor. */
export function fullLike<M extends DType, D extends DType = M>(
  model: Tensor<M>,
  value: Scalar | Uint8Array,
  options?: CreateOptions<D>,
): Tensor<NoInfer<D>> {
  return createLike('fullLike', 'full', model, options, value);
}

/** Takes the options off the end of a list of arguments, some of which may be left out before them. */
function splitOptions<T extends object>(args: unknown[]): [unknown[], T | undefined] {
  const last = args.findLastIndex((value) => value !== undefined);
  const hasOptions = last > 0 && typeof args[last] === 'object' && args[last] !== null;
  return hasOptions ? [args.slice(0, last), args[last] as T] : [args, undefined];
}

/** The values from `start` up to, and not including, `stop`. With one bound, from 0 up to that. Bigints give int64. */
export function arange<V extends number | bigint, D extends DType = DTypeOfScalar<V>>(
  ...args:
    | [stop: V, options?: CreateOptions<D>]
    | [start: V, stop: number | bigint | undefined, options?: CreateOptions<D>]
    | [start: V, stop: number | bigint | undefined, step: number | bigint | undefined, options?: CreateOptions<D>]
): Tensor<NoInfer<D>> {
  const [[first, second, step], options] = splitOptions<CreateOptions<D>>(args);
  const bounds = second === undefined || second === null ? [0, first] : [first, second];
  return create('arange', 'arange', [...bounds, step ?? 1], checkOptions('arange', options, COMMON));
}

/** `count` evenly spaced values from `start` to `stop`, which `endpoint: false` leaves out. */
export function linspace<D extends DType = 'float32'>(
  start: number,
  stop: number,
  count = 50,
  options?: CreateOptions<D> & { endpoint?: boolean },
): Tensor<NoInfer<D>> {
  const checked = checkOptions('linspace', options, [...COMMON, 'endpoint']);
  return create('linspace', 'linspace', [start, stop, count, checked.endpoint ?? true], checked);
}

/** Options of {@link eye}. */
export interface EyeOptions<D extends DType> extends CreateOptions<D> {
  /** How far above the main diagonal the ones lie. The default is 0. */
  k?: number;
}

/** A matrix, by default square, with ones on a diagonal and zeros elsewhere. */
export function eye<D extends DType = 'float32'>(
  ...args:
    [rows: number, options?: EyeOptions<D>] | [rows: number, columns: number | undefined, options?: EyeOptions<D>]
): Tensor<NoInfer<D>> {
  const [[rows, columns], options] = splitOptions<EyeOptions<D>>(args);
  const checked = checkOptions('eye', options, [...COMMON, 'k']);
  return create('eye', 'eye', [rows, columns ?? rows, checked.k ?? 0], checked, 'float32');
}
