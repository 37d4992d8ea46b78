// A picture of a real tensor, to which every value contributes.
import { concat, linspace, type Tensor, tensor, where } from 'flattensor';

import { count } from '../shared/format.js';
import type { Distribution } from './statistics.js';

export interface Picture {
  image: ImageData;
  /** The colours of the values from the least to the greatest. */
  scale: ImageData;
  /** Three planes as red, green and blue. */
  photo?: ImageData;
  caption: string;
  /** Whether its pixels are square, or it may be stretched. */
  isToScale: boolean;
}

interface Palette {
  pale: number;
  reach: number;
}

const SIDE = 256;
/** A lone value in a sparse matrix colours half of a cell, which must be large enough to see. */
const CELLS = 64;
const MOST_PLANES = 256;
const LEAST_PLANE_SIDE = 5;

const NEUTRAL = [238, 236, 228];
const NEGATIVE = [24, 92, 190];
const POSITIVE = [200, 78, 0];
const NOT_FINITE = [255, 0, 255];

/** As `[planes, rows, columns]`. */
function planesOf(values: Tensor): Tensor {
  const x = values.squeeze();
  const [first = 1, second = 1, third = 1] = x.shape;
  if (x.ndim === 3 && third <= 4 && Math.min(first, second) >= LEAST_PLANE_SIDE) return x.transpose([2, 0, 1]);
  const [rows = 1, columns = 1] = x.shape.slice(-2);
  const isStack = x.size <= MOST_PLANES * rows * columns && Math.min(rows, columns) >= LEAST_PLANE_SIDE;
  return x.reshape(x.ndim > 2 && isStack ? [-1, rows, columns] : [1, x.ndim > 1 ? first : 1, -1]);
}

/** Reduces each block of the last two axes, through views. The last blocks may be smaller. */
function pool(planes: Tensor, block: number[], reduce: 'min' | 'max'): Tensor {
  const poolLast = (x: Tensor, size = 1) => {
    const length = x.shape[2] ?? 0;
    const whole = length - (length % size);
    const blocks = x.unfold(2, size, size)[reduce](3);
    const pooled =
      whole < length ? concat([blocks, x.slice('...', [whole])[reduce](2, { keepdims: true })], 2) : blocks;
    return pooled.swapaxes(1, 2);
  };
  return poolLast(poolLast(planes, block[1]), block[0]);
}

/** Each cell as 2x2 pixels, with `low` on one diagonal and `high` on the other. */
function checker(low: Tensor, high: Tensor): Tensor {
  const [planes = 1, rows = 1] = low.shape;
  const isHigh = tensor([true, false, false, true], { shape: [2, 1, 2] });
  return where(isHigh, high.expandDims([2, 4]), low.expandDims([2, 4])).reshape([planes, 2 * rows, -1]);
}

/** Zero is pale, or else the end that is nearest to it. Colours are at full strength from `reach` on. */
function paletteFor(shown: Tensor, zero: number): Palette {
  const pale = Math.min(Math.max(zero || 0, 0), 1);
  const typical = Math.sqrt(Number(shown.maskedSelect(shown.isfinite()).sub(pale).square().mean().item()));
  // A few outliers would otherwise wash out all the rest.
  return { pale, reach: Math.min(Math.max(pale, 1 - pale), 3 * typical) || 1 };
}

/** RGBA for each place. */
function coloursOf(places: Tensor, { pale, reach }: Palette): Tensor {
  const distance = places.sub(pale).div(reach).expandDims(-1);
  const hue = where(distance.lt(0), tensor(NEGATIVE), tensor(POSITIVE));
  const colours = hue.sub(NEUTRAL).mul(distance.abs().minimum(1)).add(NEUTRAL);
  const opaque = where(distance.isfinite(), colours.round(), tensor(NOT_FINITE));
  return opaque.pad([...places.shape.map(() => [0, 0]), [0, 1]], { value: 255 }).astype('uint8');
}

/** Sets RGBA planes side by side and in rows, with clear gaps. */
function tile(planes: Tensor, across: number): Tensor {
  const [number = 1, rows = 1, columns = 1] = planes.shape;
  const [down, gap] = [Math.ceil(number / across), Math.ceil(columns / 32)];
  const padded = planes.pad([
    [0, down * across - number],
    [0, gap],
    [0, gap],
    [0, 0],
  ]);
  const grid = padded.reshape([down, across, rows + gap, -1]).swapaxes(1, 2);
  return grid.reshape([down * (rows + gap), -1, 4]).slice([0, -gap], [0, -gap]);
}

/** Call it in a `tidy`. */
export function pictureOf(values: Tensor, distribution: Distribution): Picture {
  const planes = planesOf(values);
  const [number = 1, rows = 1, columns = 1] = planes.shape;
  const across = number <= 4 ? number : Math.ceil(Math.sqrt(number));
  const room = Math.floor(SIDE / Math.ceil(Math.sqrt(number)));
  const isPooled = Math.max(rows, columns) > room;
  const blockOf = (size: number) =>
    Math.ceil((number > 1 ? Math.max(rows, columns) : size) / Math.min(room / 2, CELLS));
  const block = [rows, columns].map((size) => Math.min(size, blockOf(size)));
  const { place, zero } = distribution.range;
  const placesOf = (reduce: 'min' | 'max') => place(pool(planes, block, reduce));
  const places = isPooled ? checker(placesOf('min'), placesOf('max')) : place(planes);
  const palette = paletteFor(places, zero);

  const sentences = [
    number > 1 && `${count(number)} planes of ${count(rows)} × ${count(columns)}.`,
    number === 1 && rows > 1 && `The first axis runs down${values.squeeze().ndim > 2 ? ', and the rest across' : ''}.`,
    isPooled && `Each cell is chequered with the least and the greatest of ${block.map(count).join(' × ')} values.`,
    distribution.finite < values.size && 'Magenta is NaN or infinite.',
  ];
  return {
    image: tile(coloursOf(places, palette), across).toImageData(),
    scale: coloursOf(linspace(0, 1, SIDE).expandDims(0), palette).toImageData(),
    photo: number === 3 ? places.transpose([1, 2, 0]).toImageData() : undefined,
    caption: sentences.filter(Boolean).join(' '),
    isToScale: number > 1,
  };
}
