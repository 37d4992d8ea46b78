// Distances between two sets of points.
import type { DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { showShape } from '../shapes.js';
import { inChunks } from './chunks.js';
import { cast, floatOf, operandFor, promoted, runAs, sizeAlong } from './composed.js';
import type { Tensor } from './tensor.js';
import type { Operand } from './types.js';

const OP = 'cdist';
/** With no more points or features than this, a matrix product saves no time. */
const FEW = 8;
/** A longer row of results counts as this long, so that a chunk has enough rows to repay preparing the other points. */
const MAX_ROW_SIZE = 256;

const squaredNorms = (x: Tensor): Tensor => x.vecdot(x).expandDims(-1);

/**
 * Euclidean distances from |a|² + |b|² - 2ab, in float64 and about one of the points. Where that leaves less than
 * `share` of |a|², too many digits have cancelled, and the pair is subtracted after all. So is one that is not finite.
 */
function byProduct(a: Tensor, b: Tensor, share: number): Tensor {
  const origin = b.slice('...', ':1', ':').detach().astype('float64');
  const [left, right] = [a.sub(origin), b.sub(origin)];
  const norms = squaredNorms(left);
  const squares = left.mul(-2).matmul(right.matrixTranspose()).add(norms).add(squaredNorms(right).matrixTranspose());
  const isNear = squares.gt(norms.mul(share)).logicalAnd(squares.isfinite()).logicalNot();
  const places = isNear.flatten().nonzero()[0] as Tensor;
  const [n, m, depth] = [sizeAlong(a, -2), sizeAlong(b, -2), sizeAlong(a, -1)];
  const near = inChunks(
    OP,
    [a.reshape([-1, depth]), b.reshape([-1, depth]), places],
    [places.size, depth, 0],
    (range, x, y, all) => {
      const pairs = all.slice(range);
      const columns = pairs
        .floorDiv(n * m)
        .mul(m)
        .add(pairs.mod(m));
      return x.take(pairs.floorDiv(m), 0).sub(y.take(columns, 0)).norm(1);
    },
  );
  return cast(squares.maskedFill(isNear, 0).sqrt(), a.dtype).indexAdd(places, near);
}

export function cdist<D extends DType>(x: Tensor, other: Operand, options?: { p?: number }): Tensor<D> {
  const { p = 2 } = checkOptions(OP, options, ['p']);
  if (typeof p !== 'number' || !(p >= 0)) fail('ARGUMENT', OP, `p must be a number of at least 0, got ${describe(p)}`);
  return runAs(OP, () => {
    const y = operandFor(OP, other, x);
    const [n, m, depth] = [sizeAlong(x, -2), sizeAlong(y, -2), sizeAlong(x, -1)];
    if (x.ndim < 2 || y.ndim < 2 || sizeAlong(y, -1) !== depth) {
      fail(
        'SHAPE',
        OP,
        `needs shapes [..., n, d] and [..., m, d], got ${showShape(x.shape)} and ${showShape(y.shape)}`,
      );
    }
    const dtype = floatOf(promoted(x, y));
    // float32 would merge neighbouring 32-bit integers.
    const working = [x, y].some((each) => /64|int32/.test(each.dtype)) ? 'float64' : 'float32';
    const batch = call('broadcastShapes', x.shape.slice(0, -2), y.shape.slice(0, -2));
    const a = cast(x, working).broadcastTo([...batch, n, depth]);
    const b = cast(y, working).broadcastTo([...batch, m, depth]);
    const usesProduct = p === 2 && x.device === 'cpu' && Math.min(n, m, depth, a.size) > FEW;
    const rowSize = usesProduct ? Math.min(b.size / depth, MAX_ROW_SIZE) : b.size;
    const distances = inChunks(OP, [a, b.contiguous()], [n, rowSize, -2], (range, all, columns) => {
      const rows = all.slice('...', range, ':');
      if (usesProduct) return byProduct(rows, columns, dtype === 'float64' ? 2 ** -6 : 2 ** -22);
      return rows.expandDims(-2).sub(columns.expandDims(-3)).norm(-1, { ord: p });
    });
    return cast(distances, dtype);
  });
}
