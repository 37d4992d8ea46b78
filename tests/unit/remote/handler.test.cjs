const { deflateSync, gzipSync } = require('node:zlib');

const { load, memory, tensor, TensorError, tidy } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');
const { connect, createHandler } = require('flattensor/remote');

const { version } = require('../../../package.json');
const { usage } = require('../../support/checks/expect.cjs');
const { streamOf } = require('../../support/files/files.cjs');
const { affineModel } = require('../../support/onnx/served.cjs');
const { binaryMessage, ECHO, runWith, splitMessage } = require('../../support/remote/samples.cjs');

const X = { name: 'x', datatype: 'FP32', shape: [1, 4], data: [[0, 1, -2, 0.5]] };
const MODEL_URL = 'http://127.0.0.1/v2/models/m';
let onnx;

beforeAll(async () => (onnx = await loadOnnx(affineModel())));

const get = (handler, path, init) => handler(new Request(`http://127.0.0.1${path}`, init));
const post = (handler, init) => get(handler, '/v2/models/m/infer', { method: 'POST', duplex: 'half', ...init });
const asJson = (fields) => ({ body: JSON.stringify(fields) });
const outcomeOf = async (response) => [(await response).status, await (await response).json()];
const connectTo = (handler) => connect(MODEL_URL, { fetch: (url, init) => handler(new Request(url, init)) });

async function expectRefusal(handler, init, status, message) {
  const before = usage();
  expect(await outcomeOf(post(handler, init))).toEqual([status, { error: expect.stringMatching(message) }]);
  expect(usage()).toEqual(before);
}

test.each([
  ['/v2', 200, { name: 'flattensor', version, extensions: ['binary_tensor_data'] }],
  ['/v2/health/live', 200, { live: true }],
  ['/v2/health/ready', 503, { ready: false }],
  ['/api/v2/models/m/versions/1/ready?probe', 200, { name: 'm', ready: true }],
  ['/v2/models/late/ready', 503, { name: 'late', ready: false }],
  [
    '/v2/models/m',
    200,
    {
      name: 'm',
      versions: ['1'],
      platform: 'flattensor',
      inputs: [{ name: 'x', datatype: 'FP32', shape: [-1, 4] }],
      outputs: [
        { name: 'y', datatype: 'FP32', shape: [-1, 4] },
        { name: 'positive', datatype: 'BOOL', shape: [-1, 4] },
      ],
    },
  ],
  ['/v2/models/constructor', 404, { error: 'there is no model "constructor"' }],
  ['/v2/models/%E0', 404, { error: 'there is no model "%E0"' }],
  ['/v2/models/m/config', 404, { error: expect.stringMatching('no route') }],
  ['/v2/models/m/infer', 405, { error: 'this route takes POST' }],
])('GET %s gives %i', async (path, status, fields) => {
  const handler = createHandler({ m: onnx, late: { ...ECHO, ready: async () => false } });
  expect(await outcomeOf(get(handler, path))).toEqual([status, fields]);
  const head = await get(handler, path, { method: 'HEAD' });
  expect([head.status, await head.text()]).toEqual([status, '']);
});

test('a reply is JSON, but for the outputs that are asked for as bytes', async () => {
  const handler = createHandler({ m: onnx });
  const y = { name: 'y', datatype: 'FP32', shape: [1, 4], data: [1, 3, -3, 2] };
  const positive = { name: 'positive', datatype: 'BOOL', shape: [1, 4] };
  const head = { model_name: 'm', model_version: '1' };
  const before = usage();
  expect(await outcomeOf(post(handler, asJson({ id: 'a"', inputs: [X], outputs: null })))).toEqual([
    200,
    { ...head, id: 'a"', outputs: [y, { ...positive, data: [false, true, false, true] }] },
  ]);
  const fields = {
    parameters: { binary_data_output: true },
    inputs: [{ ...X, data: undefined, parameters: { binary_data_size: 16 } }],
    outputs: [{ name: 'positive' }, { name: 'y', parameters: { binary_data: false } }],
  };
  const { body, headers } = binaryMessage(fields, Float32Array.from(X.data[0]));
  for (const sent of [body, streamOf(body, 7)]) {
    expect(await splitMessage(await post(handler, { body: sent, headers }))).toEqual({
      fields: { ...head, outputs: [{ ...positive, parameters: { binary_data_size: 4 } }, y] },
      rest: [0, 1, 0, 1],
    });
  }
  expect(usage()).toEqual(before);
});

