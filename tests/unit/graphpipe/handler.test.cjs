const { readFile } = require('node:fs/promises');
const { join } = require('node:path');

const { load, tensor, TensorError, tidy } = require('flattensor');
const { createHandler, GraphPipeClient } = require('flattensor/graphpipe');

const { usage } = require('../../support/checks/expect.cjs');
const { expectRejection, streamOf } = require('../../support/files/files.cjs');
const { flatBuffer, flatText, graphPipeTensor } = require('../../support/files/foreign-files.cjs');
const { useModelServers } = require('../../support/servers/model-server.cjs');

const SAMPLE = join(__dirname, '../../data/version-1.ften');
const serveModel = useModelServers();
const metadata = {
  name: 'arithmetic',
  inputs: [{ name: 'a', shape: [-1], dtype: 'float32', description: 'größe' }, { name: 'b' }],
  outputs: [{ name: 'sum' }, { name: 'difference' }],
};
const infer = async ([a, b]) => ({ difference: a.sub(b), sum: a.add(b), spare: a });
const requestFor = (init) => new Request('http://127.0.0.1/', init);

/** Calls the model with the inputs that `make` gives, and returns its outputs' values. */
async function run(url, make, options) {
  let reply;
  tidy(() => void (reply = new GraphPipeClient(url).infer(make(), options)));
  const outputs = await reply;
  const values = outputs.map((output) => output.toArray());
  for (const output of outputs) output.dispose();
  return values;
}

test('inputs and outputs are matched by name, and all are freed', async () => {
  const url = await serveModel({ metadata, infer });
  const before = usage();
  expect(await run(url, () => [tensor(5), tensor(3)])).toEqual([8, 2]);
  expect(await run(url, () => ({ b: tensor(3), a: tensor(5) }), { outputNames: ['difference', 'spare'] })).toEqual([
    2, 5,
  ]);
  expect(usage()).toEqual(before);
  await expectRejection(
    () => run(url, () => [tensor(5), tensor(3)], { outputNames: ['constructor'] }),
    'REMOTE',
    'no output is named',
  );
});

test('the model is told the names and the config', async () => {
  let context;
  const url = await serveModel({ infer: ([x], given) => ((context = given), x) });
  const options = { config: Uint8Array.of(104, 0, 255), outputNames: ['y'] };
  expect(await run(url, () => ({ ['__proto__']: tensor([1]) }), options)).toEqual([[1]]);
  expect(context).toMatchObject({ inputNames: ['__proto__'], outputNames: ['y'], config: 'h\0\ufffd' });
  expect([Object.keys(context.named), [...context.configBytes]]).toEqual([['__proto__'], [104, 0, 255]]);
});

test.each([
  ['reads a missing key', () => readFile('/srv/keys/a.pem'), 'ENOENT'],
  ['loads a missing file', () => load('/srv/keys/a.ften'), '/srv/keys'],
  ['asks a file for a name that it lacks', () => load(SAMPLE, { names: ['secret'] }), 'secret'],
  ['passes a loader the wrong options', () => load(SAMPLE, '/srv/keys/a.pem'), '/srv/keys'],
  [
    'gets too much from another server',
    () =>
      new GraphPipeClient('http://127.0.0.1/inner', { maxBytes: 1, fetch: async () => new Response('long') }).infer([]),
    '/inner',
  ],
  ['returns a dtype that GraphPipe lacks', ([x]) => [x.gt(0)], 'no bool'],
  ['returns no tensors', ([x]) => [x.neg(), 3], 'outputs must be tensors'],
])('a model that %s gives a plain 500, and the cause to the server', async (_, failing, cause) => {
  const causes = [];
  const url = await serveModel({
    infer: failing,
    onError: (error, { method }) => causes.push([error.message, method]),
  });
  const { message } = await expectRejection(() => run(url, () => tensor([1])), 'REMOTE', 'HTTP 500');
  expect([message, causes]).toEqual([expect.not.stringContaining(cause), [[expect.stringContaining(cause), 'POST']]]);
});

test("without a hook, or from one that fails, the cause goes to the server's log", async () => {
  const log = jest.spyOn(console, 'error').mockImplementation(() => undefined);
  const [first, second] = [new Error('in the model'), new Error('in the hook')];
  for (const onError of [undefined, () => Promise.reject(second)]) {
    const url = await serveModel({ infer: () => Promise.reject(first), onError });
    await expectRejection(() => run(url, () => []), 'REMOTE', 'HTTP 500');
  }
  expect(log.mock.calls.map((call) => call.at(-1))).toEqual([first, second]);
  log.mockRestore();
});

