const { memory } = require('flattensor');
const { env, InferenceSession, Tensor } = require('flattensor/ort');

const { external, node, onnxModel, sequenceOf, stored, type } = require('../../support/onnx/writer.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');
const { RUNTIME } = require('../../support/runtime/runtime-under-test.cjs');

const ROWS = type('float32', ['batch', 2]);
const modelWith = (weight) =>
  onnxModel({
    inputs: { x: ROWS },
    outputs: { sum: ROWS, negated: type('float32', [null, 2]) },
    initializers: { weight },
    nodes: [node('Add', ['x', 'weight'], ['sum']), node('Neg', ['x'], ['negated'])],
  });
const MODEL = modelWith(stored('float32', [2], [10, 20]));

const rows = (...values) => new Tensor('float32', values, [values.length / 2, 2]);
const plain = (outputs) => Object.fromEntries(Object.entries(outputs).map(([name, { data }]) => [name, [...data]]));
const RESULTS = { sum: [11, 22], negated: [-1, -2] };
const x = rows(1, 2);

const sessions = [];
const create = async (...args) => sessions[sessions.push(await InferenceSession.create(...args)) - 1];
const refusal = (code, text) => ({ code, message: expect.stringContaining(text) });

afterEach(async () => {
  for (const session of sessions.splice(0)) await session.release();
  expect(memory()).toMatchObject({ tensors: 0, bytes: 0 });
});

describe('create', () => {
  test('gives names and metadata, and tells the number of threads', async () => {
    const session = await create(MODEL, { graphOptimizationLevel: 'all', logSeverityLevel: 3 });
    expect(session).toMatchObject({
      inputNames: ['x'],
      outputNames: ['sum', 'negated'],
      inputMetadata: [{ name: 'x', isTensor: true, type: 'float32', shape: ['batch', 2] }],
      outputMetadata: [{ shape: ['batch', 2] }, { shape: ['', 2] }],
    });
    expect(env.wasm.numThreads).toBe(RUNTIME.threads);
  });

  test.each([
    { numThreads: undefined, told: 4, workers: 0 },
    { numThreads: 1, told: 1, workers: 0 },
    { numThreads: 5, told: 5, workers: 4 },
  ])('two sessions with numThreads $numThreads on 16 cores tell $told threads', ({ numThreads, ...expected }) => {
    const seen = inFreshProcess(
      async (_, __, { model, numThreads }) => {
        const { workers } = require('../../support/runtime/watched-threads.cjs').watchThreads(16);
        const { env, InferenceSession } = require('flattensor/ort');
        env.wasm.numThreads = numThreads;
        for (let count = 0; count < 2; count++) await InferenceSession.create(Uint8Array.from(model));
        return { told: env.wasm.numThreads, workers: workers.length };
      },
      { model: [...MODEL], numThreads },
    );
    expect(seen).toEqual(expected);
  });

  test('takes a buffer, or a part of one', async () => {
    const padded = Uint8Array.of(9, 9, 9, ...MODEL, 9).buffer;
    for (const args of [[MODEL.slice().buffer], [padded, 3, MODEL.length, {}], [padded.slice(0, -1), 3]]) {
      expect(plain(await (await create(...args)).run({ x }))).toEqual(RESULTS);
    }
    for (const range of [[-1], [0.5], [3, 0], [5, MODEL.length]]) {
      await expect(create(padded, ...range)).rejects.toMatchObject(refusal('ARGUMENT', 'not a part'));
    }
  });

  test.each(['weights.bin', './weights.bin'])('finds external data under the path %s', async (path) => {
    const model = modelWith(external('float32', [2], { location: 'weights.bin', offset: 4, length: 8 }));
    const session = await create(model, { externalData: [{ path, data: Float32Array.of(0, 10, 20).buffer }] });
    expect(plain(await session.run({ x }))).toEqual(RESULTS);
  });

  test('fixes the sizes of freeDimensionOverrides', async () => {
    const session = await create(MODEL, { freeDimensionOverrides: { batch: 1, unused: 3 } });
    expect([session.inputMetadata[0].shape, session.outputMetadata[0].shape]).toEqual([
      [1, 2],
      [1, 2],
    ]);
    expect(plain(await session.run({ x }))).toEqual(RESULTS);
    await expect(session.run({ x: rows(1, 2, 3, 4) })).rejects.toMatchObject(
      refusal('SHAPE', '[2, 2], but the session needs [1, 2]'),
    );
  });

  test.each([[[]], [['cpu']], [['webgpu', { name: 'wasm' }]]])(
    'runs with the providers %j',
    async (executionProviders) => {
      expect(plain(await (await create(MODEL, { executionProviders })).run({ x }))).toEqual(RESULTS);
    },
  );

  test.each([
    [[MODEL, { executionProviders: ['webgpu', { name: 'webnn' }] }], 'UNSUPPORTED', 'webgpu, webnn; add "wasm"'],
    [[MODEL, { freeDimensionOverrides: { batch: -1 } }], 'ARGUMENT', '"batch" cannot be -1'],
    [[MODEL, { freeDimensionOverrides: null }], 'ARGUMENT', 'freeDimensionOverrides'],
    [[MODEL, { executionProviders: 'wasm' }], 'ARGUMENT', 'executionProviders'],
    [[MODEL, { externalData: { 'weights.bin': MODEL } }], 'ARGUMENT', 'externalData'],
    [[MODEL, 0, 1n], 'ARGUMENT', 'a length must be'],
    [[MODEL, null], 'ARGUMENT', 'options'],
    [[MODEL.subarray(0, 30)], 'FORMAT', ''],
  ])('rejects bad arguments, %#', async (args, code, text) => {
    await expect(create(...args)).rejects.toMatchObject(refusal(code, text));
  });
});