test('a bool that is neither 0 nor 1 is true', async () => {
  const handler = createHandler({ m: { ...ECHO, run: ({ x }) => ({ sum: x.sum() }) } });
  const inputs = [{ name: 'x', datatype: 'BOOL', shape: [2], parameters: { binary_data_size: 2 } }];
  expect((await (await post(handler, binaryMessage({ inputs }, [2, 255]))).json()).outputs[0].data).toEqual([2]);
});

const inBytes = (changes, length, ...parts) =>
  binaryMessage({ inputs: [{ ...X, data: null, parameters: { binary_data_size: length }, ...changes }] }, ...parts);
const withInput = (changes) => asJson({ inputs: [{ ...X, ...changes }] });
const withLength = (length) => ({ ...withInput(), headers: { 'inference-header-content-length': length } });

test.each([
  ['no body', {}, 'empty, not a JSON object'],
  ['a list', asJson([X]), 'not a JSON object'],
  ['bad JSON', { body: '{"inputs":[],}' }, 'damaged'],
  ['damage in a list that is not read', { body: withInput({ spare: [0] }).body.replace('[0]', '[0,}') }, 'damaged'],
  ['Latin-1', { body: Buffer.from('{"id":"é"}', 'latin1') }, 'not UTF-8'],
  ['two messages', { body: withInput().body.repeat(2) }, 'belong to no tensor'],
  ['no inputs', asJson({}), '"inputs" must be a list'],
  ['a missing input', asJson({ inputs: [] }), 'input "x" is missing'],
  ['an unknown input', asJson({ inputs: [X, { ...X, name: 'z' }] }), 'no input "z"; its inputs are "x"'],
  ['an input twice', asJson({ inputs: [X, X] }), 'twice'],
  ['a number for an id', asJson({ id: 1, inputs: [X] }), 'id must be'],
  ['another shape', withInput({ shape: [4, 1], data: [0, 1, 2, 3] }), 'is float32 \\[4, 1\\], but .* \\[rows, 4\\]$'],
  ['another dtype', withInput({ datatype: 'FP64' }), 'is float64 .* float32 \\[rows, 4\\]$'],
  ['transposed data', withInput({ shape: [2, 4], data: Array(4).fill([1, 2]) }), 'list of 2, which does not fit'],
  ['a null', withInput({ data: [1, 2, 3, null] }), 'write NaN'],
  ['a size of -1', withInput({ shape: [-1, 4] }), 'sizes from 0 up'],
  ['no shape', withInput({ shape: undefined }), 'shape must be a list'],
  ['17 axes', withInput({ shape: Array(17).fill(1) }), 'more than 16 axes'],
  ['a huge shape', withInput({ shape: [2 ** 27, 4], data: [1] }), 'elements, got 1'],
  ['a huge empty shape', withInput({ shape: [0, 2 ** 50, 2 ** 50], data: [] }), 'input "x"'],
  ['a bare integer that may be rounded', withInput({ datatype: 'INT64', shape: [], data: 2 ** 53 }), 'must be a list'],
  ['no data', withInput({ data: undefined }), 'needs data or'],
  ['too few bytes', inBytes({}, 16, Array(15).fill(0)), 'cut off'],
  ['too many bytes', inBytes({}, 16, Array(17).fill(32)), '1 bytes that belong to no tensor'],
  ['a length for another shape', inBytes({}, 4, [0, 0, 0, 0]), 'needs 16 bytes, got 4'],
  ['a huge length', inBytes({ shape: [2 ** 27, 4] }, 2 ** 31), 'cut off'],
  ['a string past its end', inBytes({ datatype: 'BYTES' }, 5, [2, 0, 0, 0, 1]), 'runs past'],
  ['half a length of a string', inBytes({ datatype: 'BYTES' }, 2, [0, 0]), 'runs past'],
  ...['-1', '1e1', '9999'].map((length) => [`a JSON length of ${length}`, withLength(length), 'must be a length']),
  ['a short JSON length', withLength('10'), 'cut off'],
  ['an unknown output', asJson({ inputs: [X], outputs: [{ name: 'z' }] }), 'no output "z"'],
  ['classes', asJson({ inputs: [X], outputs: [{ name: 'y', parameters: { classification: 2 } }] }), 'lacks'],
  ['deep nesting', { body: `{"inputs":${'['.repeat(1e6)}` }, 'nested more than 64'],
  ['millions of objects', { body: `{"id":[${'{},'.repeat(2e6)}0]}` }, 'longer than 4194304'],
])('a request with %s gets 400, and takes no memory', async (_, init, message) => {
  const { heapBytes } = memory();
  await expectRefusal(createHandler({ m: onnx }), init, 400, message);
  expect(memory().heapBytes).toBe(heapBytes);
});

