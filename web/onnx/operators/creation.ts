// Operators that make tensors.
import { dtypeCode, isFloat, isHalf, type DType } from '../../dtype.js';
import { where } from '../../functions/broadcast.js';
import { arange, zeros } from '../../functions/create.js';
import { categorical, normal, uniform } from '../../functions/random.js';
import { Rng } from '../../functions/rng.js';
import { call } from '../../runtime/call.js';
import { showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, reject } from '../errors.js';
import type { Node, Operator, Operators } from '../node.js';
import { HOST_TENSOR, kernel, MAYBE_NUMBER, MAYBE_TENSOR, NUMBER, NUMBERS, SHAPED, TENSOR } from '../parameters.js';
import { along, dim, here } from '../values.js';

const RANDOM = { isRandom: true };

/** A node with a seed repeats its stream each time that the model is loaded. */
const rngOf = (node: Node): Rng =>
  node.has('seed') ? new Rng(new BigUint64Array(Float64Array.of(node.float('seed')).buffer)[0]) : new Rng();

const dtypeOf = (node: Node): DType | undefined => (node.has('dtype') ? node.dtype('dtype') : undefined);

type Draw = (shape: readonly number[], dtype: 'float32') => Tensor;

function drawNormal(node: Node): Draw {
  const options = { mean: node.float('mean', 0), std: node.float('scale', 1), rng: rngOf(node) };
  return (shape, dtype) => normal(shape, { ...options, dtype });
}

function drawUniform(node: Node): Draw {
  const options = { low: node.float('low', 0), high: node.float('high', 1), rng: rngOf(node) };
  return (shape, dtype) => uniform(shape, { ...options, dtype });
}

const random =
  (drawOf: (node: Node) => Draw): Operator =>
  (node) => {
    const [draw, shape, dtype] = [drawOf(node), node.ints('shape'), node.dtype('dtype', 'float32')];
    return kernel([], () => draw(shape, dtype as 'float32'), RANDOM);
  };

const randomLike =
  (drawOf: (node: Node) => Draw): Operator =>
  (node) => {
    const [draw, dtype] = [drawOf(node), dtypeOf(node)];
    return kernel([SHAPED], (like) => draw(like.shape, (dtype ?? like.dtype) as 'float32'), RANDOM);
  };

export const CREATION: Operators = {
  ConstantOfShape: () =>
    kernel([NUMBERS, MAYBE_TENSOR], (shape, value) => (value?.reshape([]) ?? zeros([])).broadcastTo(shape)),
  EyeLike(node) {
    const [offset, dtype] = [node.int('k', 0), dtypeOf(node)];
    return kernel([SHAPED], (like) => {
      checkShape(like.shape.length === 2, () => `needs a matrix, got shape ${showShape(like.shape)}`);
      return call('eye', dim(like, 0), dim(like, 1), offset, dtypeCode('run', dtype ?? like.dtype));
    });
  },
  Range(node) {
    const stash = node.dtype('stash_type', 'float32');
    return kernel([HOST_TENSOR, HOST_TENSOR, HOST_TENSOR], (start, limit, delta) => {
      const { dtype } = start;
      const [first, end, step] = [start.item(), limit.item(), delta.item()];
      if (!isFloat(dtype)) return call('arange', first, end, step, dtypeCode('run', dtype));
      const count = Math.ceil((Number(end) - Number(first)) / Number(step));
      if (!Number.isFinite(count)) reject('ARGUMENT', 'the range has no end');
      const counts = arange(0, Math.max(count, 0), 1, { dtype: isHalf(dtype) ? stash : dtype });
      return cast(counts.mul(here(delta).reshape([])).add(here(start).reshape([])), dtype);
    });
  },
  OneHot(node) {
    const axis = node.int('axis', -1);
    return kernel([TENSOR, NUMBER, TENSOR], (given, depth, values) => {
      checkShape(values.size === 2 && depth >= 1, () => 'needs a positive depth, and an off and an on value');
      const [off, on] = values.flatten().unstack() as [Tensor, Tensor];
      const indices = cast(given, 'int64').expandDims(axis);
      const classes = along(arange(0, Math.trunc(depth), 1, { dtype: 'int64' }), axis, indices.ndim);
      return where(where(indices.lt(0), indices.add(Math.trunc(depth)), indices).eq(classes), on, off);
    });
  },
  Trilu(node) {
    const name = node.flag('upper', true) ? 'triu' : 'tril';
    return kernel([TENSOR, MAYBE_NUMBER], (x, offset = 0) =>
      call(name, x, Math.max(Math.min(offset, 2 ** 32), -(2 ** 32))),
    );
  },
  RandomNormal: random(drawNormal),
  RandomUniform: random(drawUniform),
  RandomNormalLike: randomLike(drawNormal),
  RandomUniformLike: randomLike(drawUniform),
  Bernoulli(node) {
    const [rng, dtype] = [rngOf(node), dtypeOf(node)];
    return kernel(
      [TENSOR],
      (chance) =>
        uniform(chance.shape, { rng })
          .lt(chance)
          .astype(dtype ?? chance.dtype),
      RANDOM,
    );
  },
  Multinomial(node) {
    const [options, dtype] = [{ samples: node.int('sample_size', 1), rng: rngOf(node) }, node.dtype('dtype', 'int32')];
    return kernel([TENSOR], (logits) => cast(categorical(logits, options), dtype), RANDOM);
  },
};
