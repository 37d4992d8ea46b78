import { countOf } from '../../shapes.js';
import { copy, eachKernel, reshaped } from '../kernels/each.js';
import { reduceInto } from '../kernels/reductions.js';
import type { Attributes, Optional, Primitive } from '../primitive.js';
import { dim, narrowed, sizeOf, temporary, type Shape, type View } from '../views.js';
import { normalizedSource, statisticsInto, tryRows, type Divisor, type Groups } from './statistics.js';

/** Every kind takes x as four axes. The statistics and the weights have some of those, and size 1 along the rest. */
interface Plan {
  readonly groups: Groups;
  readonly shape: Shape;
  readonly ofGroups: Shape;
  readonly ofWeights: Shape;
}

function shapesOf({ kind, count }: Attributes<'Normalize'>, x: View): [Shape, Shape, Shape] {
  if (kind !== 'group' && kind !== 'batch') {
    const length = countOf(x.shape.slice(x.shape.length - count));
    const rows = sizeOf(x) / length;
    return [
      [1, rows, 1, length],
      [1, rows, 1, 1],
      [1, 1, 1, length],
    ];
  }
  const [batch, sets] = [dim(x, 0), kind === 'group' ? count : dim(x, 1)];
  const channels = dim(x, 1) / sets;
  const shape = [batch, sets, channels, countOf(x.shape.slice(2))];
  return [shape, [kind === 'group' ? batch : 1, sets, 1, 1], [1, sets, channels, 1]];
}

function planOf(attributes: Attributes<'Normalize'>, x: View): Plan {
  const { kind, eps } = attributes;
  const [shape, ofGroups, ofWeights] = shapesOf(attributes, x);
  const count = countOf(ofGroups);
  const divisor = kind === 'rms' || kind === 'length' ? kind : 'deviation';
  const groups: Groups = { divisor, eps, count, size: sizeOf(x) / count, run: countOf(shape.slice(2)) };
  return { groups, shape, ofGroups, ofWeights };
}

const shaped = (view: Optional, shape: Shape): Optional => view && reshaped(view, shape);

/** The two halves of a contiguous tensor, each in this shape. */
function halvesOf(both: View, shape: Shape): [View, View] {
  const rows = reshaped(both, [2, countOf(shape)]);
  return [reshaped(narrowed(rows, 0, 0, 1), shape), reshaped(narrowed(rows, 0, 1, 1), shape)];
}

function statisticsOf({ groups, ofGroups }: Plan, x: View, mean: Optional, variance: Optional, moments?: View) {
  if (mean) return { centre: shaped(mean, ofGroups), spread: shaped(variance, ofGroups) };
  const found = moments ?? temporary([2, groups.count], 'float32');
  statisticsInto(found, x, groups);
  const [centre, spread] = halvesOf(found, ofGroups);
  return { centre, spread };
}

const NORMAL = 'let factor = factor_of(centre, spread); let normal = normalized(x, centre, factor);';

const applyKernel = eachKernel<Divisor>(
  (_, { lanes }) => `${NORMAL} result.y = normal${lanes.weight ? ' * weight' : ''}${lanes.bias ? ' + bias' : ''};`,
  normalizedSource,
);

type Operands = [View, Optional, Optional, Optional, Optional, Optional];

/** @internal */
export const normalize: Primitive<'Normalize', Operands> = (attributes, operands, y) => {
  const [x, weight, bias, mean, variance, moments] = operands;
  if (sizeOf(y) === 0) return;
  const plan = planOf(attributes, x);
  const { groups, shape, ofWeights } = plan;
  const hasChannels = attributes.kind === 'group' || attributes.kind === 'batch';
  if (!hasChannels && !mean && !moments && tryRows(y, { x, weight, bias }, groups)) return;
  const statistics = statisticsOf(plan, x, mean, variance, moments);
  if (mean && variance && moments) {
    const [means, variances] = halvesOf(moments, mean.shape);
    copy(means, mean);
    copy(variances, variance);
  }
  applyKernel(groups.divisor, {
    shape,
    reads: { x: reshaped(x, shape), ...statistics, weight: shaped(weight, ofWeights), bias: shaped(bias, ofWeights) },
    writes: { y: reshaped(y, shape) },
    floats: { eps: groups.eps },
  });
};

const termsKernel = eachKernel<Divisor>(
  (_, { lanes }) =>
    `${NORMAL} result.plain = gradient${lanes.weight ? ' * weight' : ''}; result.weighted = result.plain * normal;`,
  normalizedSource,
);

// A sum that is not finite must not reach x through statistics that do not depend on x.
const THROUGH_STATISTICS = {
  deviation: 'direct - (plain + normal * weighted) / p.elements',
  rms: 'direct - normal * weighted / p.elements',
  length: 'select(direct - normal * weighted, direct, lt_f32(sqrt_f32(spread), p.eps * centre))',
};

const backwardKernel = eachKernel<Divisor>(
  (divisor, { lanes }) => /* wgsl */ `
  ${NORMAL}
  let direct = gradient${lanes.weight ? ' * weight' : ''};
  result.y = opaque((${lanes.plain ? THROUGH_STATISTICS[divisor] : 'direct'}) * factor)${divisor === 'length' ? ' * centre' : ''};`,
  normalizedSource,
);

type Gradients = [View, View, Optional, Optional, Optional, View];

/** @internal */
export const normalizeBackward: Primitive<'NormalizeBackward', Gradients> = ({ forward }, operands, result) => {
  const [gradient, x, given, mean, variance, totals] = operands;
  const plan = planOf(forward, x);
  const { groups, shape, ofGroups, ofWeights } = plan;
  const reads = {
    gradient: reshaped(gradient, shape),
    x: reshaped(x, shape),
    ...statisticsOf(plan, x, mean, variance),
  };
  const floats = { eps: groups.eps, elements: groups.size };
  const terms = temporary([2, ...shape], 'float32');
  const [weighted, plain] = halvesOf(terms, shape);
  /** Sums the gradient times the normalised x, and then the gradient, down to a shape. */
  const sumInto = (sums: View, kept: Shape, weight?: View): View => {
    termsKernel(groups.divisor, { shape, reads: { ...reads, weight }, writes: { weighted, plain }, floats });
    reduceInto(
      sums,
      'sum',
      terms,
      kept.reduce((axes, size, axis) => axes | (size === 1 ? 2 << axis : 0), 0),
    );
    return sums;
  };
  sumInto(totals, ofWeights);
  const weight = shaped(given, ofWeights);
  const sums = mean ? [] : halvesOf(sumInto(temporary([2, groups.count], 'float32'), ofGroups, weight), ofGroups);
  backwardKernel(groups.divisor, {
    shape,
    reads: { ...reads, weight, weighted: sums[0], plain: sums[1] },
    writes: { y: reshaped(result, shape) },
    floats,
  });
};
