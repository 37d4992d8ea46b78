// From a public function's options to transforms along one axis after another.
import { isComplex } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { checkNumbers } from '../functions/checks.js';
import { checkChoice, checkCount, checkOptions, isList } from '../options.js';
import { range, showShape } from '../shapes.js';
import { runAs, sizeAlong } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import { checkAxis } from './checks.js';
import { spectrumDType, transformRows } from './rows.js';
import type { FftnOptions, FftNorm, FftOptions } from './types.js';

export interface Kind {
  /** Whether one side is real, and the other half a spectrum. */
  isReal: boolean;
  /** Whether the exponent is positive. A real transform then ends on the real side. */
  isInverse: boolean;
  /** `hfft` and `ihfft` are `irfft` and `rfft` with the complex side conjugated and the norms exchanged. */
  isHermitian?: boolean;
}

const NORMS: readonly FftNorm[] = ['forward', 'ortho', 'backward'];

function checkInput(op: string, x: Tensor, { isReal, isInverse }: Kind, norm: FftNorm): void {
  checkNumbers(op, x);
  checkChoice(op, 'norm', norm, NORMS);
  if (isReal && !isInverse && isComplex(x.dtype)) fail('DTYPE', op, `needs real numbers, got ${x.dtype}`);
}

function along(op: string, x: Tensor, kind: Kind, axis: number, given: number | undefined, norm: FftNorm): Tensor {
  const { isReal, isInverse, isHermitian = false } = kind;
  const size = sizeAlong(x, axis);
  const length = given ?? (isReal && isInverse ? 2 * (size - 1) : size);
  if (length < 1) fail('SHAPE', op, `axis ${String(axis)} of shape ${showShape(x.shape)} is too short to transform`);
  const divides = (norm === 'backward') === (isInverse !== isHermitian);
  const scale = norm === 'ortho' ? 1 / Math.sqrt(length) : divides ? 1 / length : 1;
  if (axis === x.ndim - 1) return transformRows(x, length, isReal, isInverse, scale);
  return transformRows(x.swapaxes(axis, -1), length, isReal, isInverse, scale).swapaxes(axis, -1);
}

// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- As for `runAs`.
export function alongOneAxis<Result>(op: string, kind: Kind, x: Tensor, options: FftOptions | undefined): Result {
  const { n, axis = -1, norm = 'backward' } = checkOptions(op, options, ['n', 'axis', 'norm']);
  checkInput(op, x, kind, norm);
  const at = checkAxis(op, x, axis);
  if (n !== undefined) checkCount(op, 'n', n);
  return runAs(op, () => {
    const result = along(op, kind.isHermitian && kind.isInverse ? x.conj() : x, kind, at, n, norm);
    if (kind.isHermitian && !kind.isInverse) return result.conj().contiguous();
    return at === x.ndim - 1 ? result : result.contiguous();
  });
}

function checkList(op: string, name: string, value: unknown): void {
  if (value !== undefined && !isList(value))
    fail('ARGUMENT', op, `${name} must be a list of integers, got ${describe(value)}`);
}

/** Without `s` or `axes`, it takes the last `count` axes, or all. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- As for `runAs`.
export function alongAxes<Result>(
  op: string,
  kind: Kind,
  x: Tensor,
  options: FftnOptions | undefined,
  count?: number,
): Result {
  const { s, axes, norm = 'backward' } = checkOptions(op, options, ['s', 'axes', 'norm']);
  checkInput(op, x, kind, norm);
  checkList(op, 's', s);
  checkList(op, 'axes', axes);
  const length = count ?? s?.length ?? x.ndim;
  const named = axes ?? range(length, -length);
  const steps = Array.from(named, (axis, index) => {
    const size = s?.[index] ?? -1;
    return { axis: checkAxis(op, x, axis), size: size === -1 ? undefined : checkCount(op, 'each of s', size) };
  });
  if (s && s.length !== steps.length)
    fail('ARGUMENT', op, `s has ${String(s.length)} lengths for ${String(steps.length)} axes`);
  if (new Set(steps.map(({ axis }) => axis)).size < steps.length) fail('ARGUMENT', op, 'an axis is repeated');
  const last = steps.at(-1);
  if (kind.isReal && !last) fail('ARGUMENT', op, 'needs at least one axis');
  // The last axis is the halved one, so it comes next to the real side.
  if (!(kind.isReal && kind.isInverse)) steps.reverse();
  return runAs(op, () => {
    if (!last) return x.astype(spectrumDType(x.dtype));
    let result = x;
    for (const step of steps) {
      const next = runAs<Tensor>(op, () =>
        along(op, result, { ...kind, isReal: kind.isReal && step === last }, step.axis, step.size, norm),
      );
      if (result !== x) result.dispose();
      result = next;
    }
    return result.contiguous();
  });
}
