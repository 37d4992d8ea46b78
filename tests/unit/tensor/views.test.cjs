// Views against a model that knows nothing of strides: a shape, and a function from an index to a place in the base.
const fc = require('fast-check');
const { arange, broadcastArrays, broadcastShapes, ones, tensor, tidy } = require('flattensor');
const { pack } = require('flattensor/nn');
const { expectError } = require('../../support/checks/expect.cjs');
const { build, counting, DTYPES, elementOf, sizeOf } = require('../../support/checks/naive.cjs');

const placesOf = ({ shape, at }) => [build(shape, (...index) => at(index))].flat(Infinity);
const inRowMajorOrder = (shape, places) => ({
  shape,
  at: (index) => places[index.reduce((flat, position, axis) => flat * shape[axis] + position, 0)],
});
const alongAxis = ({ shape, at }, axis, entries) => ({
  shape: shape.with(axis, entries.length),
  at: (index) => at(index.with(axis, entries[index[axis]])),
});

/** Python's `range(size)[start:stop:step]`, by filtering. */
function sliceEntries(size, start, stop, step) {
  const all = [...Array(size).keys()];
  const [from, to] = [start, stop].map((bound) => (bound < 0 ? bound + size : bound));
  const run =
    step > 0
      ? all.filter((entry) => entry >= (from ?? 0) && entry < (to ?? size))
      : all.filter((entry) => entry <= (from ?? size) && entry > (to ?? -1)).reverse();
  return run.filter((_, position) => position % step === 0);
}

/** Each takes a tensor, its model, an axis and a source of choices, and gives the next tensor and model. */
const STEPS = {
  range(x, model, axis, pick) {
    const bound = () => pick([undefined, undefined, undefined, undefined, -9, -2, -1, 0, 1, 2, 3, 9]);
    const range = [bound(), bound(), pick([1, 1, 2, -1, -1, -2, 3])];
    const view = x.slice(...Array(axis).fill(':'), pick([range, range.join(':')]));
    return [view, alongAxis(model, axis, sliceEntries(model.shape[axis], ...range))];
  },
  index(x, { shape, at }, axis, pick) {
    const entry = pick([...Array(shape[axis]).keys()]);
    const byEllipsis = x.slice('...', entry - shape[axis], ...Array(shape.length - axis - 1).fill([]));
    const model = { shape: shape.toSpliced(axis, 1), at: (index) => at(index.toSpliced(axis, 0, entry)) };
    return [pick([byEllipsis, x.unstack(axis)[entry]]), model];
  },
  flip: (x, model, axis) => [x.flip(axis), alongAxis(model, axis, [...Array(model.shape[axis]).keys()].reverse())],
  split(x, model, axis) {
    return [x.split([1, 3], axis)[1], alongAxis(model, axis, sliceEntries(model.shape[axis], 1, 3, 1))];
  },
  move(x, { shape, at }, axis, pick) {
    const target = pick([...shape.keys()]);
    const order = [...shape.keys()].toSpliced(axis, 1).toSpliced(target, 0, axis);
    const model = {
      shape: order.map((source) => shape[source]),
      at: (index) => at(shape.map((_, source) => index[order.indexOf(source)])),
    };
    return [pick([x.moveaxis(axis, target), x.transpose(order)]), model];
  },
  expand: (x, { shape, at }, axis) => [
    x.expandDims(axis),
    { shape: shape.toSpliced(axis, 0, 1), at: (index) => at(index.toSpliced(axis, 1)) },
  ],
  squeeze: (x, model) => [
    x.squeeze(),
    inRowMajorOrder(
      model.shape.filter((size) => size !== 1),
      placesOf(model),
    ),
  ],
  diagonal(x, model, axis, pick) {
    if (axis === 0) return [x, model];
    const offset = pick([-1, 0, 1]);
    const [row, column] = [Math.max(-offset, 0), Math.max(offset, 0)];
    const length = Math.min(model.shape[0] - row, model.shape[axis] - column);
    const shape = [...model.shape.toSpliced(axis, 1).slice(1), length];
    const at = (index) =>
      model.at([index.at(-1) + row, ...index.slice(0, -1)].toSpliced(axis, 0, index.at(-1) + column));
    return [x.diagonal(offset, { axis2: axis }), { shape, at }];
  },
};

/** After these a tensor may be a copy, or name an element twice, and so they serve reads only. */
const READING_STEPS = {
  reshape(x, model, axis, pick) {
    const size = sizeOf(model.shape);
    const first = pick([1, 2, 3, 4, 6, model.shape[axis]].filter((divisor) => size % divisor === 0));
    const shape = pick([[first, size / first], [size / first, 1, first], model.shape.toReversed()]);
    return [x.reshape(shape.with(0, -1)), inRowMajorOrder(shape, placesOf(model))];
  },
  broadcast(x, model) {
    const shape = [2, ...model.shape.map((size) => (size === 1 ? 2 : size))];
    return [
      x.broadcastTo(shape),
      { shape, at: (index) => model.at(model.shape.map((size, n) => index[n + 1] % size)) },
    ];
  },
  unfold(x, model, axis, pick) {
    const [size, step] = [Math.min(2, model.shape[axis]), pick([1, 2])];
    const shape = [...model.shape.with(axis, Math.floor((model.shape[axis] - size) / step) + 1), size];
    const at = (index) => model.at(index.slice(0, -1).with(axis, index[axis] * step + index.at(-1)));
    return [x.unfold(axis, size, step), { shape, at }];
  },
};

function randomView(base, steps, pick) {
  let [x, model] = [base, inRowMajorOrder(base.shape, [...Array(base.size).keys()])];
  for (let left = pick([1, 2, 3, 4, 5]); left > 0 && x.ndim > 0 && x.size > 0; left--) {
    [x, model] = steps[pick(Object.keys(steps))](x, model, pick([...model.shape.keys()]), pick);
  }
  return [x, model];
}

