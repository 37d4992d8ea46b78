const { memory, tensor, tidy, zeros } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { expectClose, expectError, seededValues, usage } = require('../../support/checks/expect.cjs');
const { build } = require('../../support/onnx/builder.cjs');
const {
  elementType,
  float,
  graph,
  localFunction,
  node,
  onnxModel,
  optionalOf,
  reference,
  sequenceOf,
  stored,
  type,
} = require('../../support/onnx/writer.cjs');

const models = [];
async function open(description) {
  models.push(await loadOnnx(description instanceof Uint8Array ? description : onnxModel(description)));
  return models.at(-1);
}
afterEach(() => models.splice(0).forEach((model) => model.dispose()));

const FLOATS = type('float32', ['n']);
const arrays = (results) => Object.fromEntries(Object.entries(results).map(([name, x]) => [name, x.toArray()]));

test('describes its inputs, outputs and metadata, and hides initialisers that are listed as inputs', async () => {
  const model = await open({
    inputs: {
      x: type('float32', [1, 'length', null]),
      w: type('float32', [1]),
      list: optionalOf(sequenceOf(type('int8'))),
    },
    outputs: { y: type('float32') },
    initializers: { w: stored('float32', [1], [2]) },
    nodes: [node('Mul', ['x', 'w'], ['y'])],
    metadata: { licence: 'MIT' },
  });
  expect(model.inputs).toEqual([
    { name: 'x', dtype: 'float32', shape: [1, 'length', '?'] },
    { name: 'list', dtype: 'int8', shape: undefined, isSequence: true, isOptional: true },
  ]);
  expect(model.outputs).toEqual([{ name: 'y', dtype: 'float32', shape: undefined }]);
  expect(model.metadata).toEqual({ licence: 'MIT' });
  expect(arrays(await model.runAsync({ x: tensor([[[3]]]) }))).toEqual({ y: [[[6]]] });
});

