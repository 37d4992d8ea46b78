// A decoder's cache, fed from one run to the next.
const { concat, memory, ones, tensor, tidy, zeros } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { expectError, seededValues, usage } = require('../../support/checks/expect.cjs');
const { graph, node, onnxModel } = require('../../support/onnx/writer.cjs');

const [HEADS, DEPTH] = [4, 64];
const token = (seed, length = 1) =>
  tensor(seededValues(HEADS * length * DEPTH, seed)).reshape([1, HEADS, length, DEPTH]);
const valuesOf = (x) => tidy(() => Array.from(x.toTypedArray()));
const joined = (...parts) =>
  tidy(() =>
    valuesOf(
      concat(
        parts.map((each) => token(...[each].flat())),
        2,
      ),
    ),
  );

const append = node('Concat', ['past', 'fresh'], ['longer'], { axis: -2 });
const branch = graph({ outputs: ['longer'], nodes: [append] });
const DECODERS = {
  Concat: [append, node('Identity', ['longer'], ['present'])],
  If: [
    node('Constant', [], ['test'], { value_int: 1 }),
    node('If', ['test'], ['present'], { then_branch: branch, else_branch: branch }),
  ],
  Attention: [
    node('Neg', ['past'], ['values']),
    node('Attention', ['fresh', 'fresh', 'fresh', '', 'past', 'values'], ['y', 'present']),
  ],
};

describe.each(Object.entries(DECODERS))('through %s', (_, nodes) => {
  let model;
  let before;
  const step = (past, seed) => tidy(() => model.run({ past, fresh: token(seed) }).present);
  const start = () => step(step(token(1, 8), 2), 3);
  beforeEach(async () => {
    before = usage();
    model = await loadOnnx(onnxModel({ opset: 23, inputs: ['past', 'fresh'], outputs: ['present'], nodes }));
  });
  afterEach(() => {
    model.dispose();
    expect(usage()).toEqual(before);
  });

  test('is not copied for each token, and each earlier one keeps its values', () =>
    tidy(() => {
      const [count, first] = [300, memory().bytes];
      const caches = [zeros([1, HEADS, 0, DEPTH])];
      for (let seed = 1; seed <= count; ++seed) caches.push(step(caches.at(-1), seed));
      // Copies would take 150 times the last one.
      expect(memory().bytes - first).toBeLessThan(6 * caches.at(-1).byteLength);
      for (const length of [1, 5, 40, count])
        expect(valuesOf(caches[length])).toEqual(joined(...Array.from({ length }, (_, index) => index + 1)));
    }));

  test('can go on in two ways from one point', () =>
    tidy(() => {
      const past = start();
      const [one, other] = [step(past, 4), step(past, 5)];
      const later = step(one, 6);
      expect(valuesOf(other)).toEqual(joined([1, 8], 2, 3, 5));
      expect(valuesOf(later)).toEqual(joined([1, 8], 2, 3, 4, 6));
    }));

  test('refuses a write, and moves to a copy when its data is taken', () =>
    tidy(() => {
      const past = start();
      const present = step(past, 4);
      expectError(() => past.fill(0), 'READ_ONLY', /clone/);
      expect(Array.from(past.data)).toEqual(joined([1, 8], 2, 3));
      expect(past.strides).toEqual([HEADS * 10 * DEPTH, 10 * DEPTH, DEPTH, 1]);
      past.data.fill(0);
      expect(valuesOf(present)).toEqual(joined([1, 8], 2, 3, 4));
      expect(valuesOf(step(past, 5))).toEqual(valuesOf(concat([zeros(past.shape), token(5)], 2)));
    }));

  test('passes gradients on', () =>
    tidy(() => {
      const fresh = token(4).detach();
      fresh.requiresGrad = true;
      step(model.run({ past: start(), fresh }).present, 5)
        .sum()
        .backward();
      expect(valuesOf(fresh.grad)).toEqual(valuesOf(ones(fresh.shape)));
    }));
});

test('a cache that only passes through is shared too, apart from the one that the caller can write to', async () => {
  const model = await loadOnnx(
    onnxModel({ inputs: ['past'], outputs: ['present'], nodes: [node('Identity', ['past'], ['present'])] }),
  );
  tidy(() => {
    const caches = [token(1, 64)];
    const first = memory().bytes;
    for (let count = 0; count < 20; ++count) caches.push(model.run({ past: caches.at(-1) }).present);
    expect(memory().bytes - first).toBe(2 * caches[0].byteLength);
    for (const index of [0, 1, 2, 5]) caches[index].data.fill(0);
    for (const index of [3, 20]) expect(valuesOf(caches[index])).toEqual(joined([1, 64]));
  });
  model.dispose();
});
