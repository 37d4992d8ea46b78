// Models that are refused, models that are odd but legal, and wrong uses of sound ones.
const { memory, tensor, tidy, zeros } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { expectError, usage } = require('../../support/checks/expect.cjs');
const { expectRejection } = require('../../support/files/files.cjs');
const { outputsOf } = require('../../support/onnx/run-model.cjs');
const writer = require('../../support/onnx/writer.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');

const { elementType, external, graph, localFunction, node, onnxModel, reference, stored, type } = writer;
const serve = useFileServers();

const range = (count) => Array.from({ length: count }, (_, index) => index);
/** From x to y. Its weight is there to leak. */
const modelOf = (nodes, { initializers, ...others } = {}) =>
  onnxModel({
    inputs: { x: type('float32', ['n']) },
    outputs: ['y'],
    initializers: { w: stored('float32', [2], [10, 20]), yes: stored('bool', [], [1]), ...initializers },
    nodes,
    ...others,
  });
const expectRefusal = (model, code, message) => expectRejection(() => loadOnnx(model), code, message);
const yOf = async (model) => (await outputsOf(model, () => ({ x: tensor([1, -2]) }))).y;

const unary = (name, nodes, others) => localFunction(name, { inputs: ['a'], outputs: ['b'], nodes, ...others });
const calling = (name, functions, attributes) => modelOf([node(name, ['x'], ['y'], attributes)], { functions });
const branch = (output, body, other = graph({ outputs: ['w'] }), condition = 'yes') =>
  node('If', [condition], [output], { then_branch: body, else_branch: other });

describe('what we lack', () => {
  test('is listed in one error, from every depth and once each', async () => {
    const inner = graph({ outputs: ['d'], nodes: [node('Deep', ['x'], ['d'])] });
    const nodes = [
      node('Unheard', ['x'], ['a']),
      node('Unheard', ['a'], ['b']),
      node('com.example.Relu', ['b'], ['c']),
      node('Relu', ['c'], ['e'], { novelty: 1 }),
      node('Cast', ['e'], ['f'], { to: elementType('float8e5m2') }),
      node('local.F', ['f'], ['g']),
      branch('y', inner),
    ];
    const functions = [unary('local.F', [node('Inlined', ['a'], ['b'])])];
    const model = modelOf(nodes, { functions, initializers: { q: stored('float8e4m3fn', [1], [0]) } });
    const { message } = await expectRefusal(model, 'UNSUPPORTED');
    for (const part of ['Unheard', 'com.example.Relu', 'novelty', 'float8e5m2', 'Inlined', 'Deep', 'float8e4m3fn'])
      expect([part, message.split(part).length - 1]).toEqual([part, 1]);
  });

  test.each([
    ['a value of an attribute', [node('Pad', ['x', 'w'], ['y'], { mode: 'mirror' })], {}, 'mirror'],
    ['an attribute of a constant', [node('Constant', [], ['y'], { value_int: 1, novel: 1 })], {}, 'novel'],
    [
      'an attribute that a function lacks',
      [node('local.F', ['x'], ['y'], { novel: 1 })],
      { functions: [unary('local.F', [node('Neg', ['a'], ['b'])])] },
      'novel',
    ],
    ['a further input', [node('Relu', ['x', 'w'], ['y'])], {}, 'input 2'],
    ['a future opset', [node('Relu', ['x'], ['y'])], { opset: 99 }, 'opset 99'],
    ["the name of an object's method", [node('constructor', ['x'], ['y'])], {}, 'constructor'],
    ['an attribute named __proto__', [node('Relu', ['x'], ['y'], { ['__proto__']: 1 })], {}, '__proto__'],
  ])('may be %s', (_, nodes, others, message) => expectRefusal(modelOf(nodes, others), 'UNSUPPORTED', message));
});

