const { complex, tensor } = require('flattensor');
const { connect, createHandler } = require('flattensor/remote');

const { usage } = require('../../support/checks/expect.cjs');
const { HOSTILE, UNSAFE } = require('../../support/files/command-line.cjs');
const { expectRejection } = require('../../support/files/files.cjs');
const { bitsOf, sampleTensor } = require('../../support/files/foreign-tensors.cjs');
const samples = require('../../support/remote/samples.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');
const { useModelServers } = require('../../support/servers/model-server.cjs');

const { binaryMessage, bitsOfAll, DTYPES, ECHO, runWith, sampleRows, splitMessage } = samples;
const serveModels = useModelServers(createHandler);
const serve = useFileServers();
const MOCK_URL = 'http://user:secret@127.0.0.1/api/v2/models/m?key=secret';
const METADATA = { name: 'm', inputs: [{ name: 'a' }, { name: 'b' }] };
const NO_OUTPUTS = () => Response.json({ outputs: [] });
const inBytes = () => {
  const output = { name: 'y', datatype: 'INT16', shape: [1], parameters: { binary_data_size: 2 } };
  const { body, headers } = binaryMessage({ outputs: [output] }, [1, 1]);
  return new Response(body, { headers });
};

/** A model whose requests go to `answer`. `heard` has those for inference. */
async function mockModel(answer, { server = {}, ...options } = {}) {
  const heard = [];
  const fetch = async (url, init) => {
    const { pathname } = new URL(url);
    if (pathname.endsWith('/v2')) return Response.json(server);
    if (pathname.endsWith('/m')) return Response.json(METADATA);
    if (init.body) heard.push(new Request(url, init));
    return answer();
  };
  return Object.assign(await connect(MOCK_URL, { fetch, ...options }), { heard });
}

const answering = (body, init, options) => mockModel(() => new Response(body, init), options);
const withData = (datatype, data, shape = '[2]') =>
  `{"outputs":[{"name":"y","datatype":"${datatype}","shape":${shape},"data":${data}}]}`;

test.each([true, false])(
  'with binary: %j, every dtype goes to a server and back, and nothing leaks',
  async (binary) => {
    const model = await connect(`${await serveModels({ echo: ECHO })}v2/models/echo`, { binary });
    const shaped = (shape) => () => Object.fromEntries(DTYPES.map((dtype) => [dtype, sampleTensor(dtype, shape)]));
    const special = () => ({ x: tensor([NaN, Infinity, -Infinity]), ['__proto__']: tensor([1]), '"\\': tensor([2]) });
    const before = usage();
    for (const make of [() => sampleRows(DTYPES), special, ...[[3, 5], [], [0, 2], [20_001]].map(shaped)])
      expect(await runWith(model, make, undefined, bitsOf)).toEqual(bitsOfAll(make));
    expect(usage()).toEqual(before);
  },
);

test('metadata, versions and readiness', async () => {
  let isReady = true;
  const inputs = [{ name: 'x', dtype: 'int64', shape: [1, 'length'] }, { name: 'any' }];
  const url = await serveModels({ 'a/ü': { ...ECHO, inputs, version: '7', ready: () => isReady } });
  for (const ending of ['', '/', '/versions/7', '/infer']) {
    expect({ ...(await connect(new URL(`v2/models/a%2Fü${ending}`, url))) }).toMatchObject({
      name: 'a/ü',
      platform: 'flattensor',
      versions: ['7'],
      inputs: [
        { name: 'x', dtype: 'int64', shape: [1, '?'] },
        { name: 'any', dtype: undefined, shape: undefined },
      ],
      outputs: [],
    });
  }
  const model = await connect(`${url}v2/models/a%2Fü`);
  expect([await model.ready(), await ((isReady = false), model.ready())]).toEqual([true, false]);
  await expectRejection(() => connect(`${url}v2/models/a%2Fü/versions/8`), 'REMOTE', 'no version "8"');
  await expectRejection(() => connect(`${url}v2/models/other`), 'REMOTE', 'no model "other" \\(HTTP 404\\)');
});

test('a probe says no in any of the ways that servers have, and a denial is an error', async () => {
  for (const [body, status] of [
    ['', 400],
    ['{"error":"not yet"}', 503],
    ['{"ready":false}', 200],
  ])
    expect(await (await answering(body, { status })).ready()).toBe(false);
  const denied = await answering('who?', { status: 401 });
  await expectRejection(() => denied.ready(), 'HTTP', 'who\\? \\(HTTP 401\\)');
});

