// Fourier transforms, and the windows and filters that go with them.
import { where } from '../../functions/broadcast.js';
import { arange, zeros } from '../../functions/create.js';
import { call } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, showShape } from '../errors.js';
import type { Node, Operators } from '../node.js';
import { kernel, MAYBE_NUMBER, MAYBE_TENSOR, NUMBER, TENSOR, type Kernel } from '../parameters.js';
import { axisOf, cast, dim, narrow, sameShape, widened } from '../values.js';

/**
 * Added to the imaginary part of STFT's first bin. PyTorch exports `angle` so that a negative number with none has the
 * phase -pi, where the model was trained on pi. onnxruntime's rounding errors hide that, and Kokoro relies on them.
 */
const NUDGE = 2 ** -60;

const counting = (count: number): Tensor => arange(count, { dtype: 'float64' });
const binCount = (length: number): number => Math.floor(length / 2) + 1;

/** Of [..., samples, 1 or 2], cut or padded to `length`. */
function transform(x: Tensor, length: number, isInverse: boolean): Tensor {
  checkShape(
    length > 0 && (dim(x, -1) === 1 || dim(x, -1) === 2),
    () => `needs a positive length and a last axis of 1 or 2, got ${String(length)} and ${showShape(x.shape)}`,
  );
  const kept = narrow(x, -2, 0, length);
  const shape = [...x.shape.slice(0, -2), length, 2];
  const widths = shape.map((size, axis) => [0, size - dim(kept, axis)]);
  return call('fourier', sameShape(shape, kept.shape) ? kept : kept.pad(widths), isInverse);
}

/** The real signal of half a spectrum. A bin that has a mirror image counts twice. */
function realInverse(half: Tensor, length: number): Tensor {
  const bins = narrow(half, -2, 0, binCount(length));
  const isMirrored = counting(dim(bins, -2)).mul(2).mod(length).ne(0);
  return narrow(transform(where(isMirrored.expandDims(1), bins.mul(2), bins), length, true), -1, 0, 1);
}

/** The sum of each coefficient times the cosine of its multiple of the angle. */
function cosineWindow(node: Node, ...coefficients: number[]): Kernel {
  const [isPeriodic, dtype] = [node.flag('periodic', true), node.dtype('output_datatype', 'float32')];
  return kernel([NUMBER], (size) => {
    checkShape(size >= 0, () => 'the size is negative');
    const angles = counting(size).mul((2 * Math.PI) / (isPeriodic ? size : size - 1));
    const terms = coefficients.map((coefficient, multiple) => angles.mul(multiple).cos().mul(coefficient));
    return terms.reduce((sum, term) => sum.add(term)).astype(dtype);
  });
}

export const SIGNALS: Operators = {
  DFT(node) {
    const [isInverse, isOneSided] = [node.flag('inverse'), node.flag('onesided')];
    const fallback = node.version < 20 ? node.int('axis', 1) : -2;
    return kernel([TENSOR, MAYBE_NUMBER, MAYBE_NUMBER], (x, given, named = fallback) => {
      const axis = axisOf(named, x.ndim);
      checkShape(axis < x.ndim - 1, () => 'the last axis holds the parts of each number');
      const length = given ?? (isInverse && isOneSided ? 2 * (dim(x, axis) - 1) : dim(x, axis));
      const rows = widened(x).moveaxis(axis, -2);
      const whole = isInverse && isOneSided ? realInverse(rows, length) : transform(rows, length, isInverse);
      const result = isInverse ? whole.div(length) : isOneSided ? narrow(whole, -2, 0, binCount(length)) : whole;
      return cast(result.moveaxis(-2, axis), x.dtype);
    });
  },
  STFT(node) {
    const isOneSided = node.flag('onesided', true);
    return kernel([TENSOR, NUMBER, MAYBE_TENSOR, MAYBE_NUMBER], (x, step, window, given) => {
      const length = given ?? window?.size ?? dim(x, 1);
      checkShape(
        (x.ndim === 2 || x.ndim === 3) && (!window || sameShape(window.shape, [length])),
        () => `needs a signal of [batch, samples, 1 or 2] and a window of ${String(length)}`,
      );
      // Vocoders divide the parts of a bin to get its phase. In float32, a weak bin often cancels to 0 / 0.
      const frames = cast(x.ndim === 2 ? x.expandDims(2) : x, 'float64').unfold(1, length, step);
      const spectra = transform((window ? frames.mul(window) : frames).swapaxes(2, 3), length, false);
      const bins = cast(isOneSided ? narrow(spectra, 2, 0, binCount(length)) : spectra, x.dtype);
      return bins.add(zeros(bins.shape.slice(2), { dtype: x.dtype }).set([0, 1], NUDGE));
    });
  },
  HannWindow: (node) => cosineWindow(node, 0.5, -0.5),
  BlackmanWindow: (node) => cosineWindow(node, 0.42, -0.5, 0.08),
  HammingWindow: (node) =>
    node.version < 29
      ? cosineWindow(node, 25 / 46, -21 / 46)
      : cosineWindow(node, node.float('alpha', 0.54), -node.float('beta', 0.46)),
  MelWeightMatrix(node) {
    const dtype = node.dtype('output_datatype', 'float32');
    return kernel([NUMBER, NUMBER, NUMBER, NUMBER, NUMBER], (count, length, rate, lowest, highest) => {
      checkShape(count >= 0 && length >= 0 && rate > 0, () => 'a count is negative, or the rate is not positive');
      // In units of mel / 1127.
      const [low, high] = [Math.log1p(lowest / 700), Math.log1p(highest / 700)];
      const pitches = counting(count + 2)
        .mul((high - low) / (count + 2))
        .add(low);
      const edges = pitches
        .expm1()
        .mul(700 * (length + 1))
        .floorDiv(rate);
      const from = (first: number): Tensor => narrow(edges, 0, first, first + count);
      const centre = from(1);
      const bins = counting(binCount(length)).expandDims(1);
      const width = where(bins.lt(centre), from(0), from(2)).sub(centre).abs();
      const distance = bins.sub(centre).abs();
      return where(distance.eq(0), 1, width.sub(distance).div(width).relu()).astype(dtype);
    });
  },
};
