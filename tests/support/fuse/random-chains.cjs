// Seeded programs of random ops, over tensors that are large enough to be fused.
const { concat, Rng, TensorError, uniform, where, zeros } = require('flattensor');

const UNARY = `neg abs sign square reciprocal sqrt rsqrt floor round exp log sin tanh erf relu sigmoid isnan logicalNot
  bitwiseNot nanToNum clone contiguous detach`.split(/\s+/);
const CHEAP = 'add sub mul div maximum minimum'.split(' ');
const BINARY = 'pow mod floorDiv atan2 copysign nextafter eq lt ge logicalOr bitwiseXor isclose'.split(' ');
const REDUCTIONS = `sum sum sum mean mean prod min max nansum nanmean nanmax argmin argmax any all countNonzero var std
  norm logsumexp`.split(/\s+/);
const FLOATS = ['float32', 'float32', 'float32', 'float64', 'float16', 'bfloat16'];
const DTYPES = [...FLOATS, 'int32', 'uint8', 'int16', 'uint32', 'int64', 'bool'];
const SHAPES = [
  [20011],
  [131, 129],
  [5800, 3],
  [3, 5801],
  [2500, 7],
  [77, 75, 3],
  [9, 33, 57],
  [3, 2, 41, 70],
  [2, 9000],
  [900, 20],
  [70, 2100],
];
const SCALARS = [0, 1, 2, -3, 0.5, 1e-3, 70000, Infinity];

function chooser(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const below = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return Math.floor(((Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32) * count);
  };
  return { below, pick: (list) => list[below(list.length)] };
}

function broadcastsModestly(a, b) {
  const sizes = [1, 2, 3, 4, 5].map((axis) => [a.shape.at(-axis) ?? 1, b.shape.at(-axis) ?? 1]);
  const count = sizes.reduce((product, pair) => product * Math.max(...pair), 1);
  return count <= 200_000 && sizes.every(([first, second]) => first === second || first === 1 || second === 1);
}

/** Inputs of every layout that broadcast to one shape. With `isTraining` they are floats that require gradients. */
function inputsFor(seed, isTraining) {
  const { below, pick } = chooser(~seed);
  const full = pick(SHAPES);
  const usual = pick(FLOATS);
  const rng = new Rng(seed);
  return [0, 1, 2, 3].map((index) => {
    const shape = index < 2 ? full : full.map((size) => (below(2) ? size : 1)).slice(below(2));
    const dtype = below(4) ? usual : pick(isTraining ? FLOATS : DTYPES);
    const draw = (sizes) => uniform(sizes, { rng }).mul(6).sub(2).astype(dtype);
    const layouts = [
      () => draw(shape),
      () => draw(shape),
      () => draw(shape.toReversed()).T,
      () => draw(shape).flip(),
      () => draw([...shape, 2]).slice('...', 1),
    ];
    const input = pick(layouts)();
    input.requiresGrad = isTraining;
    return input;
  });
}

/** A function of those inputs, which does the same on each call. An op that is refused is noted, and skipped. */
const programFor = (seed) => (inputs) => {
  const { below, pick } = chooser(seed);
  const pool = [...inputs];
  const notes = [];
  const any = () => pick(pool);
  const latest = () => (below(4) ? pool.findLast((x) => x.size > 4000) : any());
  const partner = (x) => pick(pool.filter((each) => broadcastsModestly(x, each)));
  const operand = (x) => (below(3) ? partner(x) : pick(SCALARS));
  const axisOf = (x) => below(Math.max(x.ndim, 1));
  const along = (x, item) => x.slice(...Array(axisOf(x)).fill(':'), item);
  const arithmetic = [
    (x) => x[pick(CHEAP)](operand(x)),
    (x) => x[pick(CHEAP)](operand(x)),
    (x) => partner(x)[pick(CHEAP)](x),
    (x) => x[pick(CHEAP)](x),
    (x) => x[pick(UNARY)](),
    (x) => x[pick(BINARY)](operand(x)),
    (x) => x.astype(pick(DTYPES)),
    (x) => x.clip(-1, operand(x)),
    (x) => where(x.gt(0), operand(x), below(2) ? x.neg() : 1),
  ];
  const views = [
    (x) => x.T.add(1).T,
    (x) => x.moveaxis(axisOf(x), 0).neg(),
    (x) => x.flip(axisOf(x)).sub(x),
    (x) => along(x, pick(['1:', '::2', '::-1', '1:-1', 0, -1])),
    (x) => x.slice('1:').sub(x.slice(':-1')),
    (x) => x.reshape([-1]).abs().reshape(x.shape),
    (x) => x.reshape([x.shape.at(-1), -1]),
    (x) =>
      x
        .broadcastTo([2, ...x.shape])
        .mul(0.5)
        .slice(below(2)),
    (x) => x.diagonal(),
    (x) => x.unfold(axisOf(x), 2, 1 + below(2)).sum(-1),
  ];
  const reductions = [
    (x) => x[pick(REDUCTIONS)](axisOf(x), { keepdims: below(3) > 0 }),
    (x) => x[pick(REDUCTIONS)](-1, { keepdims: true }),
    (x) => x[pick(REDUCTIONS)](),
    (x) => x.T[pick(REDUCTIONS)](pick([0, -1, [0, -1]])),
  ];
  const others = [
    (x) => x.cumsum(axisOf(x)),
    (x) => concat([x.slice('1:'), x.slice(':1')]),
    (x) => (x.flatten().get(0) > 0 ? x.neg() : x.abs()),
    (x) => x[pick(CHEAP)](operand(x), { out: any() }),
    (x) => x.add(1, { out: zeros(x.shape.toReversed(), { dtype: pick(FLOATS) }).T }),
    (x) => any().copyFrom(x),
    () => along(any(), 0).fill(below(3)),
    () => void (any().data[below(5)] *= 2),
    () =>
      void (
        pool.length > 5 &&
        pool
          .splice(4 + below(pool.length - 5), 1)[0]
          .keep()
          .dispose()
      ),
  ];
  for (let left = pick([3, 6, 10, 20, 90]); left > 0; left--) {
    const act = pick(pick([arithmetic, arithmetic, arithmetic, arithmetic, arithmetic, views, reductions, others]));
    try {
      const result = act(latest());
      if (result && !pool.includes(result)) pool.push(result);
    } catch (error) {
      // A BigInt array refuses a number.
      if (!(error instanceof TensorError || error instanceof TypeError)) throw error;
      notes.push(error.message);
    }
  }
  return { results: [...new Set([pool.at(-1), any(), latest()])], notes };
};

module.exports = { inputsFor, programFor };
