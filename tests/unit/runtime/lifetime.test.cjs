const { transformSync } = require('esbuild');
const { concat, memory, ones, tensor, tidy } = require('flattensor');
const { expectError, usage } = require('../../support/checks/expect.cjs');

/** How many tensors and bytes more there are after `fn` than before. */
function growthOf(fn) {
  const before = usage();
  fn();
  return { tensors: memory().tensors - before.tensors, bytes: memory().bytes - before.bytes };
}

test('storage lives until its last view is gone, and disposing twice is harmless', () => {
  const x = tensor([1, 2, 3]);
  const view = x.slice('1:');
  expect(growthOf(() => [x.dispose(), x.dispose()])).toEqual({ tensors: -1, bytes: 0 });
  expect([x.isDisposed, view.isDisposed, view.toArray()]).toEqual([true, false, [2, 3]]);
  expect(growthOf(() => view.dispose())).toEqual({ tensors: -1, bytes: -12 });
});

test('any use of a disposed tensor throws, also of what was read before', () => {
  const [gone, live] = [ones(2), ones(2)];
  expect([gone.shape, gone.data.length]).toEqual([[2], 2]);
  gone.dispose();
  for (const property of ['shape', 'dtype', 'size', 'data', 'T']) expectError(() => gone[property], 'DISPOSED');
  for (const method of ['keep', 'toArray', 'item', 'clone']) expectError(() => gone[method](), 'DISPOSED');
  for (const use of [() => live.add(gone), () => live.neg({ out: gone }), () => concat([live, gone])]) {
    expectError(use, 'DISPOSED');
  }
});

test('strings are freed with the last tensor that holds them', () => {
  const churn = () => {
    const x = tensor(['one', 'two', 'three']);
    concat([x, x.flip()]).copyFrom(x.take(0)).put([0], 'four').tile(2);
    x.copyFrom(x.flip()).fill('five');
  };
  expect(growthOf(() => tidy(churn))).toEqual({ tensors: 0, bytes: 0 });
});

test('`using` disposes, when compiled for an engine that lacks it', () => {
  const { code } = transformSync('{ using x = make(); seen.push(x, x.isDisposed); }', { target: 'es2022' });
  const seen = [];
  new Function('make', 'seen', code)(() => ones(1), seen);
  expect([seen[0].isDisposed, seen[1]]).toEqual([true, false]);
});

describe('tidy', () => {
  test('spares what is returned, at any depth, what is kept, and what came from outside', () => {
    const outside = ones(1);
    let result, kept;
    const run = () => {
      result = tidy(() => {
        kept = outside.add(1).keep();
        const nested = { list: [ones(1), { view: ones(1).neg().T }], outside };
        return Object.assign(nested, { cycle: nested });
      });
    };
    expect(growthOf(run)).toEqual({ tensors: 3, bytes: 12 });
    expect([result.list[0], result.list[1].view, kept, outside].map((x) => x.item())).toEqual([1, -1, 2, 1]);
  });

  test('hands its result to the tidy around it, which a kept tensor also outlives', () => {
    const [inner, kept] = [[], []];
    tidy(() => {
      inner.push(tidy(() => (kept.push(ones(1).keep()), ones(1))));
      expect(inner[0].isDisposed).toBe(false);
    });
    expect([inner[0].isDisposed, kept[0].isDisposed]).toEqual([true, false]);
  });

  test('frees thousands of tensors, whatever was disposed by hand, and also when it throws', () => {
    const earlier = ones(1);
    const crowded = () => {
      earlier.dispose();
      for (let count = 0; count < 3000; count++)
        if (count % 3 === 0) ones(1).dispose();
        else ones(1);
      throw new RangeError('mine');
    };
    expect(growthOf(() => expect(() => tidy(crowded)).toThrow('mine'))).toEqual({ tensors: -1, bytes: -4 });
  });

  test('refuses a function that is async or returns a promise', () => {
    for (const fn of [async () => ones(1), () => Promise.resolve(ones(1)), 7]) expectError(() => tidy(fn), 'ARGUMENT');
  });
});
