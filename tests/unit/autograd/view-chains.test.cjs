// A part of a chain of views adds its gradient straight to that of the tensor that the chain starts from.
const fc = require('fast-check');
const { arange, customGrad, grad, stack, tidy, zeros } = require('flattensor');

const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

/** Each takes a tensor of any shape that has an axis. */
const STEPS = {
  transpose: (x) => x.T,
  flip: (x) => x.flip(0),
  step: (x) => x.slice('...', '::-2'),
  crop: (x) => (x.shape[0] > 1 ? x.slice('1:') : x),
  flatten: (x) => x.flatten(),
  pairs: (x) => x.reshape([-1, x.size % 2 === 0 ? 2 : 1]),
  broadcast: (x) => x.broadcastTo([2, ...x.shape]),
  windows: (x) => x.unfold(0, Math.min(2, x.shape[0])),
  diagonal: (x) => (x.ndim > 1 ? x.diagonal() : x),
  clone: (x) => x.clone(),
  float16: (x) => x.astype('float16'),
  float64: (x) => x.astype('float64'),
};

const PARTS = {
  slice: (x, index) => x.slice(index),
  take: (x, index) => x.take([index, 0, index], 0),
  whole: (x) => x,
};

test('each element gets the sum of the weights of the places that it was moved to', () => {
  const cases = fc.record({
    steps: fc.array(fc.constantFrom(...Object.keys(STEPS)), { maxLength: 5 }),
    parts: fc.array(fc.constantFrom(...Object.keys(PARTS)), { minLength: 1, maxLength: 3 }),
    isShared: fc.boolean(),
  });
  const check = ({ steps, parts, isShared }) => {
    // Each value is its own place, so the values of a part say where its gradient belongs.
    const x = arange(24, { dtype: 'float32' }).reshape([2, 3, 4]);
    const expected = Array(24).fill(0);
    const found = grad((leaf) => {
      const chain = () => steps.reduce((y, name) => STEPS[name](y), leaf);
      const shared = chain();
      const terms = parts.map((name, index) => {
        const part = PARTS[name](isShared ? shared : chain(), index % shared.shape[0]).astype('float32');
        part.toTypedArray().forEach((place, at) => (expected[place] += at + 1));
        return part.mul(arange(1, part.size + 1, 1, { dtype: 'float32' }).reshape(part.shape)).sum();
      });
      return stack(terms).sum();
    })(x);
    expect([...found.toTypedArray()]).toEqual(expected);
  };
  fc.assert(
    fc.property(cases, (each) => tidy(() => check(each))),
    { seed: 1, numRuns: 1000 },
  );
});

test('a chain of any length passes its gradient on, also to a custom rule and from an empty part', () => {
  const doubled = customGrad({ forward: (x) => x.mul(2), backward: (gradient) => [gradient.mul(2)] });
  const found = tidy(() =>
    grad((leaf) => {
      let x = doubled(leaf);
      for (let count = 0; count < 20_001; count++) x = x.T;
      return x.slice(1).sum().add(leaf.T.slice(':0').T.slice(1).sum());
    })(zeros([2, 3])).toArray(),
  );
  expect(found).toEqual([
    [0, 2, 0],
    [0, 2, 0],
  ]);
});

test('the views in a loop get no gradients of their own', () => {
  const growth = inFreshProcess(async ({ grad, memory, stack, zeros }, start) => {
    await start();
    const x = zeros([2048, 2048]);
    const parts = (leaf, i) => [leaf.T.slice(i), leaf.reshape([2, -1]).flip(1).slice(':', i), leaf.T.take([i], 0)];
    const before = memory().heapBytes;
    grad((leaf) => stack([0, 1, 2].flatMap((i) => parts(leaf, i).map((part) => part.sum()))).sum())(x);
    return (memory().heapBytes - before) / (4 * x.size);
  });
  expect(growth).toBeLessThan(1.5);
});
