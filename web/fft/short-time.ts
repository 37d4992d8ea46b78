// The short-time Fourier transform and its inverse, with PyTorch's meaning and defaults.
import { isComplex, type DType } from '../dtype.js';
import { fail } from '../errors.js';
import { checkNumbers } from '../functions/checks.js';
import { ones } from '../functions/create.js';
import { checkChoice, checkCount, checkFlag, checkOptions } from '../options.js';
import { showShape } from '../shapes.js';
import { cast, provided, runBeside, sizeAlong } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import { atLastAxis, binCount, resized, signalDType, spectrumDType, transformRows } from './rows.js';
import type { SignalOf, SpectrumOf } from './types.js';

/** What {@link stft} and {@link istft} must agree on. */
export interface FrameOptions {
  /** The length of each frame's transform. */
  nFft: number;
  /** The samples from one frame to the next. The default is a quarter of `nFft`. */
  hopLength?: number;
  /** The window's length. The default is `nFft`; a shorter window lies in the middle of its frame. */
  winLength?: number;
  /** A vector of `winLength`, such as a {@link hannWindow}. The default is all ones. */
  window?: Tensor;
  /** Whether the signal is padded so that frame t has its middle at `t * hopLength`. The default is true. */
  center?: boolean;
  /** Whether each direction divides by the root of `nFft`. The default is false. */
  normalized?: boolean;
  /** Whether there are only `nFft / 2 + 1` frequencies. The default is true for a real signal and window. */
  onesided?: boolean;
}

/** The options of {@link stft}. */
export interface StftOptions extends FrameOptions {
  /** How `center` pads: as by `pad`, whose `edge` and `wrap` PyTorch calls `replicate` and `circular`. The default is `reflect`. */
  padMode?: 'reflect' | 'constant' | 'replicate' | 'circular' | 'edge' | 'wrap' | 'symmetric';
}

/** The options of {@link istft}. */
export interface IstftOptions extends FrameOptions {
  /** The length to which the signal is cut, or padded with zeros. */
  length?: number;
  /** Whether the signal is complex, which needs both sides of the spectrum. The default is false. */
  returnComplex?: boolean;
}

const COMMON = ['nFft', 'hopLength', 'winLength', 'window', 'center', 'normalized', 'onesided'] as const;

/** PyTorch's bound on the sum of the squared windows over a sample. */
const LEAST_ENVELOPE = 1e-11;

const PAD_MODES = {
  reflect: 'reflect',
  constant: 'constant',
  replicate: 'edge',
  circular: 'wrap',
  edge: 'edge',
  wrap: 'wrap',
  symmetric: 'symmetric',
} as const;

/** `nFft` may also come before the other options. */
function readOptions<T extends FrameOptions>(
  op: string,
  first: T | number,
  second: object | undefined,
  known: readonly (keyof T & string)[],
): Partial<T> {
  if (typeof first === 'number') {
    const others = known.filter((name) => name !== 'nFft');
    return { ...checkOptions(op, second as T | undefined, others), nFft: first };
  }
  if (second !== undefined) fail('ARGUMENT', op, 'takes its options in one object');
  return checkOptions(op, first, known);
}

interface Frames {
  nFft: number;
  hop: number;
  /** As long as a frame. */
  window: Tensor;
  /** The padding at each end of the signal. */
  margin: number;
  isNormalized: boolean;
}

/** The window gets the precision of `x`. */
function framesOf(op: string, x: Tensor, options: Partial<FrameOptions>): Frames {
  checkNumbers(op, x);
  const nFft = checkCount(op, 'nFft', options.nFft);
  const { hopLength = Math.floor(nFft / 4), winLength = nFft, center = true, normalized = false } = options;
  if (checkCount(op, 'winLength', winLength) > nFft)
    fail('ARGUMENT', op, `winLength must be at most nFft, got ${String(winLength)} and ${String(nFft)}`);
  const { window = ones(winLength) } = options;
  checkNumbers(op, window);
  if (window.ndim !== 1 || window.size !== winLength)
    fail(
      'SHAPE',
      op,
      `the window must be a vector of winLength, ${String(winLength)}; got shape ${showShape(window.shape)}`,
    );
  const weights = cast(window, (isComplex(window.dtype) ? spectrumDType : signalDType)(x.dtype));
  const spare = (nFft - winLength) / 2;
  return {
    nFft,
    hop: checkCount(op, 'hopLength', hopLength),
    window: spare === 0 ? weights : weights.pad([[Math.floor(spare), Math.ceil(spare)]]),
    margin: checkFlag(op, 'center', center) ? Math.floor(nFft / 2) : 0,
    isNormalized: checkFlag(op, 'normalized', normalized),
  };
}