test.each([
  ['a cycle', [node('Add', ['x', 'y'], ['a']), node('Relu', ['a'], ['y'])], 'cycle'],
  ['a node that reads itself', [node('Identity', ['y'], ['y'])], 'cycle'],
  ['a cycle through a subgraph', [branch('y', graph({ outputs: ['y'] }))], 'cycle'],
  ['a value that nothing gives', [node('Add', ['x', 'ghost'], ['y'])], '"ghost"'],
  ['an output that nothing gives', [], '"y"'],
  ['a value given twice', [node('Relu', ['x'], ['y']), node('Neg', ['x'], ['y'])], '"y" is given twice'],
  ['a missing input', [node('Add', ['x'], ['y'], {}, { name: 'sum' })], '"sum" \\(Add\\).*input 2'],
  ['a missing attribute', [node('Concat', ['x', 'w'], ['y'])], 'Concat.*axis'],
  ['an attribute of the wrong kind', [node('Softmax', ['x'], ['y'], { axis: 'last' })], 'Softmax.*axis'],
  ['a constant with no value', [node('Constant', [], ['y'])], 'Constant'],
  ['a branch with too few outputs', [branch('y', graph({}))], 'then_branch'],
])('%s is a FORMAT error', (_, nodes, message) => expectRefusal(modelOf(nodes), 'FORMAT', message));

describe('functions and subgraphs', () => {
  /** Each calls the next so many times. */
  const chain = (length, calls) =>
    range(length).map((level) => {
      const op = level === length - 1 ? 'Neg' : `local.F${level + 1}`;
      const names = ['a', ...range(calls - 1).map((index) => `t${index}`), 'b'];
      return unary(
        `local.F${level}`,
        range(calls).map((index) => node(op, [names[index]], [names[index + 1]])),
      );
    });

  function nested(levels) {
    let nodes = [node('Neg', ['x'], ['y'])];
    for (let level = 0; level < levels; level++) nodes = [branch('y', graph({ outputs: ['y'], nodes }))];
    return modelOf(nodes);
  }

  test('recursion is refused, direct or not', async () => {
    const calls = (from, to) => unary(`local.${from}`, [node(`local.${to}`, ['a'], ['b'])]);
    await expectRefusal(calling('local.F', [calls('F', 'F')]), 'FORMAT', 'calls itself');
    await expectRefusal(calling('local.F', [calls('F', 'G'), calls('G', 'F')]), 'FORMAT', 'calls itself');
  });

  test('a default graph that refers to itself is refused', () => {
    const body = graph({ outputs: ['c'], nodes: [branch('c', reference('g'), reference('g'), 'a')] });
    const functions = [
      unary('local.F', [branch('b', reference('g'), reference('g'), 'a')], { attributes: { g: body } }),
    ];
    return expectRefusal(calling('local.F', functions), 'LIMIT');
  });

  test('a few kilobytes that inline to 2^40 nodes are refused', () =>
    expectRefusal(calling('local.F0', chain(40, 2)), 'LIMIT', 'once functions are inlined'));

  test('so are a few calls that each repeat a long list', () => {
    const leaf = unary('local.F9', [node('Constant', [], ['b'], { value_ints: range(2 ** 16) })]);
    return expectRefusal(
      calling('local.F0', [...chain(10, 2).slice(0, 9), leaf]),
      'LIMIT',
      'once functions are inlined',
    );
  });

  test('they nest 64 deep and no deeper', async () => {
    expect([await yOf(nested(64)), await yOf(calling('local.F0', chain(64, 1)))]).toEqual([
      [-1, 2],
      [-1, 2],
    ]);
    for (const model of [nested(65), calling('local.F0', chain(65, 1))])
      await expectRefusal(model, 'LIMIT', 'levels of nesting');
  });
});