describe('the choice of encoding', () => {
  const make = () => ({ b: tensor([258], { dtype: 'int16' }), unused: undefined, a: tensor(['é']) });
  const AS_JSON = [
    { name: 'a', shape: [1], datatype: 'BYTES', data: ['é'] },
    { name: 'b', shape: [1], datatype: 'INT16', data: [258] },
  ];
  const AS_BYTES = [
    { name: 'a', shape: [1], datatype: 'BYTES', parameters: { binary_data_size: 6 } },
    { name: 'b', shape: [1], datatype: 'INT16', parameters: { binary_data_size: 2 } },
  ];
  const parameters = { binary_data_output: true };
  const MESSAGES = {
    plain: { fields: { inputs: AS_JSON }, rest: [] },
    asking: { fields: { parameters, inputs: AS_JSON }, rest: [] },
    binary: { fields: { parameters, inputs: AS_BYTES }, rest: [2, 0, 0, 0, 0xc3, 0xa9, 2, 1] },
  };
  const listing = { extensions: ['binary_tensor_data'] };
  const hidingHeader = () => new Response(inBytes().body);

  test.each([
    ['a server that lists the extension', { server: listing }, NO_OUTPUTS, ['binary', 'binary']],
    ['one that answers in bytes', {}, inBytes, ['asking', 'binary']],
    ['one that does not', {}, NO_OUTPUTS, ['asking', 'asking']],
    ['one that hides its header', {}, hidingHeader, ['asking', 'asking']],
    ['binary: true', { binary: true }, NO_OUTPUTS, ['binary', 'binary']],
    ['binary: false', { binary: false, server: listing }, inBytes, ['plain', 'plain']],
  ])('%s', async (_, options, answer, expected) => {
    const model = await mockModel(answer, options);
    for (let call = 0; call < 2; ++call)
      expect(await runWith(model, make)).toEqual(answer === NO_OUTPUTS ? {} : { y: [257] });
    expect(await Promise.all(model.heard.map(splitMessage))).toEqual(expected.map((kind) => MESSAGES[kind]));
    expect(model.heard.map(({ headers }) => headers.get('content-type'))).toEqual(
      expected.map((kind) => (kind === 'binary' ? 'application/octet-stream' : 'application/json')),
    );
  });

  test('a gateway that has only the routes of the model gets JSON', async () => {
    const handler = createHandler({ m: ECHO });
    const fetch = (url, init) =>
      url.includes('/models/') ? handler(new Request(url, init)) : Promise.reject(new Error());
    expect(await runWith(await connect(MOCK_URL, { fetch }), make)).toEqual({ a: ['é'], b: [258] });
  });
});

test('only the outputs that were asked for come back, whatever the server sends', async () => {
  const output = (name) => ({ name, datatype: 'FP32', shape: [], data: [1] });
  const model = await mockModel(() => Response.json({ outputs: [output('y'), output('z')] }));
  const before = usage();
  expect(await runWith(model, () => ({}), { outputs: ['z', 'z'] })).toEqual({ z: 1 });
  expect((await model.heard[0].json()).outputs).toEqual([{ name: 'z', parameters: { binary_data: true } }]);
  expect(await runWith(model, () => ({}), { outputs: [] })).toEqual({});
  expect(usage()).toEqual(before);
  await expectRejection(() => model.run({}, { outputs: ['w'] }), 'REMOTE', 'no output "w", but "y", "z"');
});

test.each(
  [
    ['INT64', '[9007199254740993, -9223372036854775808]', [9007199254740993n, -(2n ** 63n)]],
    ['INT32', '[1.0, 1e+06]', [1, 1e6]],
    ['FP64', '[ NaN,\n-Infinity ]', [NaN, -Infinity]],
    ['FP64', '[100000000000000000000000, -0.0]', [1e23, -0]],
    ['BOOL', '[true, 0]', [true, false]],
    ['BYTES', '["\\ud83d\\ude42\\u0000", "\\"]"]', ['🙂\0', '"]']],
    [
      'UINT8',
      '[[[1],[2]], [[3],[4]]]',
      [
        [[1], [2]],
        [[3], [4]],
      ],
      '[2, 2, 1]',
    ],
    ['BYTES', '"bare"', ['bare'], '[1]'],
    ['INT8', '5', 5, '[]'],
  ].map(([datatype, data, expected, shape]) => [datatype, data, expected, shape]),
)('%s data %s is read exactly', async (datatype, data, expected, shape) =>
  expect(await runWith(await answering(`\ufeff ${withData(datatype, data, shape)}\r\n`), () => ({}))).toEqual({
    y: expected,
  }),
);