function forRandomChoices(check) {
  const property = fc.property(fc.gen(), (generate) => {
    tidy(() => void check((choices) => choices[generate(fc.nat, choices.length - 1)]));
  });
  fc.assert(property, { seed: 1, numRuns: 600, unbiased: true });
}

const randomBase = (pick, dtype) => counting(pick([[24], [5, 6], [3, 4, 5], [2, 1, 4, 6]]), dtype);

test('a chain of views reads what the model reads', () => {
  forRandomChoices((pick) => {
    const base = randomBase(pick, pick(DTYPES));
    const elements = base.flatten().toArray();
    const [view, { shape, at }] = randomView(base, { ...STEPS, ...READING_STEPS }, pick);
    expect([view.shape, view.toArray()]).toEqual([shape, build(shape, (...index) => elements[at(index)])]);
  });
});

test('a write through a chain of views changes those elements and no others', () => {
  forRandomChoices((pick) => {
    const base = randomBase(pick, pick(DTYPES));
    const expected = base.flatten().toArray();
    const [view, model] = randomView(base, STEPS, pick);
    placesOf(model).forEach((place, order) => (expected[place] = elementOf(base.dtype, 62 + order)));
    view.copyFrom(counting(view.shape, base.dtype, 62));
    expect(base.flatten().toArray()).toEqual(expected);
  });
});

test('a write under overlap acts as if its inputs were read first', () => {
  forRandomChoices((pick) => {
    const shape = pick([[9], [3, 4], [2, 3, 3], [4100], [70, 65]]);
    const base = arange(5 * sizeOf(shape) + 9, { dtype: pick(['float32', 'float64', 'int16']) }).mod(1000);
    const window = (mayRepeat) => {
      const strides = [];
      let reach = pick([1, 1, 2]);
      for (const axis of pick([[...shape.keys()], [...shape.keys()].reverse()])) {
        strides[axis] = reach * pick(mayRepeat ? [1, 1, -1, 0] : [1, 1, -1]);
        reach *= shape[axis];
      }
      const offset = strides.reduce(
        (sum, stride, axis) => sum - Math.min(stride, 0) * (shape[axis] - 1),
        pick([0, 1, 5]),
      );
      const at = (index) => index.reduce((place, position, axis) => place + position * strides[axis], offset);
      return [base.asStrided(shape, strides, offset), placesOf({ shape, at })];
    };
    const [[out, written], [a, firsts], [b, seconds]] = [window(false), window(true), window(true)];
    const [write, valueOf] = pick([
      [() => out.copyFrom(a), (first) => first],
      [() => a.sub(b, { out }), (first, second) => first - second],
      [() => a.sub(out, { out }), (first, _, own) => first - own],
    ]);
    const [before, expected] = [base.toTypedArray(), base.toTypedArray()];
    written.forEach((place, n) => (expected[place] = valueOf(before[firsts[n]], before[seconds[n]], before[place])));
    write();
    expect(base.data.findIndex((value, place) => value !== expected[place])).toBe(-1);
  });
});

test('reshape copies only if it must', () => {
  const x = counting([4, 6]);
  x.T.reshape([2, 3, 2, 2]).set([0, 0, 0, 0], 70);
  x.T.reshape([24]).fill(0);
  expect([x.get(0, 0), x.get(0, 1)]).toEqual([70, 2]);
});

test('asStrided stays within the storage', () => {
  const tail = arange(6).slice('2:');
  expect(tail.asStrided([2], [5], -2).toArray()).toEqual([0, 5]);
  const outside = [
    [[5], [1], 0],
    [[2], [-3], 0],
    [[1], [1], -3],
    [[3], [2 ** 31], 0],
    [[], [], 2 ** 32],
  ];
  for (const args of outside) expectError(() => tail.asStrided(...args), 'INDEX');
});

test('broadcastShapes and broadcastArrays', () => {
  expect(broadcastShapes([2, 1, 1], [0, 1], 3)).toEqual([2, 0, 3]);
  expect(broadcastArrays(tensor([[1], [2]]), tensor([3])).map((x) => x.toArray())).toEqual([
    [[1], [2]],
    [[3], [3]],
  ]);
  expectError(() => broadcastShapes([2], [3]), 'SHAPE');
  expectError(() => broadcastArrays(pack(ones([2, 2]))), 'ARGUMENT', /needs a tensor/);
});

test('a view that has no meaning is refused', () => {
  const x = ones([2, 3]);
  for (const shape of [[4], [-1, -1], [-1, 4], [-2, -3], [0, -1]]) expectError(() => x.reshape(shape), 'SHAPE');
  for (const items of [[2], [0, 0, 0], ['...', '...']]) expectError(() => x.slice(...items), 'INDEX');
  // A pattern that backtracks would never finish with this one.
  const spacious = `${' '.repeat(1e4)}:`.repeat(2) + `${' '.repeat(1e4)}a`;
  for (const item of ['::0', '1:2:3:4', ':::', '', '1 2', 'a', spacious, 0.5, true, undefined]) {
    expectError(() => x.slice(item), 'ARGUMENT');
  }
  for (const op of ['reshape', 'flip', 'squeeze', 'tile']) expectError(() => x[op](-1, 1), 'ARGUMENT', /in an array/);
  expectError(() => x.transpose([0, 0]), 'ARGUMENT');
  const misfits = [() => x.squeeze(0), () => x.broadcastTo([3]), () => x.split(2, 1), () => x.unfold(0, 3)];
  for (const misfit of [...misfits, () => x.flip(2)]) expectError(misfit, 'SHAPE');
});