test('takes a signal, as a remote model does', async () => {
  const model = await open({ inputs: ['x'], outputs: ['y'], nodes: [node('Neg', ['x'], ['y'])] });
  const [inputs, reason] = [{ x: tensor(1) }, new Error('enough')];
  expect(arrays(model.run(inputs, { signal: new AbortController().signal }))).toEqual({ y: -1 });
  expect(() => model.run(inputs, { signal: AbortSignal.abort(reason) })).toThrow(reason);
  await expect(model.runAsync(inputs, { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
});

test('gives outputs that share memory with no input, weight or other output', async () => {
  const model = await open({
    inputs: { x: FLOATS },
    outputs: ['same', 'view', 'weight', 'made', 'again', 'x'],
    initializers: { w: stored('float32', [2], [5, 6]), axes: stored('int64', [1], [0]) },
    nodes: [
      node('Identity', ['x'], ['same']),
      node('Unsqueeze', ['x', 'axes'], ['view']),
      node('Identity', ['w'], ['weight']),
      node('Neg', ['x'], ['made']),
      node('Neg', ['x'], ['again']),
    ],
  });
  tidy(() => {
    const x = tensor([1, 2]);
    const expected = { same: [1, 2], view: [[1, 2]], weight: [5, 6], made: [-1, -2], again: [-1, -2], x: [1, 2] };
    for (const name of Object.keys(expected)) {
      const { [name]: written, ...others } = model.run({ x });
      written.data.fill(9);
      expect({ ...arrays(others), [name]: expected[name] }).toEqual(expected);
    }
  });
});

test('runs only what the chosen outputs need', async () => {
  const model = await open({
    inputs: { x: FLOATS },
    outputs: ['bad', 'good'],
    initializers: { shape: stored('int64', [1], [7]) },
    nodes: [node('Abs', ['x'], ['good']), node('Reshape', ['good', 'shape'], ['bad'], {}, { name: 'fold' })],
  });
  expect(tidy(() => arrays(model.run({ x: tensor([-1]) }, { outputs: ['good'] })))).toEqual({ good: [1] });
  expectError(() => model.run({ x: tensor([-1]) }), 'SHAPE', /^run: node "fold" \(Reshape\): /);
  expectError(
    () => model.run({ x: tensor([-1]) }, { outputs: ['nice'] }),
    'ARGUMENT',
    /no output "nice".*"bad", "good"/,
  );
});

test('outlives a tidy, and its results outlive it', async () => {
  const before = usage();
  const model = await open(build((g) => g.MatMul(g.input([1, 2]), g.weight([2, 1], { values: [3, 4] }))).bytes);
  const x = tensor([[1, 2]]);
  tidy(() => void model.run({ v0: x }));
  const { v2 } = model.run({ v0: x });
  model.dispose();
  expect(v2.toArray()).toEqual([[11]]);
  expectError(() => model.run({ v0: x }), 'DISPOSED', /the model was disposed/);
  [x, v2].forEach((each) => each.dispose());
  expect(usage()).toEqual(before);
});

test('inlines local functions, with their attributes, defaults and own opsets, and sorts nodes', async () => {
  const leaky = localFunction('local.Leaky', {
    inputs: ['a'],
    outputs: ['b'],
    attributes: { slope: float(0.5) },
    nodes: [node('LeakyRelu', ['a'], ['b'], { alpha: reference('slope') })],
  });
  const twice = localFunction('local.Twice', {
    opset: 11,
    inputs: ['a', 'limit'],
    outputs: ['b', 'a'],
    attributes: { first: undefined },
    nodes: [
      node('local.Leaky', ['a'], ['c'], { slope: reference('first') }),
      node('local.Leaky', ['c'], ['d']),
      node('Clip', ['d', '', 'limit'], ['e']),
      node('Unsqueeze', ['e'], ['b'], { axes: [0] }),
    ],
  });
  const model = await open({
    inputs: { x: FLOATS },
    outputs: ['y', 'z'],
    initializers: { one: stored('float32', [], [1]) },
    nodes: [node('local.Twice', ['same', 'one'], ['z']), node('local.Twice', ['x'], ['y', 'same'], { first: 0.25 })],
    functions: [twice, leaky],
  });
  expect(tidy(() => arrays(model.run({ x: tensor([-8, 3]) })))).toEqual({ y: [[-1, 3]], z: [[-2, 1]] });
});

test('gives a loop that never runs the shape that its body declares', async () => {
  const body = graph({
    inputs: ['trip', 'going'],
    outputs: { going: undefined, each: type('int32', [2]) },
    nodes: [node('Constant', [], ['each'], { value: stored('int32', [2], [4, 5]) })],
  });
  const model = await open({
    inputs: ['count'],
    outputs: ['all'],
    nodes: [node('Loop', ['count', ''], ['all'], { body })],
  });
  tidy(() => {
    expect(model.run({ count: tensor(0n) }).all).toMatchObject({ dtype: 'int32', shape: [0, 2] });
    expect(
      model
        .run({ count: tensor(2n) })
        .all.flatten()
        .toArray(),
    ).toEqual([4, 5, 4, 5]);
  });
});

test('computes a float16 model in float32 between its layers, and gives the declared dtype', async () => {
  const halves = (values) => tidy(() => tensor(values, { dtype: 'float16' }).data.slice());
  const model = await open({
    inputs: { x: type('float16', [1, 1]) },
    outputs: { y: type('float16') },
    initializers: {
      up: stored('float16', [1, 1], halves([1024])),
      down: stored('float16', [1, 1], halves([2 ** -12])),
    },
    nodes: [
      node('MatMul', ['x', 'up'], ['huge']),
      node('Cast', ['huge'], ['same'], { to: elementType('float16') }),
      node('MatMul', ['same', 'down'], ['y']),
    ],
  });
  tidy(() => {
    const { y } = model.run({ x: tensor([[1000]], { dtype: 'float16' }) });
    expect([y.dtype, y.item()]).toEqual(['float16', 250]);
  });
});

test('repeats a seeded stream on each load, and draws anew in each run', async () => {
  const description = {
    outputs: ['a', 'b'],
    nodes: ['a', 'b'].map((name) =>
      node('RandomUniform', [], [name], { shape: [4], seed: name === 'a' ? 1.5 : undefined }),
    ),
  };
  const draw = (model) => tidy(() => arrays(model.run({})));
  const [first, second] = [await open(description), await open(description)];
  const [one, two, other] = [draw(first), draw(first), draw(second)];
  expect(other.a).toEqual(one.a);
  expect(other.b).not.toEqual(one.b);
  expect(two.a).not.toEqual(one.a);
});

describe('memory', () => {
  const MB = 2 ** 20;

  test('holds a large matrix once, though it is both a table and a layer, in two branches', async () => {
    const [count, width] = [2 ** 15, 96];
    const values = seededValues(count * width);
    const branch = graph({
      outputs: ['scores'],
      nodes: [node('Transpose', ['table'], ['turned']), node('MatMul', ['rows', 'turned'], ['scores'])],
    });
    const before = memory().bytes;
    const model = await open({
      inputs: ['ids', 'test'],
      outputs: ['y'],
      initializers: { table: stored('float32', [count, width], values) },
      nodes: [
        node('Gather', ['table', 'ids'], ['rows']),
        node('If', ['test'], ['y'], { then_branch: branch, else_branch: branch }),
      ],
    });
    expect(memory().bytes - before).toBeLessThan(values.byteLength + MB);
    const dot = (a, b) =>
      values.subarray(a * width, (a + 1) * width).reduce((sum, x, at) => sum + x * values[b * width + at], 0);
    const scores = tidy(() => model.run({ ids: tensor([7n]), test: tensor(true) }).y.toTypedArray());
    expectClose([scores[0], scores[count - 1]], [dot(7, 0), dot(7, count - 1)], { atol: 1e-5 });
  });

  test('frees each value at its last use, in a loop too', async () => {
    const built = build((g) => {
      const pass = (x) => g.CumSum(g.Tanh(x), 0n);
      const body = g.subgraph([undefined, undefined, undefined], (_, going, x) => [going, pass(x)]);
      return g.Loop(100n, null, Array.from({ length: 100 }).reduce(pass, g.input([1])), { body });
    });
    const model = await open(built.bytes);
    const before = memory().heapBytes;
    tidy(() => void model.run({ [model.inputs[0].name]: zeros([MB]) }));
    expect(memory().heapBytes - before).toBeLessThan(40 * MB);
  });
});