test('a model that would broadcast gets only what it declares', async () => {
  const run = jest.fn(() => ({}));
  const inputs = [
    { name: 'x', dtype: 'float32', shape: [-1, 3] },
    { name: 'mask', isOptional: true },
  ];
  const handler = createHandler({ m: { inputs, outputs: [{ name: 'extra', isOptional: true }], run } });
  await expectRefusal(handler, withInput(), 400, 'declares float32 \\[\\?, 3\\]');
  expect(run).not.toHaveBeenCalled();
  expect((await outcomeOf(post(handler, withInput({ shape: [0, 3], data: [] }))))[1].outputs).toEqual([]);
});

test('a body is held to maxBytes, also once it is inflated', async () => {
  const handler = createHandler({ m: onnx }, { maxBytes: 1000 });
  const packed = (encoding, body) => ({ body, headers: { 'content-encoding': encoding } });
  const { body } = withInput();
  for (const init of [packed('gzip', gzipSync(body)), packed('deflate', deflateSync(body))])
    expect((await (await post(handler, init)).json()).outputs[0].data).toEqual([1, 3, -3, 2]);
  await expectRefusal(handler, { body: body.padEnd(1001) }, 413, 'limit of 1000 bytes');
  await expectRefusal(handler, packed('gzip', gzipSync(body.padEnd(1e5))), 413, 'limit of 1000 bytes');
  await expectRefusal(handler, packed('gzip', body), 400, 'cannot be inflated');
  await expectRefusal(handler, packed('br', body), 415, 'gzip or deflate');
});

test.each([
  ['throws', () => Promise.reject(new Error('/srv/keys')), '/srv/keys'],
  ['loads a missing file', () => load('/srv/keys/a.ften'), '/srv/keys'],
  ['gives a loader a wrong option', () => loadOnnx('a.onnx', '/srv/keys'), '/srv/keys'],
  ['connects wrongly', () => connect('http://127.0.0.1/inner'), '/inner'],
  [
    'gets too much from another server',
    async () => (await connect(MODEL_URL, { maxBytes: 1, fetch: async () => Response.json({ name: 'm' }) })).run({}),
    MODEL_URL,
  ],
  ['returns a list', ({ x }) => [x.neg()], 'object of tensors'],
  ['leaves out an output', ({ x }) => ({ z: x.neg() }), 'output "y" must be a tensor'],
])('a model that %s gives a plain 500, and the cause to the server', async (_, run, cause) => {
  const onError = jest.fn();
  const handler = createHandler({ m: { inputs: [], outputs: [{ name: 'y' }], run } }, { onError });
  await expectRefusal(handler, withInput(), 500, '^the server failed to answer; its log has the cause$');
  expect(onError.mock.calls).toMatchObject([[{ message: expect.stringContaining(cause) }, { method: 'POST' }]]);
});

