const { eye, ones, Rng, tensor } = require('flattensor');
const { attention, dropout } = require('flattensor/nn');

const { expectClose, expectError } = require('../../support/checks/expect.cjs');
const { expectRightGradients, seededTensor } = require('../../support/checks/gradient-check.cjs');

const [QUERIES, KEYS] = [5, 3];
const inputsOf = (shapes, options) => shapes.map((shape, seed) => seededTensor(shape, seed + 1, [-1, 1], options));
// Two heads of k and one of v serve four of q, and only v has a batch.
const SHAPES = [
  [1, 4, QUERIES, 2],
  [1, 2, KEYS, 2],
  [2, 1, KEYS, 3],
];

// With 'bottom-right' the first two queries see no key, and each mask blinds the last.
const OPTIONS = {
  plain: () => ({ scale: 0.7 }),
  causal: () => ({ causal: true }),
  'a bool mask': () => ({ causal: 'bottom-right', mask: tensor([[true], [true], [true], [true], [false]]) }),
  'a float mask': () => ({
    mask: tensor([
      [0, -Infinity, 1],
      [1, 2, 3],
      [0, 0, 0],
      [-1, 0, 0],
      [-Infinity, -Infinity, -Infinity],
    ]),
  }),
};

describe.each(Object.entries(OPTIONS))('attention with dropout, %s', (_, optionsOf) => {
  test("drops from the fused kernel's weights what dropout() would", () => {
    const [q, k, v] = inputsOf(SHAPES);
    const weights = attention(q, k, eye(KEYS).broadcastTo([2, 1, KEYS, KEYS]), optionsOf());
    const expected = dropout(weights, 0.4, { rng: new Rng(7) }).matmul(v);
    const found = attention(q, k, v, { ...optionsOf(), dropout: 0.4, rng: new Rng(7) });
    expect([found.dtype, found.shape]).toEqual(['float64', [2, 4, QUERIES, 3]]);
    expectClose(
      found.toTypedArray().map((x) => x + 0),
      expected.data,
      { rtol: 1e-12, atol: 1e-14 },
    );
  });

  test('has the gradients of finite differences', () => {
    const leaves = inputsOf([...SHAPES, [KEYS]], { requiresGrad: true });
    const [q, k, v, bias] = leaves;
    expectRightGradients(leaves, () => {
      const options = { mask: bias, ...optionsOf(), dropout: 0.4, rng: new Rng(7) };
      return [attention(q, k, v, options), bias.sum()];
    });
  });
});

test('attention draws nothing while it drops nothing, keeps its dtype, and checks its options', () => {
  const [q, k, v] = inputsOf(SHAPES).map((each) => each.astype('float16'));
  const rng = new Rng(1);
  for (const options of [{ dropout: 0 }, { dropout: 0.5, training: false }]) {
    expect(attention(q, k, v, { ...options, rng }).toArray()).toEqual(attention(q, k, v).toArray());
  }
  expect(rng.state.calls).toBe(0);
  const none = attention(q, k, v, { dropout: 1 });
  expect([none.dtype, none.any().item()]).toEqual(['float16', false]);
  expect(attention(ones([1, 2]), ones([0, 2]), ones([0, 1]), { dropout: 0.5 }).toArray()).toEqual([[0]]);
  expectError(() => attention(q, k, v, { dropout: 2 }), 'ARGUMENT', /^attention: dropout must be/);
  expectError(() => attention(q, k, v, { dropout: 0.5, rng: 1 }), 'ARGUMENT', /^attention: rng must be/);
  expectError(() => attention(q, k, q, { dropout: 0.5 }), 'SHAPE', /^attention: k and v must have the same length/);
});
