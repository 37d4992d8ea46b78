// Interpolation and convolution of vectors.
import { isFloat, type DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { checkChoice, checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { sameShape, showShape } from '../shapes.js';
import { inChunks } from './chunks.js';
import { cast, operandFor, peerOfMean, promoted, provided, runBeside, widest } from './composed.js';
import type { Tensor } from './tensor.js';
import type { Operand } from './types.js';

/** The options of `interp`. */
export interface InterpOptions {
  /** The result below the first of `xp`. By default it is the first of `fp`. */
  left?: Operand;
  /** The result above the last of `xp`. By default it is the last of `fp`. */
  right?: Operand;
  /** Makes the function repeat, as of angles. `xp` may then be in any order, and `left` and `right` do not apply. */
  period?: number;
}

/** The options of `convolve`. */
export interface ConvolveOptions {
  /** `'full'`, the default, has every overlap; `'same'` the longer vector's length; `'valid'` only whole overlaps. */
  mode?: 'full' | 'same' | 'valid';
}

const where = (condition: Tensor, a: Operand, b: Operand): Tensor => call('where', condition, a, b);

export function interp<D extends DType>(given: Tensor, xp: Operand, fp: Operand, options?: InterpOptions): Tensor<D> {
  const op = 'interp';
  const { left, right, period } = checkOptions(op, options, ['left', 'right', 'period']);
  return runBeside(op, [given], () => {
    const peer = peerOfMean(given);
    // A list of knots is rounded as the points are, so that those which were equal stay so.
    const knots = operandFor(op, xp, peer);
    let [x, xs, ys] = [widest(op, given), widest(op, knots), widest(op, fp)];
    if (xs.ndim !== 1 || xs.size === 0 || !sameShape(xs.shape, ys.shape)) {
      fail(
        'SHAPE',
        op,
        `xp and fp must be vectors of one length above 0, got ${showShape(xs.shape)} and ${showShape(ys.shape)}`,
      );
    }
    if (period !== undefined) {
      if (!Number.isFinite(period) || period === 0) {
        fail('ARGUMENT', op, `period must be a finite number other than 0, got ${describe(period)}`);
      }
      const length = Math.abs(period);
      [x, xs] = [x.mod(length), xs.mod(length)];
      const order = xs.argsort();
      const wrapped = (values: Tensor, shift: number): Tensor =>
        call('concat', [values.slice('-1:').sub(shift), values, values.slice(':1').add(shift)], 0);
      [xs, ys] = [wrapped(xs.take(order), length), wrapped(ys.take(order), 0)];
    }
    const isRising = xs.ge(xs.pad([[1, 0]], { mode: 'edge' }).slice(':-1'));
    xs = provided(op, xs, isRising, 'xp must be in rising order, with no NaN');
    const place = xs.searchsorted(x, { side: 'right' });
    const [below, above] = [place.sub(1).maximum(0), place.minimum(xs.size - 1)];
    const isOutside = below.eq(above);
    const finite = xs.nanToNum();
    const [x0, y0, y1] = [finite.take(below), ys.take(below), ys.take(above)];
    const share = where(isOutside, 0, x.nanToNum().sub(x0)).div(where(isOutside, 1, finite.take(above).sub(x0)));
    let y: Tensor = y1.sub(y0).mul(share).add(y0);
    // An infinite value holds over the segments beside it, but not at their other ends.
    y = where(y.isnan(), where(share.eq(0), y0, y0.add(y1)), y);
    if (left !== undefined) y = where(x.lt(xs.slice(0)), left, y);
    if (right !== undefined) y = where(x.gt(xs.slice(-1)), right, y);
    return cast(where(x.isnan(), NaN, y), promoted(peer, knots, operandFor(op, fp, peer)));
  });
}

export function convolve<D extends DType>(x: Tensor, other: Operand, options?: ConvolveOptions): Tensor<D> {
  const op = 'convolve';
  const { mode = 'full' } = checkOptions(op, options, ['mode']);
  checkChoice(op, 'mode', mode, ['full', 'same', 'valid']);
  return runBeside(op, [x], () => {
    const y = operandFor(op, other, x);
    if (x.ndim > 1 || y.ndim > 1 || x.size * y.size === 0) {
      fail(
        'SHAPE',
        op,
        `needs two vectors that are not empty, got shapes ${showShape(x.shape)} and ${showShape(y.shape)}`,
      );
    }
    const dtype = promoted(x, y);
    const [long, short] = x.size < y.size ? [y, x] : [x, y];
    const reach = short.size - 1;
    const after = mode === 'full' ? reach : mode === 'same' ? reach >> 1 : 0;
    const widths: [number, number][] = [[mode === 'same' ? reach - after : after, after]];
    const signal = cast(long, dtype).flatten().pad(widths);
    const kernel = cast(short, dtype).flatten().flip().contiguous();
    // The padding's zeros times such a weight would be NaN, where there should be no term at all.
    // The GPU cannot say in time whether there is one.
    const isTainted = x.device === 'gpu' ? isFloat(dtype) : !kernel.isfinite().all().item();
    if (isFloat(dtype) && !isTainted) {
      return call(
        'conv1d',
        signal.expandDims(),
        kernel.expandDims([0, 1]),
        null,
        null,
        null,
        1,
        0,
        0,
        1,
        1,
        null,
      ).flatten();
    }
    const isInside = operandFor(op, true).broadcastTo(long.size).pad(widths);
    return inChunks(
      op,
      [signal, kernel, isInside],
      [signal.size - reach, kernel.size, 0],
      ([start, end], values, weights, mask) => {
        const windows = (of: Tensor): Tensor => of.slice([start, end + reach]).unfold(0, reach + 1);
        return isTainted
          ? where(windows(mask), windows(values).mul(weights), 0).sum(1)
          : windows(values).matmul(weights);
      },
    );
  });
}
