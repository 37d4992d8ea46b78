// Resize and Upsample, an axis at a time. Coordinates are rounded as onnxruntime rounds them, since that decides ties.
import { isFloat } from '../../dtype.js';
import { where } from '../../functions/broadcast.js';
import { arange, zeros } from '../../functions/create.js';
import { call } from '../../runtime/call.js';
import { onDevice } from '../../runtime/devices.js';
import { countOf, range, showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape } from '../errors.js';
import type { Node, Operators } from '../node.js';
import { kernel, MAYBE_NUMBERS, NUMBERS, TENSOR } from '../parameters.js';
import { along, axisOf, dim, here } from '../values.js';

const { fround } = Math;

interface Axis {
  axis: number;
  inputs: number;
  outputs: number;
  scale: number;
  /** Of the region to crop, from 0 to 1. */
  start: number;
  end: number;
}

/** Output i lies at (i + shift) * span * factor / divisor + offset, in float32. */
type Placement = [shift: number, span: number, factor: number, divisor: number, offset: number];

const halfPixel = ({ scale }: Axis, offset = -0.5): Placement => [0.5, 1, 1, scale, offset];

function spanning({ inputs, outputs }: Axis, start: number, end: number): Placement {
  if (outputs === 1) return [0, 0, 0, 1, (fround(start + end) / 2) * (inputs - 1)];
  return [0, end - start, inputs - 1, outputs - 1, start * (inputs - 1)];
}

const PLACEMENTS = {
  half_pixel: halfPixel,
  half_pixel_symmetric: (axis: Axis) =>
    halfPixel(axis, fround((axis.inputs / 2) * (1 - fround(axis.outputs / fround(axis.scale * axis.inputs)))) - 0.5),
  pytorch_half_pixel: (axis: Axis) => (axis.outputs > 1 ? halfPixel(axis) : spanning(axis, 0, 0)),
  tf_half_pixel_for_nn: (axis: Axis) => halfPixel(axis, 0),
  asymmetric: ({ scale }: Axis): Placement => [0, 1, 1, scale, 0],
  align_corners: (axis: Axis) => spanning(axis, 0, axis.outputs > 1 ? 1 : 0),
  tf_crop_and_resize: (axis: Axis) => spanning(axis, axis.start, axis.end),
};

/** What is added to a position before it is rounded down. A position within 1e-6 of a half counts as a tie. */
const ROUNDINGS = { round_prefer_floor: 0.5 - 1e-6, round_prefer_ceil: 0.5 + 1e-6, floor: 0, ceil: 1 - 2 ** -26 };

const keysOf = <Key extends string>(table: Record<Key, unknown>): Key[] => Object.keys(table) as Key[];

/** On the host, since a GPU's division may round a tie the other way. */
function positionsOf(outputs: number, [shift, span, factor, divisor, offset]: Placement): Tensor {
  return onDevice('run', 'cpu', () => arange(shift, outputs))
    .mul(span)
    .mul(factor)
    .div(divisor)
    .add(offset);
}

type Numbers = readonly number[] | undefined;

function readAxes(node: Node): (x: Tensor, scales: Numbers, sizes: Numbers, region: Numbers) => Axis[] {
  const named = node.ints('axes', []);
  const policy = node.choice('keep_aspect_ratio_policy', ['stretch', 'not_larger', 'not_smaller']);
  return (x, scales = [], sizes = [], region) => {
    const axes = named.length > 0 ? named.map((axis) => axisOf(axis, x.ndim)) : range(x.ndim);
    checkShape(
      new Set(axes).size === axes.length &&
        scales.length + sizes.length === axes.length &&
        scales.length * sizes.length === 0 &&
        scales.every((scale) => scale > 0) &&
        sizes.every((size) => size >= 0) &&
        (!region || region.length === 2 * axes.length),
      () => `needs a positive scale or a size for each of the axes ${showShape(axes)}, and both ends of any crop`,
    );
    const ratios = sizes.map((size, index) => fround(size / dim(x, axes[index] as number)));
    const isUniform = sizes.length > 0 && policy !== 'stretch';
    const uniform = (policy === 'not_larger' ? Math.min : Math.max)(...ratios);
    return axes.map((axis, index) => {
      const inputs = dim(x, axis);
      const scale = isUniform ? uniform : ([...scales, ...ratios][index] as number);
      const scaled = fround(scale * inputs);
      const outputs = isUniform ? Math.round(scaled) : (sizes[index] ?? Math.floor(scaled));
      return { axis, inputs, outputs, scale, start: region?.[index] ?? 0, end: region?.[index + axes.length] ?? 1 };
    });
  };
}