describe('run', () => {
  test.each([
    [[], ['sum', 'negated']],
    [[{ logSeverityLevel: 0 }], ['sum', 'negated']],
    [[['negated'], {}], ['negated']],
    [[{ sum: null }], ['sum']],
  ])('with %j gives %j', async (rest, names) => {
    const outputs = await (await create(MODEL)).run({ x }, ...rest);
    expect(plain(outputs)).toEqual(Object.fromEntries(names.map((name) => [name, RESULTS[name]])));
    expect(outputs[names[0]]).toBeInstanceOf(Tensor);
  });

  test('writes into a tensor of fetches', async () => {
    const data = new Float32Array(4);
    const sum = new Tensor(data.subarray(1, 3), [1, 2]);
    expect((await (await create(MODEL)).run({ x }, { sum })).sum).toBe(sum);
    expect([...data]).toEqual([0, 11, 22, 0]);
  });

  test("takes another package's tensor", async () => {
    const foreign = { type: 'float32', dims: [1, 2], data: Float32Array.of(0, 1, 2).subarray(1) };
    expect(plain(await (await create(MODEL)).run({ x: foreign }))).toEqual(RESULTS);
  });

  test.each([
    ['int64', BigInt64Array.of(-(2n ** 62n) - 1n, 3n)],
    ['bool', Uint8Array.of(1, 0)],
    ['float16', Uint16Array.of(0x3c01, 0xc000)],
    ['string', ['é', '']],
  ])('passes %s through, into data of its own', async (dtype, values) => {
    const declared = type(dtype, [2]);
    const session = await create(
      onnxModel({ inputs: { x: declared }, outputs: { y: declared }, nodes: [node('Identity', ['x'], ['y'])] }),
    );
    const given = new Tensor(dtype, values);
    const { y } = await session.run({ x: given });
    expect([y.type, y.dims, ...y.data]).toEqual([dtype, [2], ...given.data]);
    expect(y.data).not.toBe(given.data);
    expect(y.data.buffer).not.toBeInstanceOf(SharedArrayBuffer);
  });

  test.each([
    [[[x]], 'ARGUMENT', 'feeds must be an object'],
    [[x], 'ARGUMENT', 'feeds must be an object'],
    [[{}], 'ARGUMENT', '"x" is missing'],
    [[{ x, other: x }], 'ARGUMENT', 'no input "other"'],
    [[{ x: [1, 2] }], 'ARGUMENT', '"x" must be a Tensor, got an array'],
    [[{ x: new Tensor('int32', [1, 2], [1, 2]) }], 'DTYPE', 'int32'],
    [[{ x }, []], 'ARGUMENT', 'must name an output'],
    [[{ x }, ['other']], 'ARGUMENT', '"other"'],
    [[{ x }, Array(1)], 'ARGUMENT', 'no output undefined'],
    [[{ x }, null], 'ARGUMENT', 'fetches or options'],
    [[{ x: rows(...new Array(2000).fill(1)) }, { sum: null, negated: x }], 'SHAPE', '"negated" is float32 [1000, 2]'],
  ])('rejects bad arguments, %#', async (args, code, text) => {
    await expect((await create(MODEL)).run(...args)).rejects.toMatchObject(refusal(code, text));
  });

  test('refuses to give a sequence', async () => {
    const nodes = [node('SequenceConstruct', ['x'], ['y'])];
    const session = await create(onnxModel({ inputs: { x: ROWS }, outputs: { y: sequenceOf(ROWS) }, nodes }));
    expect(session.outputMetadata).toEqual([{ name: 'y', isTensor: false }]);
    await expect(session.run({ x })).rejects.toMatchObject(refusal('UNSUPPORTED', 'flattensor/onnx'));
  });

  test('rejects after release', async () => {
    const session = await create(MODEL);
    await session.release();
    await expect(session.run({ x })).rejects.toMatchObject({ code: 'DISPOSED' });
  });
});
