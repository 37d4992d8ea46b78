import { range } from '../../shapes.js';
import { eachKernel, reshaped } from '../kernels/each.js';
import type { Optional, Primitive } from '../primitive.js';
import { asFloats } from '../shaders/kernel.js';
import { dim, sizeOf, stride, uploaded, type View } from '../views.js';
import { wide, wordsOf } from './wide.js';

const anglesKernel = eachKernel(
  (_, { lanes }) => /* wgsl */ `
  let place = add_f64(${wide('start')}, ${lanes.given ? 'given' : 'f64_of_i32(position / p.pairs)'});
  let turns = mul_f64(place, mul_f64(frequency, ${wide('per_radian')}));
  result.y = f32_of_f64(mul_f64(sub_f64(turns, round_f64(turns)), ${wide('turn')}));`,
);

/** @internal */
export const angles: Primitive<'Angles', [Optional, Optional]> = (attributes, [positions, frequencies], result) => {
  if (sizeOf(result) === 0) return;
  const { firstPosition, base } = attributes;
  const pairs = dim(result, 1);
  const frequency =
    frequencies ??
    uploaded(
      Float64Array.from(range(pairs), (pair) => base ** (-pair / pairs)),
      [pairs],
      'float64',
    );
  anglesKernel(null, {
    shape: result.shape,
    reads: {
      given: positions && { ...reshaped(positions, [dim(result, 0), 1]), lane: 'f64' },
      frequency: { ...frequency, lane: 'f64' },
    },
    writes: { y: result },
    ints: { pairs, start: wordsOf(firstPosition), per_radian: wordsOf(0.5 / Math.PI), turn: wordsOf(2 * Math.PI) },
  });
};

const rotateKernel = eachKernel<boolean>(
  (isInterleaved) => /* wgsl */ `
  let feature = position % p.features;
  result.y = x(row + feature * p.along);
  if (feature >= 2 * p.pairs) { return result; }
  let is_second = ${isInterleaved ? '(feature & 1) != 0' : 'feature >= p.pairs'};
  let at = position / p.features % p.positions * p.pairs + ${isInterleaved ? 'feature / 2' : 'feature % p.pairs'};
  let partner = x(row + (feature + select(1, -1, is_second) * ${isInterleaved ? '1' : 'p.pairs'}) * p.along);
  result.y = result.y * cosines(at) + select(-partner, partner, is_second) * sines(at);`,
);

/** @internal */
export const rotate: Primitive<'Rotate', [View, View, View]> = ({ isInterleaved }, [x, cosines, sines], result) => {
  rotateKernel(isInterleaved, {
    shape: result.shape,
    writes: { y: result },
    tables: { x: asFloats(x), cosines, sines },
    places: { row: x.strides.with(-1, 0) },
    ints: { features: dim(x, -1), along: stride(x, -1), positions: dim(sines, 0), pairs: dim(sines, 1) },
  });
};
