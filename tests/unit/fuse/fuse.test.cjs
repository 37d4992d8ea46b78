const { arange, fuse, grad, memory, noGrad, ones, stack, tensor, tidy, zeros } = require('flattensor');

const { expectClose, expectError, seededValues, usage } = require('../../support/checks/expect.cjs');
const { summaryOf } = require('../../support/fuse/same.cjs');
const { seededTensor } = require('../../support/layers/layer-inputs.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const SMALL = 20_000;
const LARGE = 300_000;

/** `makeInputs` is called for each, since `fn` may write to them. */
function expectSame(fn, makeInputs) {
  const outcomeOf = (run) =>
    tidy(() => {
      const inputs = makeInputs();
      return [...[run(...inputs)].flat(), ...inputs].map(summaryOf);
    });
  expect(outcomeOf(fuse(fn))).toEqual(outcomeOf(fn));
}

test('distances agree with a loop', () => {
  const [a, b] = [seededValues(3 * 101, 1), seededValues(3 * 203, 2)];
  const distances = fuse((x, y) => x.expandDims(1).sub(y).square().sum(-1).sqrt());
  const expected = Array.from({ length: 101 * 203 }, (_, index) => {
    const [i, j] = [Math.floor(index / 203), index % 203];
    return Math.hypot(...[0, 1, 2].map((k) => a[3 * i + k] - b[3 * j + k]));
  });
  expectClose(distances(tensor(a, { shape: [101, 3] }), tensor(b, { shape: [203, 3] })).toTypedArray(), expected);
});

test.each([
  ['distances in 3-D', '(a, b) => a.slice(":", ":3").expandDims(1).sub(b.slice(":", ":3")).square().sum(-1).sqrt()', 1],
  ['distances in 40-D', '(a, b) => a.expandDims(1).sub(b).square().sum(-1).sqrt()', 1],
  // It keeps two float64 totals for each line.
  ['a norm', '(a, b) => a.expandDims(1).sub(b).norm(-1)', 5],
  [
    'a cast and a view',
    '(a, b) => a.slice(":", ":1").mul(b.T.slice(0)).astype("float16").exp().T.astype("float32")',
    1,
  ],
  ['the epilogue of a product', '(a, b) => a.matmul(b.T).mul(2).tanh().add(1)', 1],
  ['two results', '(a, b) => { const c = a.slice(":", ":1").add(b.T.slice(0)).exp(); return [c, c.neg()]; }', 2],
  ['a total', '(a, b) => a.expandDims(1).sub(b).abs().mean()', 0],
  ['the nearest', '(a, b) => a.slice(":", ":1").sub(b.T.slice(0)).abs().argmin(1)', 0],
])('%s: memory grows by no intermediate tensor', (_, source, results) => {
  const growth = inFreshProcess(async ({ fuse, memory, ones }, start, text) => {
    await start({ threads: 1 });
    const [a, b] = [ones([2000, 40]), ones([2000, 40])];
    const before = memory().heapBytes;
    fuse((0, eval)(text))(a, b);
    return memory().heapBytes - before;
  }, source);
  expect(growth / 16e6).toBeLessThan(results + 0.25);
});

test('it follows shapes, dtypes, captured values and branches', () => {
  let scale;
  const fn = (x) => (x.mul(scale).sum().item() > 0 ? x.mul(scale).add(1) : x.neg().square());
  const fused = fuse(fn);
  for (const shape of [[3], [SMALL], [0, 5], [150, 170], []]) {
    for (const dtype of ['float32', 'float16', 'int32', 'float64']) {
      for (scale of [2, -3, ones(shape).neg()]) {
        const x = ones(shape, { dtype });
        expect(summaryOf(fused(x))).toEqual(summaryOf(fn(x)));
      }
    }
  }
});

test('it passes `this`, any arguments and any result, and frees all else but what is kept', () => {
  const x = seededTensor([SMALL]);
  const before = usage();
  let [kept, lost] = [];
  const model = {
    bias: 2,
    step: fuse(function ({ input }, name) {
      lost = input.mul(3);
      kept = lost.add(1).keep();
      return { [name]: [lost.add(this.bias)], count: 7 };
    }),
  };
  const { output, count } = model.step({ input: x }, 'output');
  expect([count, lost.isDisposed]).toEqual([7, true]);
  expect(usage()).toEqual({ tensors: before.tensors + 2, bytes: before.bytes + 2 * 4 * SMALL });
  const values = [...x.data];
  x.data.fill(0);
  expectClose(
    kept.data,
    values.map((value) => 3 * value + 1),
  );
  expectClose(
    output[0].data,
    values.map((value) => 3 * value + 2),
  );
});

test('a throw leaks nothing, and ends the fusion', () => {
  const x = seededTensor([SMALL]);
  expectError(() => fuse(() => x.add(1).mul(ones(3)))(), 'SHAPE', '^mul: cannot broadcast');
  expectError(() => fuse(() => x.astype('int32').pow(x.astype('int32').sub(1)))(), 'ARGUMENT', 'negative integer');
  expectError(() => fuse(3), 'ARGUMENT', '^fuse: needs a function');
  expectError(() => fuse(async () => x.add(1))(), 'ARGUMENT', '^fuse: the function must not be async');
  const before = memory().bytes;
  x.add(1);
  expect(memory().bytes - before).toBe(4 * SMALL);
});

test('with no memory for a result it says so, and what was kept is computed later or refused', () => {
  const outcome = inFreshProcess(async ({ fuse, memory, ones }, start) => {
    await start({ threads: 1, maxMemory: 32 << 20 });
    const x = ones(4000);
    const codeOf = (fn) => {
      try {
        return fn();
      } catch (error) {
        return error.code;
      }
    };
    let [small, large] = [];
    const failed = codeOf(
      fuse(() => {
        small = x.broadcastTo([10, 4000]).add(1).keep();
        large = x.expandDims(1).add(x).keep();
        return small.neg();
      }),
    );
    x.fill(5);
    const later = [codeOf(() => small.sum().item()), codeOf(() => large.get(0, 0))];
    return { failed, later, tensors: memory().tensors, next: fuse(() => x.expandDims(1).add(x).max())().item() };
  });
  expect(outcome).toEqual({ failed: 'OUT_OF_MEMORY', later: [80_000, 'OUT_OF_MEMORY'], tensors: 4, next: 10 });
});

describe.each([SMALL, LARGE])('writes to an operand of %i elements that an op has yet to read', (size) => {
  const writes = {
    fill: (x) => x.slice('5:9').fill(7),
    set: (x) => x.set([5], 7),
    out: (x) => x.mul(x.add(1), { out: x }),
    'a shifted copy': (x) => x.slice('1:').copyFrom(x.slice(':-1').mul(2)),
    data: (x) => (x.data[5] = 7),
  };

  test.each(
    Object.keys(writes).flatMap((name) => [
      [name, false],
      [name, true],
    ]),
  )('%s, with data taken before: %s', (name, isExposed) => {
    const fn = (x) => {
      const before = x.mul(2).add(x.flip());
      const part = x.slice(':9000').neg();
      writes[name](x);
      const between = x.add(1);
      writes[name](x);
      return [before, part, between.sub(x)];
    };
    expectSame(fn, () => [seededTensor([size])].filter((x) => !isExposed || x.data));
  });

  test('a typed array that is taken inside may be written at any time', () => {
    const fn = (x) => {
      const { data } = x;
      return stack([1, 2, 3].map((value) => (data.fill(value, 3, 4), x.mul(2))));
    };
    expectSame(fn, () => [seededTensor([size])].filter((x) => x.data));
  });

  test('one from outside may be written once the ops have run', () => {
    const x = zeros(size);
    const { data } = x;
    const sums = fuse(() => [1, 2, 3].map((value) => ((data[7] = value), x.mul(2).sum().item())))();
    expect(sums).toEqual([2, 4, 6]);
  });
});

test('a write through a typed array from outside gives the plain values, or for a large tensor an error', () => {
  const writing = (x, after = () => {}) => {
    const { data } = x;
    return fuse(() => {
      const doubled = x.mul(2);
      data[x.size - 1] = 5;
      after();
      return doubled.add(x);
    });
  };
  expect(writing(ones(SMALL))().get(-1)).toBe(7);
  const nudged = ones(LARGE);
  const { data } = nudged;
  const difference = fuse(() => {
    const before = nudged.square();
    data[3] = 2;
    const after = nudged.square();
    data[3] = 1;
    return after.sub(before);
  });
  expectError(difference, 'ARGUMENT', 'written through a typed array');
  for (const after of [() => {}, (x) => x.set([0], 3), (x) => x.data]) {
    const x = ones(LARGE + 1);
    expectError(
      writing(x, () => after(x)),
      'ARGUMENT',
      'written through a typed array',
    );
  }
});

test('long chains, many operands and repeated stencils are cut into parts', () => {
  const inputs = () => [seededTensor([150, 140])];
  const repeat = (count, step) => (x) => Array.from({ length: count }).reduce((y, _, index) => step(y, index, x), x);
  expectSame(
    repeat(3000, (y, index) => y.mul(0.5).add(index % 50)),
    inputs,
  );
  expectSame(
    repeat(100, (y, index, x) => x.roll(index).sub(y)),
    inputs,
  );
  expectSame(
    repeat(200, (y) => y.astype('float16').mul(y.astype('bfloat16')).sin().add(y)),
    inputs,
  );
  expectSame(
    repeat(40, (y) => y.slice('2:').add(y.slice(':-2')).sub(y.slice('1:-1'))),
    inputs,
  );
});

test('a chain does not hold on to every input of a loop', () => {
  const before = memory().bytes;
  let peak = 0;
  const total = fuse(() => {
    let sum = zeros(LARGE);
    for (let step = 0; step < 40; step++) {
      const previous = sum;
      sum = tidy(() => previous.add(arange(LARGE)));
      previous.dispose();
      peak = Math.max(peak, memory().bytes - before);
    }
    return sum;
  })();
  expect(total.get(10)).toBe(400);
  expect(peak / (4 * LARGE)).toBeLessThan(12);
});

test.each([
  ['sum', [700, 900]],
  ['var', [3, 70_000]],
  ['argmax', [70_000, 5]],
  ['logsumexp', [40, 30, 23, 20]],
  ['norm', [2100, 300]],
])('%s over each axis of %j has the plain bits', (name, shape) => {
  for (const dtype of ['float32', 'float64', 'float16']) {
    const axes = [undefined, ...shape.keys(), [0, -1]];
    // The norm's squares then overflow.
    const offset = name === 'norm' && dtype === 'float32' ? 1e30 : 0.1;
    const fn = (x, y) => axes.map((axis) => x.mul(y).add(offset)[name](axis));
    expectSame(fn, () => [seededTensor(shape).astype(dtype), seededTensor(shape.slice(-1), 2).astype(dtype)]);
  }
});

test('gradients follow the formula, from outside and from inside, and calls nest', () => {
  const x = seededTensor([SMALL]);
  const inner = fuse((value) => value.mul(3).tanh());
  const loss = (value) => inner(value).square().sum();
  const expected = [...x.toTypedArray()].map((value) => 6 * Math.tanh(3 * value) * (1 - Math.tanh(3 * value) ** 2));
  expectClose(grad(fuse(loss))(x).data, expected, { atol: 1e-5 });
  expectClose(fuse(grad(loss))(x).data, expected, { atol: 1e-5 });

  const weight = x.clone();
  weight.requiresGrad = true;
  fuse(() => {
    loss(weight).backward();
    noGrad(() => weight.sub(weight.grad.mul(0.1), { out: weight }));
  })();
  expectClose(
    weight.toTypedArray(),
    [...x.data].map((value, index) => value - 0.1 * expected[index]),
    { atol: 1e-5 },
  );
});

test.each(['float16', 'bfloat16'])('%s is rounded between ops, at every value, tie and neighbour of a tie', (dtype) => {
  const steps = dtype === 'float16' ? [0, 0xfff, 0x1000, 0x1001] : [0, 0x7fff, 0x8000, 0x8001];
  const bits = Uint32Array.from({ length: 4 * 2 ** 19 }, (_, index) => (index >> 2) * 2 ** 13 + steps[index & 3]);
  expectSame(
    (x) => x.astype(dtype).astype('float32'),
    () => [tensor(new Float32Array(bits.buffer))],
  );
});

test('a chain that is reduced may be larger than memory', () => {
  const count = 33_000;
  const total = fuse((x) => x.expandDims(1).sub(x).abs().max(1).astype('float64').sum())(arange(count));
  expect(total.item()).toBe(((3 * count - 2) * count) / 4);
});
