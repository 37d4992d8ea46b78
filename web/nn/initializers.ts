// Starting weights whose size keeps a signal steady from layer to layer, as in torch.nn.init.
import { dtypeCode, type FloatDType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { create, CREATE_OPTIONS, type CreateOptions } from '../functions/create.js';
import { withRandomKey, type Rng } from '../functions/rng.js';
import { checkChoice, checkOptions, checkRange } from '../options.js';
import { callAs } from '../runtime/call.js';
import { countOf, showShape } from '../shapes.js';
import type { Tensor } from '../tensor/tensor.js';

/** The options of the Xavier initialisers. */
export interface XavierOptions<D extends FloatDType> extends CreateOptions<D> {
  /** Scales the values. The default is 1 for Xavier, and for Kaiming √2, which suits ReLU. */
  gain?: number;
  /** Makes the values repeatable. */
  rng?: Rng;
}

/** The options of the Kaiming initialisers. */
export interface KaimingOptions<D extends FloatDType> extends XavierOptions<D> {
  /** `'fanIn'`, the default, keeps the activations steady, and `'fanOut'` the gradients. */
  mode?: 'fanIn' | 'fanOut';
}

const OPTIONS = ['gain', 'rng', ...CREATE_OPTIONS] as const;

function initialize<D extends FloatDType>(
  scheme: 'xavier' | 'kaiming',
  distribution: 'Uniform' | 'Normal',
  shape: readonly number[],
  options: KaimingOptions<D> | undefined,
): Tensor<D> {
  const op = scheme + distribution;
  const isXavier = scheme === 'xavier';
  const checked = checkOptions(op, options, isXavier ? OPTIONS : [...OPTIONS, 'mode']);
  const { gain = isXavier ? 1 : Math.SQRT2, mode = 'fanIn', dtype = 'float32', rng } = checked;
  const sizes = Array.isArray(shape) && shape.every((size) => typeof size === 'number') ? shape : [];
  const [outputs, inputs, ...window] = sizes;
  if (outputs === undefined || inputs === undefined) {
    const got = sizes === shape ? showShape(sizes) : describe(shape);
    fail('SHAPE', op, `needs a shape of [outputs, inputs, …], got ${got}`);
  }
  const isFanOut = checkChoice(op, 'mode', mode, ['fanIn', 'fanOut']) === 1;
  const channels = isXavier ? (inputs + outputs) / 2 : isFanOut ? outputs : inputs;
  const fan = channels * countOf(window);
  const deviation = checkRange(op, 'gain', gain) / Math.sqrt(Math.max(fan, 1));
  const bound = Math.sqrt(3) * deviation;
  const [name, ...range] =
    distribution === 'Uniform' ? (['uniform', -bound, bound] as const) : (['normal', 0, deviation] as const);
  return withRandomKey(op, rng, (key) =>
    create(op, checked, () => callAs(op, name, key, shape, ...range, dtypeCode(op, dtype))),
  );
}

/** A uniform weight of shape `[outputs, inputs, …]` with variance `2 * gain² / (fanIn + fanOut)`. */
export function xavierUniform<D extends FloatDType = 'float32'>(
  shape: readonly number[],
  options?: XavierOptions<D>,
): Tensor<D> {
  return initialize('xavier', 'Uniform', shape, options);
}

/** A normal weight of shape `[outputs, inputs, …]` with variance `2 * gain² / (fanIn + fanOut)`. */
export function xavierNormal<D extends FloatDType = 'float32'>(
  shape: readonly number[],
  options?: XavierOptions<D>,
): Tensor<D> {
  return initialize('xavier', 'Normal', shape, options);
}

/** A uniform weight of shape `[outputs, inputs, …]` with variance `gain² / fan`. */
export function kaimingUniform<D extends FloatDType = 'float32'>(
  shape: readonly number[],
  options?: KaimingOptions<D>,
): Tensor<D> {
  return initialize('kaiming', 'Uniform', shape, options);
}

/** A normal weight of shape `[outputs, inputs, …]` with variance `gain² / fan`. */
export function kaimingNormal<D extends FloatDType = 'float32'>(
  shape: readonly number[],
  options?: KaimingOptions<D>,
): Tensor<D> {
  return initialize('kaiming', 'Normal', shape, options);
}