describe('odd but legal graphs run', () => {
  const step = (index, count) =>
    node('Neg', [index ? `t${index}` : 'x'], [index === count - 1 ? 'y' : `t${index + 1}`]);

  test.each([
    [
      'a long chain in reverse order',
      range(20_001)
        .map((index) => step(index, 20_001))
        .reverse(),
      [-1, 2],
    ],
    ['a node with very many inputs', [node('Sum', Array(5000).fill('x'), ['y'])], [5000, -10_000]],
    ["names of an object's members", [node('Neg', ['x'], ['__proto__']), node('Neg', ['__proto__'], ['y'])], [1, -2]],
    ['the default domain by its name', [node('ai.onnx.Relu', ['x'], ['y'])], [1, 0]],
    ['absent inputs at the end', [node('Clip', ['x', '', ''], ['y'])], [1, -2]],
    [
      'a node that nothing reads, and that would fail',
      [node('Concat', ['x', 'yes'], ['z'], { axis: 5 }), step(0, 1)],
      [-1, 2],
    ],
    [
      'a branch that is not taken, and would fail',
      [
        branch(
          'y',
          graph({ outputs: ['x'] }),
          graph({ outputs: ['z'], nodes: [node('Concat', ['w', 'w'], ['z'], { axis: 5 })] }),
        ),
      ],
      [1, -2],
    ],
  ])('%s', async (_, nodes, y) => expect(await yOf(modelOf(nodes))).toEqual(y));

  test('outputs that are an input or a weight can be disposed without harm', async () => {
    const model = await loadOnnx(modelOf([], { outputs: ['x', 'w'] }));
    const x = tensor([1, -2]);
    for (const output of Object.values(model.run({ x }))) output.dispose();
    expect(tidy(() => Object.values(model.run({ x })).map((each) => each.toArray()))).toEqual([
      [1, -2],
      [10, 20],
    ]);
    for (const each of [model, x]) each.dispose();
  });

  test.each([
    ['broadcast', [node('ConstantOfShape', ['sizes'], ['a']), node('CumSum', ['a', 'zero'], ['z'])]],
    ['counted', [node('Range', ['zero', 'size', 'one'], ['z'])]],
    ['tiled', [node('Tile', ['w', 'sizes'], ['z'])]],
  ])('a large constant, %s in a branch that is not taken, is never made', async (_, nodes) => {
    const whole = (shape, value) => stored('int64', shape, [value]);
    const initializers = {
      sizes: whole([1], 2 ** 26),
      size: whole([], 2 ** 26),
      zero: whole([], 0),
      one: whole([], 1),
    };
    const before = memory().heapBytes;
    const model = modelOf([branch('y', graph({ outputs: ['x'] }), graph({ outputs: ['z'], nodes }))], { initializers });
    expect(await yOf(model)).toEqual([1, -2]);
    expect(memory().heapBytes - before).toBeLessThan(2 ** 26);
  });
});

test('a huge list of sizes is refused before it is read', async () => {
  const ones = node('ConstantOfShape', ['size'], ['shape'], { value: stored('int64', [1], [1]) });
  const initializers = { size: stored('int64', [1], [3e8]) };
  const model = await loadOnnx(modelOf([ones, node('Reshape', ['x', 'shape'], ['y'])], { initializers }));
  expectError(() => model.run({ x: tensor([1]) }), 'LIMIT', /Reshape.*300000000 numbers/);
  model.dispose();
});

test('a value for an input that has an initialiser is refused, not ignored', async () => {
  const model = await loadOnnx(modelOf([node('Add', ['x', 'w'], ['y'])], { inputs: ['x', 'w'] }));
  expectError(() => model.run({ x: tensor([1]), w: tensor([1, 2]) }), 'UNSUPPORTED', /"w" has an initialiser/);
  model.dispose();
});

