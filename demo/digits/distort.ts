// Makes scanned digits as various as those drawn with a mouse or a finger.
import { arange, type Rng, type Tensor, uniform } from 'flattensor';

import { PIXELS, SIDE } from '../mnist/digits.js';

const CENTRE = (SIDE - 1) / 2;

/** Samples `[count, 784]` images between their pixels. The edge is paper, so what lies outside is too. */
function sample(images: Tensor, x: Tensor, y: Tensor): Tensor {
  const split = (position: Tensor) => {
    const inside = position.add(CENTRE).clip(0, SIDE - 1.001);
    const whole = inside.floor();
    return { whole, fraction: inside.sub(whole) };
  };
  const [column, row] = [split(x), split(y)];
  const corner = row.whole.mul(SIDE).add(column.whole).astype('int32');
  const at = (offset: number) => images.takeAlongAxis(corner.add(offset), 1);
  const mix = (from: Tensor, to: Tensor, share: Tensor) => to.sub(from).mul(share).add(from);
  return mix(mix(at(0), at(1), column.fraction), mix(at(SIDE), at(SIDE + 1), column.fraction), row.fraction);
}

/** Slants, stretches, shifts and bends each of `[count, 784]` images at random, and changes its pen's width. */
export function distort(images: Tensor, rng: Rng): Tensor {
  const [count = 0] = images.shape;
  const random = (low: number, high: number) => uniform([count, 1], { low, high, rng });
  const x = arange(PIXELS).mod(SIDE).sub(CENTRE);
  const y = x.reshape([SIDE, SIDE]).T.flatten();
  const wave = (along: Tensor) =>
    along
      .mul(random(0.15, 0.45))
      .add(random(0, 2 * Math.PI))
      .sin()
      .mul(random(0, 1.2));
  const fromX = x
    .mul(random(0.75, 1.3))
    .add(y.mul(random(-0.35, 0.35)))
    .add(random(-1.2, 1.2))
    .add(wave(y));
  const fromY = y
    .mul(random(0.92, 1.12))
    .add(x.mul(random(-0.22, 0.22)))
    .add(random(-1.2, 1.2))
    .add(wave(x));
  return sample(images, fromX, fromY).sub(random(0, 0.3)).mul(random(1.1, 2.2)).clip(0, 1);
}