/** The spectra of a signal's overlapping frames: from `[..., samples]` to `[..., frequencies, frames]`. */
export function stft<D extends DType>(x: Tensor<D>, options: StftOptions): Tensor<SpectrumOf[D]>;
/** With `nFft` on its own, as in PyTorch. */
export function stft<D extends DType>(
  x: Tensor<D>,
  nFft: number,
  options?: Omit<StftOptions, 'nFft'>,
): Tensor<SpectrumOf[D]>;
export function stft(x: Tensor, first: StftOptions | number, second?: object): Tensor {
  const op = 'stft';
  const options = readOptions(op, first, second, [...COMMON, 'padMode']);
  return runBeside(op, [x], () => {
    const { nFft, hop, window, margin, isNormalized } = framesOf(op, x, options);
    const isReal = !isComplex(x.dtype) && !isComplex(window.dtype);
    const { padMode = 'reflect', onesided = isReal } = options;
    checkChoice(op, 'padMode', padMode, Object.keys(PAD_MODES));
    if (checkFlag(op, 'onesided', onesided) && !isReal) fail('DTYPE', op, 'onesided needs a real signal and window');
    const least = Math.max(nFft - 2 * margin, 1);
    if (sizeAlong(x, -1) < least)
      fail('SHAPE', op, `needs ${String(least)} or more samples along the last axis, got shape ${showShape(x.shape)}`);
    const signal = isComplex(x.dtype) ? x : cast(x, signalDType(x.dtype));
    const padded = margin === 0 ? signal : signal.pad(atLastAxis(x, margin, margin), { mode: PAD_MODES[padMode] });
    const frames = padded.unfold(-1, nFft, hop).mul(window);
    const spectra = transformRows(frames, nFft, onesided, false, isNormalized ? 1 / Math.sqrt(nFft) : 1);
    frames.dispose();
    return spectra.swapaxes(-1, -2).contiguous();
  });
}

/** The sum of `[..., frames, size]`, each `hop` later than the last. */
function overlapAdd(frames: Tensor, hop: number): Tensor {
  const batch = frames.shape.slice(0, -2);
  const [count, size] = [sizeAlong(frames, -2), sizeAlong(frames, -1)];
  const pieces = Math.ceil(size / hop);
  // Piece j of frame t goes to place t + j. Rows that are read one place short of their length shift by that much.
  const grid = resized(frames, pieces * hop).reshape([...batch, count, pieces, hop]);
  const rows = Math.min(count, pieces);
  const width = (count + pieces - 1) * hop;
  const widths = [...batch.map(() => [0, 0]), [0, 0], [0, rows], [0, 0]];
  const flat = (count > pieces ? grid.swapaxes(-2, -3) : grid).pad(widths).reshape([...batch, rows * (width + hop)]);
  const shifted = resized(flat, rows * width).reshape([...batch, rows, width]);
  return resized(shifted.sum(-2), size + hop * (count - 1));
}

/**
 * The inverse of {@link stft}, given the same options; for a changed spectrogram, the signal that fits it best.
 * It is an error if the windows leave a sample out.
 */
export function istft<D extends DType>(
  x: Tensor<D>,
  options: IstftOptions & { returnComplex?: false },
): Tensor<SignalOf[D]>;
/** With `nFft` on its own, as in PyTorch. */
export function istft<D extends DType>(
  x: Tensor<D>,
  nFft: number,
  options?: Omit<IstftOptions, 'nFft'> & { returnComplex?: false },
): Tensor<SignalOf[D]>;
/** For a signal that may be complex. */
export function istft(x: Tensor, ...options: [IstftOptions] | [number, Omit<IstftOptions, 'nFft'>]): Tensor;
export function istft(x: Tensor, first: IstftOptions | number, second?: object): Tensor {
  const op = 'istft';
  const options = readOptions(op, first, second, [...COMMON, 'length', 'returnComplex']);
  return runBeside(op, [x], () => {
    const { nFft, hop, window, margin, isNormalized } = framesOf(op, x, options);
    if (!isComplex(x.dtype)) fail('DTYPE', op, `needs a complex spectrogram, got ${x.dtype}`);
    const { length, returnComplex = false, onesided = sizeAlong(x, -2) !== nFft } = options;
    const bins = checkFlag(op, 'onesided', onesided) ? binCount(nFft) : nFft;
    if (sizeAlong(x, -2) !== bins || sizeAlong(x, -1) === 0)
      fail('SHAPE', op, `needs shape [..., ${String(bins)}, frames] with a frame or more, got ${showShape(x.shape)}`);
    if (checkFlag(op, 'returnComplex', returnComplex) && onesided)
      fail('ARGUMENT', op, 'returnComplex needs both sides of the spectrum');
    if (!returnComplex && isComplex(window.dtype)) fail('DTYPE', op, 'a complex window needs returnComplex');
    const end = length === undefined ? -margin || null : margin + checkCount(op, 'length', length, 0);

    const squares = window.square().broadcastTo([sizeAlong(x, -1), nFft]);
    const overlap = overlapAdd(squares, hop).slice([margin, end]);
    const advice = 'the windows overlap-add to zero at some sample; shorten hopLength or use center';
    const envelope = provided(op, overlap, overlap.abs().ge(LEAST_ENVELOPE), advice);
    const scale = 1 / (isNormalized ? Math.sqrt(nFft) : nFft);
    const frames = transformRows(x.swapaxes(-1, -2), nFft, !returnComplex, true, scale).mul(window);
    const signal = overlapAdd(frames, hop).slice('...', [margin, end]).div(envelope);
    return (length === undefined ? signal : resized(signal, length)).contiguous();
  });
}
