// Random tensors.
import { dtypeCode, type DType, type FloatDType, type IntegerDType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call, callAs } from '../runtime/call.js';
import { onDevice, type DeviceOptions } from '../runtime/devices.js';
import { isHandle } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Shape } from '../tensor/types.js';
import { create, CREATE_OPTIONS, type CreateOptions } from './create.js';
import { withRandomKey, type Rng } from './rng.js';

/** The option that every random function has. */
export interface RandomOptions {
  /** The generator to draw from. Without one, the values differ from run to run. */
  rng?: Rng;
}

const FLOAT_OPTIONS = [...CREATE_OPTIONS, 'rng'] as const;

function drawFloats<D extends FloatDType>(
  op: 'uniform' | 'normal',
  options: CreateOptions<D> & RandomOptions,
  ...args: [shape: Shape, lowOrMean: number, highOrStd: number]
): Tensor<D> {
  const code = dtypeCode(op, options.dtype ?? 'float32');
  return withRandomKey(op, options.rng, (key) => create(op, options, () => call(op, key, ...args, code)));
}

/** Floats spread evenly from `low` (0) up to, and not including, `high` (1). */
export function uniform<D extends FloatDType = 'float32'>(
  shape: Shape,
  options?: CreateOptions<D> & RandomOptions & { low?: number; high?: number },
): Tensor<NoInfer<D>> {
  const checked = checkOptions('uniform', options, ['low', 'high', ...FLOAT_OPTIONS]);
  return drawFloats('uniform', checked, shape, checked.low ?? 0, checked.high ?? 1);
}

/** Floats from the normal distribution with this `mean` (0) and standard deviation `std` (1). */
export function normal<D extends FloatDType = 'float32'>(
  shape: Shape,
  options?: CreateOptions<D> & RandomOptions & { mean?: number; std?: number },
): Tensor<NoInfer<D>> {
  const checked = checkOptions('normal', options, ['mean', 'std', ...FLOAT_OPTIONS]);
  return drawFloats('normal', checked, shape, checked.mean ?? 0, checked.std ?? 1);
}

/** Integers spread evenly from `low` up to, and not including, `high`. The default dtype is int32. */
export function randint<D extends IntegerDType = 'int32'>(
  low: number | bigint,
  high: number | bigint,
  shape: Shape = [],
  options?: RandomOptions & DeviceOptions & { dtype?: D },
): Tensor<NoInfer<D>> {
  const { dtype = 'int32', rng, device } = checkOptions('randint', options, ['dtype', 'rng', 'device']);
  const code = dtypeCode('randint', dtype);
  return withRandomKey('randint', rng, (key) =>
    onDevice('randint', device, () => call('randint', key, low, high, shape, code)),
  );
}

/** The integers from 0 up to `count`, in a random order. */
export function permutation(count: number, options?: RandomOptions & DeviceOptions): Tensor<'int32'>;
/** A copy with the entries of the first axis in a random order. */
export function permutation<D extends DType>(x: Tensor<D>, options?: RandomOptions): Tensor<D>;
export function permutation(x: number | Tensor, options?: RandomOptions & DeviceOptions): Tensor {
  const { rng, device } = checkOptions('permutation', options, isHandle(x) ? ['rng'] : ['rng', 'device']);
  return withRandomKey('permutation', rng, (key) =>
    isHandle(x)
      ? callAs('permutation', 'shuffled', key, x)
      : onDevice('permutation', device, () => call('permutation', key, x)),
  );
}

/**
 * An index into the last axis for each row, drawn with the probabilities `softmax(logits)`. With `samples`, that many
 * independent draws for each row, along a new last axis. A logit of `-Infinity` is never drawn.
 */
export function categorical(logits: Tensor, options?: RandomOptions & { samples?: number }): Tensor<'int32'> {
  const { samples, rng } = checkOptions('categorical', options, ['samples', 'rng']);
  return withRandomKey('categorical', rng, (key) => call('categorical', key, logits, samples));
}
