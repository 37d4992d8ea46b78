// A tensor's statistics. Neither their arithmetic nor their text may lose a digit that tells two values apart.
import { type DType, dtypeInfo, type Tensor, tensor, tidy, zeros } from 'flattensor';

const BINS = 48;
const DIGITS = 4;

/** Statistics are gathered a part at a time, so that a large tensor needs little more than its own memory. */
const PART = 1 << 20;

/** What the finite values of a real tensor span. */
export interface Range {
  min: string;
  max: string;
  /** Each value's place as float64, from 0 at `min` to 1 at `max`. */
  place: (values: Tensor) => Tensor;
  /** The place of zero, which may lie outside. */
  zero: number;
  /** Turns a distance between places into one between values. */
  stretch: (distance: number) => number;
  showMean: (deviation: number) => string;
}

export interface Distribution {
  finite: number;
  range: Range;
  mean: string;
  deviation: string;
  histogram: number[];
}

const rounded = (value: number, digits: number) => {
  const near = Number(value.toPrecision(digits));
  return Number.isFinite(near) ? near : value;
};

/** The shortest text that reads back as this float of this dtype. */
export function showFloat(value: number, dtype: DType): string {
  if (Object.is(value, -0)) return '-0';
  if (dtype === 'float64' || !Number.isFinite(value)) return String(value);
  // A 16-bit float is shown as the float32 that it equals.
  const candidates = Array.from({ length: 9 }, (_, index) => rounded(value, index + 1));
  return String(candidates.find((candidate) => Math.fround(candidate) === value));
}

function mapFiniteParts<T>(values: Tensor, visit: (part: Tensor) => T): T[] {
  return Array.from({ length: Math.ceil(values.size / PART) }).flatMap((_, index) =>
    tidy(() => {
      const part = values.slice([index * PART, (index + 1) * PART]);
      const finite = part.maskedSelect(part.isfinite());
      return finite.size > 0 ? [visit(finite)] : [];
    }),
  );
}

const sumOf = (values: number[]) => values.reduce((sum, value) => sum + value, 0);

function floatRange(values: Tensor, finite: number, min: number, max: number): Range {
  // In this unit no sum overflows. It is a power of two, so that dividing by it rounds nothing.
  const unit = 2 ** Math.min(Math.floor(Math.log2(Math.max(-min, max) || 1)), 1023);
  const inUnits = (part: Tensor) => part.astype('float64').div(unit);
  const [low, width] = [min / unit, max / unit - min / unit];
  const mean = (sumOf(mapFiniteParts(values, (part) => inUnits(part).sum().item())) / finite) * unit;
  return {
    min: showFloat(min, values.dtype),
    max: showFloat(max, values.dtype),
    place: (part) =>
      inUnits(part)
        .sub(low)
        .div(width || 1),
    zero: -low / width,
    stretch: (distance) => distance * width * unit,
    showMean(deviation) {
      if (width === 0) return showFloat(min, values.dtype);
      const sharedDigits = Math.max(0, Math.floor(Math.log10(Math.abs(mean) / deviation)) || 0);
      return String(rounded(mean, Math.min(17, DIGITS + sharedDigits)));
    },
  };
}

/** To four decimals, from a quotient that is too long for a double. */
function showQuotient(sum: bigint, count: bigint): string {
  const size = sum < 0n ? -sum : sum;
  if (size < count) return String(rounded(Number(sum) / Number(count), DIGITS));
  const digits = String((size * 20_000n + count) / (2n * count));
  return `${sum < 0n ? '-' : ''}${digits.slice(0, -4)}${`.${digits.slice(-4)}`.replace(/\.?0*$/, '')}`;
}

function integerRange(values: Tensor, min: bigint, max: bigint): Range {
  const width = Number(max - min);
  // The halves of 64-bit integers are summed apart, so that neither sum wraps.
  const sums = mapFiniteParts(values, (part) => {
    const wide = part.dtype === 'uint64' ? part : part.astype('int64');
    const sum = (half: Tensor) => half.sum().item() as bigint;
    return (sum(wide.bitwiseRightShift(32)) << 32n) + sum(wide.bitwiseAnd(0xffff_ffff));
  });
  const origin = () => tensor(BigInt.asUintN(64, min), { dtype: 'uint64' });
  return {
    min: String(min),
    max: String(max),
    place: (part) =>
      part
        .astype('uint64')
        .sub(origin())
        .astype('float64')
        .div(width || 1),
    zero: -Number(min) / width,
    stretch: (distance) => distance * width,
    showMean: () =>
      showQuotient(
        sums.reduce((a, b) => a + b),
        BigInt(values.size),
      ),
  };
}

/** Of the finite values of a real vector, if it has any. */
export function distributionOf(values: Tensor): Distribution | undefined {
  const parts = mapFiniteParts(values, (part) => ({
    size: part.size,
    min: part.min().item() as number | bigint,
    max: part.max().item() as number | bigint,
  }));
  if (parts.length === 0) return undefined;
  const finite = sumOf(parts.map(({ size }) => size));
  const min = parts.map((part) => part.min).reduce((a, b) => (b < a ? b : a));
  const max = parts.map((part) => part.max).reduce((a, b) => (b > a ? b : a));
  const range =
    dtypeInfo(values.dtype).kind === 'float'
      ? floatRange(values, finite, Number(min), Number(max))
      : integerRange(values, BigInt(min), BigInt(max));

  const centre = sumOf(mapFiniteParts(values, (part) => Number(range.place(part).sum().item()))) / finite;
  using counts = zeros([BINS], { dtype: 'int32' });
  const squares = mapFiniteParts(values, (part) => {
    const places = range.place(part);
    const bins = places
      .mul(BINS)
      .astype('int32')
      .minimum(BINS - 1);
    counts.add(bins.bincount({ minlength: BINS }), { out: counts });
    return Number(places.sub(centre).square().sum().item());
  });
  const deviation = range.stretch(Math.sqrt(sumOf(squares) / finite));
  const texts = { mean: range.showMean(deviation), deviation: String(rounded(deviation, DIGITS)) };
  return { finite, range, ...texts, histogram: [...counts.data] };
}
