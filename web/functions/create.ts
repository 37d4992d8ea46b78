// Tensors from a shape and a rule.
import { isComplexNumber, type Complex } from '../complex.js';
import { dtypeCode, type ComplexDType, type DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call, callAs } from '../runtime/call.js';
import { onDevice, type Device, type DeviceOptions } from '../runtime/devices.js';
import { addressOf, tidy } from '../runtime/handle.js';
import { asElement } from '../tensor/access.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Scalar, Shape } from '../tensor/types.js';

/** The options of every function that creates a tensor. */
export interface CreateOptions<D extends DType> extends DeviceOptions {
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
      : V extends Complex
        ? 'complex64'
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

/** @internal Makes a tensor on the device that the options ask for, or else `fallback`, and with their gradient flag. */
export const create = <T extends Tensor>(
  op: string,
  { device, requiresGrad }: CreateOptions<DType>,
  make: () => T,
  fallback?: Device,
): T => withFlag(op, onDevice(op, device ?? fallback, make), requiresGrad);

/** @internal */
export const CREATE_OPTIONS = ['dtype', 'requiresGrad', 'device'] as const;

function allocate<D extends DType>(
  label: string,
  op: 'zeros' | 'empty',
  shape: Shape,
  options: CreateOptions<D> | undefined,
  model?: Tensor,
): Tensor<D> {
  const checked = checkOptions(label, options, CREATE_OPTIONS);
  const code = dtypeCode(label, checked.dtype ?? model?.dtype ?? 'float32');
  return create(label, checked, () => callAs(label, op, shape, code), model?.device);
}

function allocateFull<D extends DType>(
  label: string,
  shape: Shape,
  value: Scalar | Uint8Array,
  options: CreateOptions<D> | undefined,
  model?: { dtype: DType; device?: Device },
): Tensor<D> {
  const checked = checkOptions(label, options, CREATE_OPTIONS);
  const dtype = checked.dtype ?? model?.dtype;
  const make = (): Tensor<D> => callAs(label, 'full', shape, asElement(value, dtype), dtypeCode(label, dtype));
  return create(label, checked, make, model?.device);
}

/** Zeros, or empty strings. */
export function zeros<D extends DType = 'float32'>(shape: Shape, options?: CreateOptions<D>): Tensor<NoInfer<D>> {
  return allocate('zeros', 'zeros', shape, options);
}

/** A tensor to be overwritten: its values are whatever the memory held. */
export function empty<D extends DType = 'float32'>(shape: Shape, options?: CreateOptions<D>): Tensor<NoInfer<D>> {
  return allocate('empty', 'empty', shape, options);
}

/** Ones. */
export function ones<D extends DType = 'float32'>(shape: Shape, options?: CreateOptions<D>): Tensor<NoInfer<D>> {
  return allocateFull('ones', shape, 1, options, { dtype: 'float32' });
}

/** One value everywhere. Without a dtype, the value's is inferred. */
export function full<V extends Scalar | Uint8Array, D extends DType = DTypeOfScalar<V>>(
  shape: Shape,
  value: V,
  options?: CreateOptions<D>,
): Tensor<NoInfer<D>> {
  return allocateFull('full', shape, value, options);
}

/** The shape of what must be a live tensor. */
function shapeOf(label: string, model: Tensor): Shape {
  addressOf(label, model);
  return model.shape;
}

/** Zeros with the shape, and by default the dtype and the device, of another tensor. */
export function zerosLike<M extends DType, D extends DType = M>(
  model: Tensor<M>,
  options?: CreateOptions<D>,
): Tensor<NoInfer<D>> {
  return allocate('zerosLike', 'zeros', shapeOf('zerosLike', model), options, model);
}

/** Like {@link empty}, with the shape, and by default the dtype and the device, of another tensor. */
export function emptyLike<M extends DType, D extends DType = M>(
  model: Tensor<M>,
  options?: CreateOptions<D>,
): Tensor<NoInfer<D>> {
  return allocate('emptyLike', 'empty', shapeOf('emptyLike', model), options, model);
}

/** Ones with the shape, and by default the dtype and the device, of another tensor. */
export function onesLike<M extends DType, D extends DType = M>(
  model: Tensor<M>,
  options?: CreateOptions<D>,
): Tensor<NoInfer<D>> {
  return allocateFull('onesLike', shapeOf('onesLike', model), 1, options, model);
}

/** One value everywhere, with the shape, and by default the dtype and the device, of another tensor. */
export function fullLike<M extends DType, D extends DType = M>(
  model: Tensor<M>,
  value: Scalar | Uint8Array,
  options?: CreateOptions<D>,
): Tensor<NoInfer<D>> {
  return allocateFull('fullLike', shapeOf('fullLike', model), value, options, model);
}

/** Takes the options off the end of a list of arguments, some of which may be left out before them. */
function splitOptions<V, T extends object>(
  args: (V | T | undefined)[],
): [[V, ...(V | undefined | null)[]], T | undefined] {
  const last = args.findLastIndex((value) => value !== undefined);
  const hasOptions = last > 0 && typeof args[last] === 'object' && args[last] !== null;
  return (hasOptions ? [args.slice(0, last), args[last]] : [args, undefined]) as [[V], T | undefined];
}

/** The values from `start` up to, and not including, `stop`. With one bound, from 0 up to that. Bigints give int64. */
export function arange<V extends number | bigint, D extends DType = DTypeOfScalar<V>>(
  ...args:
    | [stop: V, options?: CreateOptions<D>]
    | [start: V, stop: number | bigint | undefined, options?: CreateOptions<D>]
    | [start: V, stop: number | bigint | undefined, step: number | bigint | undefined, options?: CreateOptions<D>]
): Tensor<NoInfer<D>> {
  const [[first, second, step], options] = splitOptions<number | bigint, CreateOptions<D>>(args);
  const [start, stop] = second === undefined || second === null ? [0, first] : [first, second];
  const checked = checkOptions('arange', options, CREATE_OPTIONS);
  const code = dtypeCode('arange', checked.dtype ?? undefined);
  return create('arange', checked, () => call('arange', start, stop, step ?? 1, code));
}

type LinspaceOptions<D extends DType> = CreateOptions<D> & { endpoint?: boolean };

/** `count` evenly spaced values from `start` to `stop`, which `endpoint: false` leaves out. */
export function linspace<D extends DType = 'float32'>(
  start: number,
  stop: number,
  count?: number,
  options?: LinspaceOptions<D>,
): Tensor<NoInfer<D>>;
/** The same, along a line in the complex plane. */
export function linspace<D extends ComplexDType = 'complex64'>(
  start: number | Complex,
  stop: number | Complex,
  count?: number,
  options?: LinspaceOptions<D>,
): Tensor<NoInfer<D>>;
export function linspace(
  start: number | Complex,
  stop: number | Complex,
  count = 50,
  options?: LinspaceOptions<DType>,
): Tensor {
  const checked = checkOptions('linspace', options, [...CREATE_OPTIONS, 'endpoint']);
  const { dtype, endpoint } = checked;
  const spaced = (first: number, last: number, made: DType | undefined): Tensor =>
    call('linspace', first, last, count, endpoint ?? true, dtypeCode('linspace', made));
  if (!isComplexNumber(start) && !isComplexNumber(stop))
    return create('linspace', checked, () => spaced(start, stop, dtype ?? undefined));
  const partsOf = (end: number | Complex): Complex => (isComplexNumber(end) ? end : { re: end, im: 0 });
  const [from, to] = [partsOf(start), partsOf(stop)];
  return tidy(() =>
    create('linspace', checked, () => {
      const line = call('complex', spaced(from.re, to.re, 'float64'), spaced(from.im, to.im, 'float64'));
      return callAs('linspace', 'astype', line, dtypeCode('linspace', dtype ?? 'complex64'));
    }),
  );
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
  const [[rows, columns], options] = splitOptions<number, EyeOptions<D>>(args);
  const checked = checkOptions('eye', options, [...CREATE_OPTIONS, 'k']);
  const code = dtypeCode('eye', checked.dtype ?? 'float32');
  return create('eye', checked, () => call('eye', rows, columns ?? rows, checked.k ?? 0, code));
}
