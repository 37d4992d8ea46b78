import { dtypeCode, isFloat, type DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { placed, type DeviceOptions } from '../runtime/devices.js';
import type { Tensor } from '../tensor/tensor.js';

/** From zero up. */
export function checkAxis(op: string, x: Tensor, axis: unknown): number {
  if (typeof axis !== 'number' || !Number.isInteger(axis))
    fail('ARGUMENT', op, `an axis must be an integer, got ${describe(axis)}`);
  if (axis < -x.ndim || axis >= x.ndim)
    fail('INDEX', op, `axis ${String(axis)} is out of range for rank ${String(x.ndim)}`);
  return axis < 0 ? axis + x.ndim : axis;
}

/** Values in the dtype and on the device that the user asked for. */
export function asFloats(
  op: string,
  values: Tensor,
  { dtype = 'float32', device }: { dtype?: DType } & DeviceOptions,
): Tensor {
  dtypeCode(op, dtype);
  if (!isFloat(dtype)) fail('DTYPE', op, `dtype must be a float, got ${dtype}`);
  return placed(op, device, values.astype(dtype));
}