test.each([
  ['inputs that an op refuses', ([x]) => x.reshape([2]), 'reshape: .* \\(HTTP 400\\)'],
  ['an error meant for it', () => Promise.reject(new TensorError('ARGUMENT', 'too long')), 'too long \\(HTTP 400\\)'],
])('a client is told of %s', async (_, failing, message) => {
  const url = await serveModel({ infer: failing });
  await expectRejection(() => run(url, () => tensor([1])), 'REMOTE', message);
});

test('tensors that the server had, or keeps, outlive the calls that return them', async () => {
  const before = usage();
  const table = tensor([7]);
  let [cached, last] = [];
  const url = await serveModel({
    async infer([x]) {
      const previous = last?.clone() ?? x;
      last?.dispose();
      last = x.keep();
      await new Promise(setImmediate);
      return [table, (cached ??= x.neg().keep()), previous];
    },
  });
  expect([await run(url, () => tensor(1)), await run(url, () => tensor(2))]).toEqual([
    [[7], -1, 1],
    [[7], -1, 1],
  ]);
  for (const each of [table, cached, last]) each.dispose();
  expect(usage()).toEqual(before);
});

test('metadata is given as a FlatBuffer, and to a GET as JSON', async () => {
  const url = await serveModel({ metadata, infer });
  const given = await new GraphPipeClient(url).metadata();
  expect(given).toMatchObject({ ...metadata, version: '', server: 'flattensor' });
  expect(given.inputs[1]).toEqual({ name: 'b', description: '', shape: [], dtype: undefined });
  const json = await (await fetch(url)).json();
  expect([json.Name, json.Inputs[0]]).toEqual([
    'arithmetic',
    { Name: 'a', Description: 'größe', Shape: [-1], Type: 10 },
  ]);
});

test('a bad request gets a status and plain text', async () => {
  const handler = createHandler({ infer, maxBytes: 1000 });
  const input = { table: graphPipeTensor(1, [], [1]) };
  const twice = flatBuffer([
    { inline: 1 },
    { table: [undefined, { list: ['a', 'a'].map(flatText) }, { list: [input, input] }] },
  ]);
  const before = usage();
  for (const [body, status, text] of [
    [undefined, 400, 'cut off'],
    [flatBuffer([{ inline: 3 }]), 400, 'neither'],
    [twice, 400, 'distinct name'],
    [streamOf(new Uint8Array(5000), 300), 413, 'limit of 1000 bytes'],
  ]) {
    const response = await handler(requestFor({ method: 'POST', body, duplex: 'half' }));
    expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(text)]);
    expect(response.headers.get('content-type')).toMatch('text/plain');
  }
  expect((await handler(requestFor({ method: 'DELETE' }))).status).toBe(405);
  expect(usage()).toEqual(before);
});

test('through node:http, a body over the limit gets its reply, and the server goes on', async () => {
  const url = await serveModel({ infer: (inputs) => inputs, maxBytes: 1000 });
  await expectRejection(() => run(url, () => tensor(new Float32Array(2 ** 21))), 'REMOTE', '1000 bytes.*413');
  expect(await run(url, () => tensor(1))).toEqual([1]);
});

test("a client that goes away aborts the model's signal", async () => {
  const controller = new AbortController();
  const stopped = new Promise((resolve) => {
    const wait = (_, { signal }) => (
      signal.addEventListener('abort', resolve),
      controller.abort(),
      stopped.then(() => [])
    );
    serveModel({ infer: wait }).then((url) => run(url, () => [], { signal: controller.signal }).catch(() => undefined));
  });
  expect((await stopped).type).toBe('abort');
});

test.each([
  [undefined, null],
  [true, '*'],
  ['https://app.example', 'https://app.example'],
  [['https://other.example'], null],
])('with cors: %j, a page at app.example is allowed by %j', async (cors, allowed) => {
  const handler = createHandler({ infer, cors });
  const headers = { origin: 'https://app.example', 'access-control-request-headers': 'authorization' };
  const [preflight, refusal] = await Promise.all(
    ['OPTIONS', 'POST'].map((method) => handler(requestFor({ method, headers }))),
  );
  expect([preflight.status, preflight.headers.get('access-control-allow-headers')]).toEqual([
    204,
    allowed && 'authorization',
  ]);
  for (const response of [preflight, refusal])
    expect(response.headers.get('access-control-allow-origin')).toBe(allowed);
});

test.each([
  [{}, 'infer must be a function'],
  [{ infer, onError: 1 }, 'onError must be'],
  [{ infer, cors: 1 }, 'cors must be'],
  [{ infer, maxBytes: -1 }, 'maxBytes'],
  [{ infer, metadata: { name: 3 } }, 'name must be a string'],
  [{ infer, metadata: { inputs: [{ dtype: 'bool' }] } }, 'no bool'],
  [{ infer, metadata: { outputs: [{ shape: [1.5] }] } }, 'array of sizes'],
])('the options %j are refused at once', (options, message) => expect(() => createHandler(options)).toThrow(message));
