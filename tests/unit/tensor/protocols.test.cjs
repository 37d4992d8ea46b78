// What JavaScript, and its test and UI frameworks, do with any object.
const assert = require('node:assert');

const { memory, Rng, tensor, tidy, uniform, zeros } = require('flattensor');
const { GraphPipeClient } = require('flattensor/graphpipe');
const { pack } = require('flattensor/nn');
const { Adam, SGD } = require('flattensor/optim');
const { reactive, ref } = require('@vue/reactivity');

const { expectError } = require('../../support/checks/expect.cjs');

const tidied =
  (body) =>
  (...args) =>
    tidy(() => void body(...args));

describe('deep equality', () => {
  function expectSame(a, b) {
    assert.deepStrictEqual(a, b);
    expect(a).toEqual(b);
    expect({ in: [a] }).toStrictEqual({ in: [b] });
  }

  function expectDifferent(a, b) {
    assert.notDeepStrictEqual(a, b);
    expect(a).not.toEqual(b);
    expect({ in: [a] }).not.toStrictEqual({ in: [b] });
  }

  test.each([
    ['values', () => tensor([1, 2]), () => tensor([1, 3])],
    ['scalars', () => tensor(1), () => tensor(2)],
    ['dtypes', () => tensor([1]), () => tensor([1], { dtype: 'int32' })],
    ['shapes', () => zeros([2, 1]), () => zeros([2])],
    ['empty shapes', () => zeros([0, 3]), () => zeros([0, 4])],
    ['NaN', () => tensor([NaN]), () => tensor([0])],
    ['64-bit integers', () => tensor([2n ** 60n]), () => tensor([2n ** 60n + 1n])],
    [
      'bytes',
      () => tensor(Uint8Array.of(0xfe), { dtype: 'string' }),
      () => tensor(Uint8Array.of(0xff), { dtype: 'string' }),
    ],
    ['generators', () => new Rng(1), () => new Rng(2)],
  ])(
    'tells %s apart',
    tidied((_, make, makeOther) => {
      expectSame(make(), make());
      expectDifferent(make(), makeOther());
    }),
  );

  test(
    'goes by the present values, in any layout',
    tidied(() => {
      const [a, b] = [tensor([2, 1]).flip(), tensor([1, 2])];
      expectSame(a, b);
      expectDifferent(a, b.set(0, 5));
    }),
  );

  test.each([
    ['packed weights', (x) => pack(x)],
    ['optimisers', (x) => new SGD([x])],
    ['clients', (x) => new GraphPipeClient(`http://127.0.0.1/${x.item()}`)],
  ])(
    'takes no two %s for each other, and they refuse JSON',
    tidied((_, make) => {
      const [a, b] = [make(tensor([[1]])), make(tensor([[2]]))];
      expectDifferent(a, b);
      expectError(() => JSON.stringify(a), 'ARGUMENT', /no JSON form/);
    }),
  );
});

test(
  'one element converts to its value, and more are an error',
  tidied(() => {
    const x = tensor([1, 2, 3]);
    expect([x.sum() > 3, x.sum() + 1, Math.abs(tensor([[-2]])), +x.gt(0).all(), x.argmax() * 2]).toEqual([
      true,
      7,
      2,
      1,
      4,
    ]);
    expect([tensor(6n) / 4, tensor(2n ** 60n + 1n) > 2n ** 60n]).toEqual([1.5, true]);
    expect(`${x}`).toBe('Tensor([1, 2, 3], shape=[3], dtype=float32)');
    for (const use of [() => x > 3, () => x + 1, () => Number(zeros(0)), () => Buffer.from(x)])
      expectError(use, 'SHAPE', /not one number/);
    expectError(() => 0.5 * tensor([3], { requiresGrad: true }).sum(), 'GRAD', /item\(\)/);
  }),
);

test(
  'iteration gives views along the first axis, and a scalar has none',
  tidied(() => {
    const x = tensor([1, 2, 3, 4], { shape: [2, 2] });
    expect(Array.from(x, (row) => row.toArray())).toEqual(x.toArray());
    const [first] = x;
    first.fill(0);
    expect([[...Float32Array.from(x.flatten())], [...zeros([0, 2])]]).toEqual([[0, 0, 3, 4], []]);
    const asArrayLike = [() => Array.from(tensor(1)), () => new Float32Array(4).set(x), () => Math.max.apply(null, x)];
    for (const use of asArrayLike) expectError(use, 'ARGUMENT', /not array-like/);
    x.dispose();
    expectError(() => [...x], 'DISPOSED');
  }),
);

test(
  'JSON has the values, or is an error where it would lose one',
  tidied(() => {
    const values = [tensor([[1.5, 2]]), tensor(3n), tensor([true]), tensor(['a'])];
    expect(JSON.stringify(values)).toBe('[[[1.5,2]],3,[true],["a"]]');
    for (const value of [NaN, -Infinity, 2n ** 53n + 1n])
      expectError(() => JSON.stringify(tensor([value])), 'DTYPE', /JSON cannot hold/);
    const rng = new Rng(5);
    uniform(1, { rng });
    expect(new Rng(JSON.parse(JSON.stringify(rng))).state).toEqual({ seed: '5', calls: 1 });
  }),
);

test(
  'a structured clone is refused, and not empty',
  tidied(() => {
    expect(() => structuredClone(tensor([1]))).toThrow(/could not be cloned/);
  }),
);

test("optimisers, generators and clients work inside Vue's state", async () => {
  const { tensors } = memory();
  tidy(() => {
    const x = ref(tensor([1], { requiresGrad: true }));
    const state = reactive({ optimizer: new Adam([x.value], { lr: 0.5 }), rng: new Rng(1) });
    x.value.sum().backward();
    state.optimizer.step();
    expect(x.value.item()).toBeCloseTo(0.5, 6);
    expect(uniform(2, { rng: state.rng }).toArray()).toEqual(uniform(2, { rng: new Rng(1) }).toArray());
    state.optimizer.dispose();
  });
  const client = ref(
    new GraphPipeClient('http://127.0.0.1/', { fetch: async () => new Response('busy', { status: 503 }) }),
  );
  await expect(client.value.metadata()).rejects.toMatchObject({ code: 'HTTP' });
  expect(memory().tensors).toBe(tensors);
});