test.each([
  [({ x }) => ({ y: x.reshape([3]) }), 'reshape'],
  [() => Promise.reject(new TensorError('ARGUMENT', 'too long')), 'too long'],
  [() => ({ y: tensor([Uint8Array.of(255)], { dtype: 'string' }) }), 'only the binary extension'],
])('a client is told of its own mistake (%#)', (run, message) =>
  expectRefusal(createHandler({ m: { ...ECHO, run } }), withInput(), 400, message),
);

test.each([
  ['run', (inputs, options) => onnx.run(inputs, options)],
  ['runAsync', (inputs, options) => onnx.runAsync(inputs, options)],
  ['cpu()', async (inputs) => ({ y: await tidy(() => [onnx.run(inputs).y.cpu()])[0] })],
])('the results of %s are freed', async (_, run) => {
  const model = await connectTo(createHandler({ m: { ...ECHO, run } }));
  const before = usage();
  expect(await runWith(model, () => ({ x: tensor(X.data) }), { outputs: ['y'] })).toEqual({ y: [[1, 3, -3, 2]] });
  expect(usage()).toEqual(before);
});

test('tensors that the server had, or keeps, outlive the calls that return them', async () => {
  const table = tensor([7]);
  let cached;
  const model = await connectTo(
    createHandler({ m: { ...ECHO, run: () => ({ table, cached: (cached ??= table.neg().keep()) }) } }),
  );
  for (let call = 0; call < 2; ++call) expect(await runWith(model, () => ({}))).toEqual({ table: [7], cached: [-7] });
  for (const each of [table, cached]) each.dispose();
});

test('a remote model can be served in turn', async () => {
  const model = await connectTo(createHandler({ m: await connectTo(createHandler({ m: onnx })) }));
  const before = usage();
  expect(await runWith(model, () => ({ x: tensor(X.data) }), { outputs: ['y'] })).toEqual({ y: [[1, 3, -3, 2]] });
  expect([await model.ready(), usage()]).toEqual([true, before]);
});

test('a model does not run for a client that has left, and that is no failure', async () => {
  const [run, onError] = [jest.fn(), jest.fn()];
  const handler = createHandler({ m: { ...ECHO, run } }, { onError });
  await expectRefusal(handler, { ...withInput(), signal: AbortSignal.abort() }, 500, '');
  expect([run.mock.calls, onError.mock.calls]).toEqual([[], []]);
});

test.each([
  [undefined, null, null],
  ['https://app.example', 'https://app.example', 'inference-header-content-length'],
])('with cors: %j, a page is allowed by %j and sees %j', async (cors, ...expected) => {
  const init = { ...withInput(), headers: { origin: 'https://app.example' } };
  const { headers } = await post(createHandler({ m: onnx }, { cors }), init);
  expect(['allow-origin', 'expose-headers'].map((name) => headers.get(`access-control-${name}`))).toEqual(expected);
});

test.each([
  [undefined, undefined, 'object of models'],
  [{ m: {} }, undefined, 'run method'],
  [{ m: { ...ECHO, inputs: undefined } }, undefined, 'inputs must be an array'],
  [{ m: { ...ECHO, inputs: ['x'] } }, undefined, 'needs a name'],
  [{ m: { ...ECHO, version: 1 } }, undefined, 'version must be'],
  [{ m: { ...ECHO, inputs: [{ name: 'x', dtype: 'FP32' }] } }, undefined, 'unknown dtype'],
  [{ m: { ...ECHO, inputs: [{ name: 'x', shape: [1.5] }] } }, undefined, 'array of sizes'],
  [{ m: { ...ECHO, outputs: [{ name: 'y', isSequence: true }] } }, undefined, 'no sequences'],
  [{ m: { ...ECHO, outputs: [{ name: 'y', dtype: 'complex64' }] } }, undefined, 'no complex64'],
  [{}, { limit: 1 }, 'unknown option'],
])('%j with %j is refused at once', (models, options, message) =>
  expect(() => createHandler(models, options)).toThrow(message),
);