function readResize(node: Node): (x: Tensor, scales: Numbers, sizes?: Numbers, region?: Numbers) => Tensor {
  const isOld = node.op === 'Upsample' || node.version < 11;
  const axesOf = readAxes(node);
  const radius = ['nearest', 'linear', 'cubic'].indexOf(node.choice('mode', ['nearest', 'linear', 'cubic']));
  const transform = isOld ? 'asymmetric' : node.choice('coordinate_transformation_mode', keysOf(PLACEMENTS));
  const rounding = isOld ? undefined : node.choice('nearest_mode', keysOf(ROUNDINGS));
  const [sharpness, filler] = [node.float('cubic_coeff_a', -0.75), node.float('extrapolation_value', 0)];
  const [antialiases, excludesOutside] = [node.flag('antialias'), node.flag('exclude_outside')];
  const crops = transform === 'tf_crop_and_resize';

  function resizeAxis(x: Tensor, each: Axis): Tensor {
    const { axis, inputs, outputs, scale } = each;
    const placement = PLACEMENTS[transform](each);
    const stretch = antialiases ? Math.max(1 / scale, 1) : 1;
    if (radius > 0) return call('resizeAxis', x, axis, outputs, placement, radius, sharpness, stretch, excludesOutside);
    const bias = ROUNDINGS[rounding ?? (scale < 1 ? 'ceil' : 'floor')];
    const positions = positionsOf(outputs, placement).astype('float64').add(bias);
    return x.take(here(positions.clip(0, inputs - 1).astype('int32')), axis);
  }

  return (x, scales, sizes, region) => {
    const all = axesOf(x, scales, sizes, crops ? (region ?? []) : undefined);
    const shape = x.shape.map((size, axis) => all.find((each) => each.axis === axis)?.outputs ?? size);
    if (shape.includes(0)) return zeros(shape, { dtype: x.dtype });
    checkShape(
      x.size > 0 && countOf(shape) < 2 ** 32,
      () => `cannot resize shape ${showShape(x.shape)} to ${showShape(shape)}`,
    );
    const isSameSize = all.every(({ inputs, outputs }) => inputs === outputs);
    const changed = all.filter(({ scale, start, end }) => (scale !== 1 && !isSameSize) || start !== 0 || end !== 1);
    // Shrinking from the first axis on, then growing from the last, gives the slow last axis the least data.
    const turn = ({ axis, scale }: Axis): number => (scale < 1 ? axis : 2 * x.ndim - axis);
    let result = changed.sort((a, b) => turn(a) - turn(b)).reduce(resizeAxis, x);
    for (const each of crops ? changed : []) {
      const positions = positionsOf(each.outputs, PLACEMENTS[transform](each));
      result = where(along(here(positions.clip(0, each.inputs - 1).eq(positions)), each.axis, x.ndim), result, filler);
    }
    return cast(isFloat(x.dtype) || !isFloat(result.dtype) ? result : result.round(), x.dtype);
  };
}

export const RESIZING: Operators = {
  Resize(node) {
    const resize = readResize(node);
    if (node.version < 11) return kernel([TENSOR, NUMBERS], (x, scales) => resize(x, scales));
    return kernel([TENSOR, MAYBE_NUMBERS, MAYBE_NUMBERS, MAYBE_NUMBERS], (x, region, scales, sizes) =>
      resize(x, scales, sizes, region),
    );
  },
  Upsample(node) {
    const resize = readResize(node);
    if (node.version >= 9) return kernel([TENSOR, NUMBERS], (x, scales) => resize(x, scales));
    const scales = node.floats('scales');
    return kernel([TENSOR], (x) => resize(x, scales));
  },
};