test.each([
  ['UINT8', '[1, 256]', 'DTYPE', '256 does not fit'],
  ['INT64', '[1, 9223372036854775808]', 'DTYPE', 'does not fit'],
  ['INT64', '[1, 9007199254740993.0]', 'FORMAT', 'no int64'],
  ['INT32', '[1, 1.5]', 'FORMAT', '"1.5", which is no int32'],
  ['INT32', '[1, null]', 'FORMAT', 'no int32'],
  ['FP32', '[1, "2"]', 'FORMAT', 'no float32'],
  ['FP32', '[1, null]', 'FORMAT', 'NaN or for an infinity.*nullIsNaN'],
  ['BOOL', '[true, 2]', 'FORMAT', 'no bool'],
  ['BYTES', '["a", "\\ud83d"]', 'FORMAT', 'no string'],
  ['FP32', '[1]', 'FORMAT', 'needs 2 elements, got 1'],
  ['FP32', '[1, 2, 3]', 'FORMAT', 'needs 2 elements, got 3'],
  ...['[1 2]', '[1,2,]', '[1,,2]', '[01,2]', '[1,{}]'].map((data) => ['FP32', data, 'FORMAT', 'damaged']),
  ['FP8', '[1, 2]', 'FORMAT', '"FP8", which is unknown'],
])('%s data %s is refused', async (datatype, data, code, message) => {
  const model = await answering(withData(datatype, data));
  await expectRejection(() => model.run({}), code, `output "y": .*${message}`);
});

test('with nullIsNaN, null stands for NaN in both directions', async () => {
  const model = await answering(withData('FP32', '[null, 1]'), undefined, { nullIsNaN: true });
  expect(await runWith(model, () => ({ a: tensor([NaN, 2]) }))).toEqual({ y: [NaN, 1] });
  expect((await model.heard[0].json()).inputs[0].data).toEqual([null, 2]);
});

test.each([
  ['{"error":"bad shape"}', 400, 'REMOTE', 'bad shape \\(HTTP 400\\)$'],
  ['{"error":"not ready"}', 503, 'REMOTE', 'not ready'],
  ['{"error":{"message":"quota"}}', 429, 'REMOTE', 'quota'],
  ['{"error":"late"}', 200, 'REMOTE', 'late'],
  ['{"detail":[{"msg":"Field required"}]}', 422, 'REMOTE', 'Field required'],
  ['Internal Server Error', 500, 'REMOTE', 'Internal Server Error'],
  ['upstream connect error', 503, 'HTTP', 'upstream.*503'],
  ['<html>oops</html>', 500, 'HTTP', 'answered HTTP 500'],
  ['<!doctype html>', 200, 'FORMAT', 'HTML page'],
  ['', 200, 'FORMAT', 'empty'],
  ['{"predictions":[1]}', 200, 'FORMAT', '"outputs" must be a list'],
  ['{"outputs":[{"name"', 200, 'FORMAT', 'cut off'],
])('the reply %j with status %i is %s, and is not asked for again', async (body, status, code, message) => {
  const model = await answering(body, { status });
  await expectRejection(() => model.run({}), code, message);
  expect(model.heard).toHaveLength(1);
});

test("a server's text cannot steer a terminal, and the URL's secrets go to the server alone", async () => {
  const model = await answering(JSON.stringify({ error: HOSTILE }), { status: 400 }, { headers: { 'x-team': 'a' } });
  const { message } = await expectRejection(
    () => model.run({}),
    'REMOTE',
    '^run: http://127.0.0.1/api/v2/models/m\\?…: ',
  );
  expect(message).not.toMatch(UNSAFE);
  const [{ url, headers }] = model.heard;
  expect([url, headers.get('authorization'), headers.get('x-team')]).toEqual([
    'http://127.0.0.1/api/v2/models/m/infer?key=secret',
    `Basic ${btoa('user:secret')}`,
    'a',
  ]);
  const failing = await mockModel(() => Promise.reject(new Error(`cannot use ${url}`)));
  expect((await expectRejection(() => failing.run({}), 'HTTP', 'cannot use')).message).not.toMatch('secret');
});

test('maxBytes bounds a reply, and the tensors made of it', async () => {
  const zeros = withData('INT64', JSON.stringify(Array(100).fill(0)), '[100]');
  for (const [maxBytes, message] of [
    [200, 'reply is longer'],
    [799, 'tensors take more'],
  ]) {
    const model = await answering(zeros, undefined, { maxBytes });
    await expectRejection(() => model.run({}), 'LIMIT', message);
  }
  expect((await runWith(await answering(zeros, undefined, { maxBytes: 800 }), () => ({}))).y).toHaveLength(100);
});