describe('a sound model', () => {
  const inner = graph({
    outputs: ['s'],
    nodes: [node('Neg', ['x'], ['t']), node('Add', ['t', 'w'], ['s'], {}, { name: 'sum' })],
  });
  let model;
  beforeAll(async () => {
    model = await loadOnnx(modelOf([branch('y', inner)], { inputs: { x: type('float32', [1, 'n']) } }));
  });
  afterAll(() => model.dispose());

  function disposed() {
    const x = zeros([1, 2]);
    x.dispose();
    return x;
  }

  test.each([
    ['missing', 'ARGUMENT', () => undefined],
    ['an array', 'ARGUMENT', () => [[1, 2]]],
    ['a Float32Array', 'ARGUMENT', () => new Float32Array(2)],
    ['a disposed tensor', 'DISPOSED', disposed],
    ['int32 \\[1, 2\\]', 'DTYPE', () => zeros([1, 2], { dtype: 'int32' })],
    ['float32 \\[2\\]', 'SHAPE', () => zeros([2])],
    ['float32 \\[3, 2\\]', 'SHAPE', () => zeros([3, 2])],
  ])('names an input that is %s, and what it declares', (got, code, make) =>
    expectError(
      () => model.run({ x: make() }),
      code,
      `^run: input "x" is ${got}, but the model declares float32 \\[1, n\\]`,
    ),
  );

  test('lists its inputs and outputs when it is given others', () => {
    expectError(() => model.run({ x: zeros([1, 2]), z: zeros([]) }), 'ARGUMENT', 'no input "z".*"x"');
    expectError(() => model.run(zeros([1, 2])), 'ARGUMENT', 'an object of tensors.*"x"');
    expectError(() => model.run({ x: zeros([1, 2]) }, { outputs: ['z'] }), 'ARGUMENT', 'no output "z".*"y"');
  });

  test('names a node that fails, and runs again afterwards', () => {
    expectError(() => model.run({ x: zeros([1, 3]) }), 'SHAPE', '^run: node "sum" \\(Add\\)');
    expect(tidy(() => model.run({ x: tensor([[1, 2]]) }).y.toArray())).toEqual([[9, 18]]);
  });

  test('refuses to run once it is disposed', () => {
    model.dispose();
    expectError(() => model.run({ x: zeros([1, 2]) }), 'DISPOSED', 'model was disposed');
  });
});

describe('a load that is interrupted', () => {
  const size = 256;
  const matrix = stored('float32', [size, size], new Float32Array(size * size).fill(1 / size));
  const nodes = range(8).map((index) =>
    node('MatMul', [index ? `t${index}` : 'x', `m${index}`], [index < 7 ? `t${index + 1}` : 'y']),
  );
  const body = modelOf(nodes, { initializers: Object.fromEntries(range(8).map((index) => [`m${index}`, matrix])) });

  test('by an abort frees the weights that were packed, and closes the connection', async () => {
    const server = await serve({ body, stallAfter: 1.5e6 });
    const [controller, before] = [new AbortController(), usage()];
    let midway;
    const onProgress = ({ loaded }) => loaded > 1e6 && ((midway = usage()), controller.abort('enough'));
    await expect(loadOnnx(server.url, { signal: controller.signal, onProgress })).rejects.toBe('enough');
    await server.requests[0].closed;
    expect(midway.bytes - before.bytes).toBeGreaterThan(5e5);
    expect(usage()).toEqual(before);
  });

  test('by a cut starts again, and keeps nothing of the first try', async () => {
    const server = await serve((_, index) => ({ body, cutAfter: index === 0 ? 1.5e6 : undefined }));
    const { y } = await outputsOf(server.url, () => ({ x: zeros([size]).add(3) }));
    expect([y, server.requests.length]).toEqual([Array(size).fill(3), 2]);
  });

  test('by the end of the file, or by data outside its folder, leaks nothing', async () => {
    await expectRefusal(body.subarray(0, 1.5e6), 'FORMAT', 'cut off');
    const initializers = { m0: matrix, m1: external('float32', [size, size], { location: '../secret' }) };
    const server = await serve({ body: modelOf(nodes.slice(0, 2), { initializers, outputs: ['t2'] }) });
    await expectRefusal(server.url, 'FORMAT', "inside the model's folder");
    expect(server.requests).toHaveLength(1);
  });
});
