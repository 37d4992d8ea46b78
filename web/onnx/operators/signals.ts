// Fourier transforms, and the windows and filters that go with them.
import { isComplex } from '../../dtype.js';
import { counting, sumOfCosines, triangles } from '../../fft/curves.js';
import { binCount, transformRows } from '../../fft/rows.js';
import { zeros } from '../../functions/create.js';
import { call } from '../../runtime/call.js';
import { sameShape, showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape } from '../errors.js';
import type { Node, Operators } from '../node.js';
import { kernel, MAYBE_NUMBER, MAYBE_TENSOR, NUMBER, TENSOR, type Kernel } from '../parameters.js';
import { axisOf, dim, narrow, widened } from '../values.js';

/**
 * Added to the imaginary part of STFT's first bin. PyTorch exports `angle` so that a negative number with none has the
 * phase -pi, where the model was trained on pi. onnxruntime's rounding errors hide that, and Kokoro relies on them.
 */
const NUDGE = 2 ** -60;

/** The numbers of [..., 1 or 2]. */
function numbersOf(x: Tensor): Tensor {
  checkShape(dim(x, -1) === 1 || dim(x, -1) === 2, () => `needs a last axis of 1 or 2, got ${showShape(x.shape)}`);
  return dim(x, -1) === 1 ? x.squeeze(-1) : call('_fromPairs', x);
}

/** Along the last axis, which is cut or padded to suit `length`. The result has one more, for the parts. */
function transform(x: Tensor, length: number, isOneSided: boolean, isInverse: boolean): Tensor {
  checkShape(length > 0, () => `needs a positive length, got ${String(length)}`);
  const isReal = isOneSided && (isInverse || !isComplex(x.dtype));
  const result = transformRows(x, length, isReal, isInverse, isInverse ? 1 / length : 1);
  if (isReal && isInverse) return result.expandDims(-1);
  return call('_asPairs', isOneSided ? narrow(result, -1, 0, binCount(length)) : result);
}

function cosineWindow(node: Node, ...coefficients: number[]): Kernel {
  const [isPeriodic, dtype] = [node.flag('periodic', true), node.dtype('output_datatype', 'float32')];
  return kernel([NUMBER], (size) => {
    checkShape(size >= 0, () => 'the size is negative');
    return sumOfCosines(size, isPeriodic ? size : size - 1, coefficients).astype(dtype);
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
      const result = transform(numbersOf(widened(x)).moveaxis(axis, -1), length, isOneSided, isInverse);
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
      const wide = cast(x, 'float64');
      const frames = (x.ndim === 2 ? wide : numbersOf(wide)).unfold(1, length, step);
      const bins = cast(transform(window ? frames.mul(window) : frames, length, isOneSided, false), x.dtype);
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
      return triangles(edges, counting(binCount(length))).T.astype(dtype);
    });
  },
};