describe('over a socket', () => {
  const metadata = { body: Buffer.from(JSON.stringify(METADATA)) };
  const connectTo = async (plan, options) => {
    const server = await serve((request) => (request.method === 'POST' ? plan(request) : metadata));
    const posts = () => server.requests.filter(({ method }) => method === 'POST');
    return [await connect(`${server.origin}/v2/models/m`, options), posts];
  };

  test.each([
    [{ isSilent: true }, 'timeout of 500 ms'],
    [{ body: Buffer.alloc(100), stallAfter: 10 }, 'timeout of 500 ms'],
    [{ body: Buffer.alloc(100), cutAfter: 10 }, 'no whole reply'],
    [{ hangsUp: true }, 'no reply came'],
    [{ status: 503, headers: { 'retry-after': '0' } }, 'HTTP 503'],
  ])('a run that fails is HTTP, closes its connection and is not repeated (%#)', async (plan, message) => {
    const [model, posts] = await connectTo(() => plan, { timeout: 500 });
    await expectRejection(() => model.run({}), 'HTTP', message);
    expect(await Promise.all(posts().map(({ closed }) => closed))).toHaveLength(1);
  });

  test('an abort gives its reason, and closes the connection', async () => {
    const [controller, reason] = [new AbortController(), new Error('enough')];
    const [model, posts] = await connectTo(() => (controller.abort(reason), { isSilent: true }));
    const { signal } = controller;
    await expect(model.run({}, { signal })).rejects.toBe(reason);
    await posts()[0].closed;
    for (const start of [
      () => model.run({}, { signal }),
      () => model.ready({ signal }),
      () => connect(MOCK_URL, { signal }),
    ])
      await expect(start()).rejects.toBe(reason);
    expect(posts()).toHaveLength(1);
  });

  test('metadata is asked for again, as a file is', async () => {
    const server = await serve((_, index) => (index === 0 ? { status: 503 } : metadata));
    expect((await connect(`${server.origin}/v2/models/m`)).name).toBe('m');
  });

  test.each([
    ['<!doctype html>', 'HTML page'],
    ['{"ok":true}', "not a model's metadata"],
    ['{"name":"m","inputs":[{}]}', 'needs a name'],
  ])('the metadata %j is refused', async (text, message) => {
    const { origin } = await serve({ body: Buffer.from(text) });
    await expectRejection(() => connect(`${origin}/v2/models/m`), 'FORMAT', message);
  });
});

test('wrong arguments are refused before anything is sent', async () => {
  const model = await mockModel(NO_OUTPUTS);
  for (const [make, code, message, options] of [
    [() => [tensor(1)], 'ARGUMENT', 'object of tensors'],
    [() => ({ a: [1] }), 'ARGUMENT', 'input "a" must be a tensor'],
    [() => ({ a: complex(tensor(1), tensor(2)) }), 'DTYPE', 'no complex64'],
    [() => ({ a: tensor([Uint8Array.of(255)], { dtype: 'string' }) }), 'ARGUMENT', 'not UTF-8'],
    [() => ({ a: tensor(1).broadcastTo([2 ** 29]) }), 'LIMIT', '2 GiB'],
    [() => ({ a: [tensor(1)].map((x) => (x.dispose(), x))[0] }), 'DISPOSED', 'input "a"'],
    [() => ({}), 'ARGUMENT', 'array of names', { outputs: 'y' }],
    [() => ({}), 'ARGUMENT', 'AbortSignal', { signal: 1 }],
    [() => ({}), 'ARGUMENT', 'unknown option', { outputNames: [] }],
  ])
    await expectRejection(() => runWith(model, make, options), code, message);
  model[Symbol.dispose]();
  await expectRejection(() => model.runAsync({}), 'DISPOSED');
  expect(model.heard).toEqual([]);

  const fetch = jest.fn();
  for (const [url, options, message] of [
    ...[undefined, 'model.onnx', 'http://127.0.0.1/m?key=secret', 'file:///v2/models/m'].map((url) => [
      url,
      {},
      'needs a URL',
    ]),
    [MOCK_URL, { timeout: 0 }, 'timeout'],
    [MOCK_URL, { maxBytes: -1 }, 'maxBytes'],
    [MOCK_URL, { binary: 1 }, 'binary'],
    [MOCK_URL, { fetch: 1 }, 'fetch must'],
    [MOCK_URL, { headers: { authorization: 'secret\n\0' } }, 'headers must'],
  ]) {
    const error = await expectRejection(
      () => connect(url, { fetch, ...options }),
      'ARGUMENT',
      `^connect: .*${message}`,
    );
    expect(error.message).not.toMatch('secret');
  }
  expect(fetch).not.toHaveBeenCalled();
});

test('bytes that are no text make the trip in binary', async () => {
  const model = await connect(`${await serveModels({ echo: ECHO })}v2/models/echo`);
  const make = () => ({ x: tensor([Uint8Array.of(255, 0), new Uint8Array(0)], { dtype: 'string' }) });
  expect(await runWith(model, make, undefined, bitsOf)).toEqual({
    x: { dtype: 'string', shape: [2], hex: ['ff00', ''] },
  });
});
