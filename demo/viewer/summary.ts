// A tensor's statistics, histogram and heat map.
import { type Tensor, tensor, tidy, where, zeros } from 'flattensor';

const BINS = 48;
const HEAT_MAP_SIDE = 256;
const STRINGS_SHOWN = 50;

/** Statistics are gathered a part at a time, so that a large tensor needs little more than its own memory. */
const PART = 1 << 20;

export interface Distribution {
  finite: number;
  min: number;
  max: number;
  mean: number;
  deviation: number;
  histogram: number[];
}

export interface HeatMap {
  rows: number;
  columns: number;
  /** RGBA. Negative values are blue and positive ones orange, stronger as they grow; the others are grey. */
  colours: Uint8Array;
  isSampled: boolean;
}

export interface Summary {
  strings?: string[];
  notFinite?: number;
  /** Both are of the finite values, and are missing if there are none. */
  figures?: { distribution: Distribution; heatMap: HeatMap };
}

function mapFiniteParts<T>(values: Tensor, visit: (part: Tensor<'float64'>) => T): T[] {
  return Array.from({ length: Math.ceil(values.size / PART) }).flatMap((_, index) =>
    tidy(() => {
      const part = values.slice([index * PART, (index + 1) * PART]).astype('float64');
      const finite = part.maskedSelect(part.isfinite());
      return finite.size > 0 ? [visit(finite)] : [];
    }),
  );
}

const sumOf = (values: number[]) => values.reduce((sum, value) => sum + value, 0);

function distributionOf(values: Tensor): Distribution | undefined {
  const parts = mapFiniteParts(values, (part) => ({
    size: part.size,
    min: part.min().item(),
    max: part.max().item(),
    sum: part.sum().item(),
  }));
  if (parts.length === 0) return undefined;
  const finite = sumOf(parts.map(({ size }) => size));
  const min = Math.min(...parts.map((part) => part.min));
  const max = Math.max(...parts.map((part) => part.max));
  const mean = sumOf(parts.map(({ sum }) => sum)) / finite;
  const binsOf = (part: Tensor) =>
    part
      .sub(min)
      .div(max - min)
      .mul(BINS)
      .astype('int32')
      .minimum(BINS - 1);
  return tidy(() => {
    const counts = zeros([BINS]);
    const squares = mapFiniteParts(values, (part) => {
      counts.add(binsOf(part).bincount({ minlength: BINS }), { out: counts });
      return part.sub(mean).square().sum().item();
    });
    return { finite, min, max, mean, deviation: Math.sqrt(sumOf(squares) / finite), histogram: [...counts.data] };
  });
}

/** The first axis runs down, and the others across. */
function heatMapOf(values: Tensor, { min, max, mean, deviation }: Distribution): HeatMap {
  const squeezed = values.squeeze();
  const matrix = squeezed.reshape([squeezed.ndim > 1 ? (squeezed.shape[0] ?? 1) : 1, -1]);
  const sample = matrix.slice(...matrix.shape.map((size) => [0, size, Math.ceil(size / HEAT_MAP_SIDE)] as const));
  const cells = sample.astype('float64').expandDims(-1);
  // A few outliers would otherwise wash out all the rest.
  const fullStrength = Math.min(Math.max(-min, max), Math.abs(mean) + 3 * deviation) || 1;
  const hue = where(cells.lt(0), tensor([37, 118, 220, 0]), tensor([230, 106, 20, 0]));
  const colours = hue.add(
    cells
      .abs()
      .div(fullStrength)
      .minimum(1)
      .mul(tensor([0, 0, 0, 255])),
  );
  const [rows = 1, columns = 1] = sample.shape;
  const shown = where(cells.isfinite(), colours, tensor([128, 128, 128, 255])).astype('uint8');
  return { rows, columns, colours: shown.toTypedArray(), isSampled: sample.size < values.size };
}

export function summarize(values: Tensor): Summary {
  return tidy(() => {
    const flat = values.flatten();
    if (values.dtype === 'string') return { strings: flat.slice([0, STRINGS_SHOWN]).toArray() as string[] };
    const distribution = distributionOf(flat);
    return {
      notFinite: values.size - (distribution?.finite ?? 0),
      figures: distribution && { distribution, heatMap: heatMapOf(values, distribution) },
    };
  });
}
