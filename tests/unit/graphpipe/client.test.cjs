const { tensor, tidy } = require('flattensor');
const { GraphPipeClient } = require('flattensor/graphpipe');

const { usage } = require('../../support/checks/expect.cjs');
const { expectRejection } = require('../../support/files/files.cjs');
const { expectLimit, flatBuffer, flatText, graphPipeTensor, i64 } = require('../../support/files/foreign-files.cjs');
const { bitsOf, DTYPES_OF, sampleTensor } = require('../../support/files/foreign-tensors.cjs');
const { serveFile } = require('../../support/servers/file-server.cjs');
const { useModelServers } = require('../../support/servers/model-server.cjs');

const serveModel = useModelServers();
const MOCK_URL = 'http://user:sec/ret@127.0.0.1/model?key=secret';
const answering = (body, status = 200, options = {}) =>
  new GraphPipeClient(MOCK_URL, { fetch: async () => new Response(body, { status }), ...options });
const failure = (code, message) => ({ table: [{ inline: i64(code) }, flatText(message)] });

test('every type goes to a server and back, and nothing leaks', async () => {
  const client = new GraphPipeClient(new URL(await serveModel({ infer: (inputs) => inputs })));
  const before = usage();
  let reply, sent;
  // The inputs are gone before the request is sent.
  tidy(() => {
    const inputs = [[3, 5], [], [0, 2]].flatMap((shape) =>
      DTYPES_OF.graphpipe.map((dtype) => sampleTensor(dtype, shape)),
    );
    [sent, reply] = [inputs.map(bitsOf), client.infer(inputs)];
  });
  const outputs = await reply;
  expect(outputs.map(bitsOf)).toEqual(sent);
  for (const output of outputs) output.dispose();
  expect(usage()).toEqual(before);
});

test('a failure in either form is REMOTE, with the message and without secrets or escapes', async () => {
  const plain = await expectRejection(() => answering('no "x"\x1b[2J\n', 400).infer([]), 'REMOTE');
  expect(plain.message).toBe('infer: http://127.0.0.1/model?…: no "x"\\u001b[2J (HTTP 400)');
  const listed = flatBuffer([
    { list: [{ table: graphPipeTensor(1, [], [1]) }] },
    { list: [failure(7, 'bad'), failure(0, 'worse')] },
  ]);
  for (const status of [200, 500])
    await expectRejection(() => answering(listed, status).infer([]), 'REMOTE', /bad \(code 7\); worse$/);
  await expectRejection(() => answering('no metadata\n', 500).metadata(), 'REMOTE', 'no metadata');
});

test.each([
  ['404 page not found', 404, 'HTTP', 'page not found.*404'],
  ['<html>oops</html>', 500, 'HTTP', 'HTTP 500'],
  ['<!doctype html>', 200, 'FORMAT', 'HTML page'],
  ['{"ok":true}', 200, 'FORMAT', 'text.*ok'],
  ['', 200, 'FORMAT', 'empty'],
  ['\x10\0\0\0\0\0', 200, 'FORMAT', 'cut off'],
])('the reply %j with status %i is %s', (body, status, code, message) =>
  expectRejection(() => answering(body, status).infer([]), code, message),
);

test('replies past a limit are refused', async () => {
  const big = { table: graphPipeTensor(1, [1e5], new Uint8Array(1e5)) };
  await expectLimit(() => answering(flatBuffer([{ list: Array(5000).fill(big) }])).infer([]), 'share');
  await expectLimit(() => answering(flatBuffer([{ list: Array(10_001).fill(big) }])).infer([]), '10000 entries');
  await expectLimit(() => answering(flatBuffer([{ list: [big] }]), 200, { maxBytes: 1000 }).infer([]), '1000 bytes');
});

test('headers are sent, a closed connection is HTTP, and an abort gives its reason', async () => {
  const [controller, reason] = [new AbortController(), new Error('enough')];
  const server = await serveFile((_, index) => (index > 0 && controller.abort(reason), { hangsUp: true }));
  try {
    const client = new GraphPipeClient(server.url, { headers: { authorization: 'token' } });
    await expectRejection(() => client.metadata(), 'HTTP', 'no whole reply');
    expect(server.requests[0].headers.authorization).toBe('token');
    await expect(client.infer([], { signal: controller.signal })).rejects.toBe(reason);
  } finally {
    await server.close();
  }
});

test.each([{ isSilent: true }, { body: Buffer.alloc(100), stallAfter: 10 }])(
  'a server that stalls is HTTP, and is not asked again (%#)',
  async (plan) => {
    const server = await serveFile(plan);
    try {
      const client = new GraphPipeClient(server.url, { timeout: 400 });
      await expectRejection(() => client.infer([]), 'HTTP', 'timeout of 400 ms');
      expect(await Promise.all(server.requests.map(({ closed }) => closed))).toHaveLength(1);
    } finally {
      await server.close();
    }
  },
);

test('by default a model has five minutes to think', async () => {
  jest.useFakeTimers();
  try {
    const onFailure = jest.fn();
    new GraphPipeClient(MOCK_URL, { fetch: () => new Promise(() => {}) }).infer([]).catch(onFailure);
    await jest.advanceTimersByTimeAsync(299_000);
    expect(onFailure).not.toHaveBeenCalled();
    await jest.advanceTimersByTimeAsync(2000);
    expect(onFailure.mock.calls).toMatchObject([[{ code: 'HTTP' }]]);
  } finally {
    jest.useRealTimers();
  }
});

test("a URL's secrets stay out of fetch's own message", async () => {
  const client = new GraphPipeClient(MOCK_URL, { fetch: (url) => Promise.reject(new Error(`cannot use ${url}`)) });
  const { message } = await expectRejection(() => client.infer([]), 'HTTP', 'cannot use');
  expect(message).not.toMatch(/sec/);
});

test('wrong arguments are refused before anything is sent', async () => {
  const fetch = jest.fn();
  const client = new GraphPipeClient(MOCK_URL, { fetch });
  const [mask, gone, huge] = [tensor([true]), tensor(1), tidy(() => tensor(1).broadcastTo([2 ** 29]))];
  gone.dispose();
  await expectRejection(() => client.infer([mask]), 'DTYPE', /no bool.*astype\('uint8'\)/);
  await expectRejection(() => client.infer({ gone }), 'DISPOSED');
  await expectRejection(() => client.infer([[1, 2]]), 'ARGUMENT', 'must be tensors');
  await expectRejection(() => client.infer([], { outputNames: 'y' }), 'ARGUMENT', 'outputNames');
  await expectRejection(() => client.infer([], { config: {} }), 'ARGUMENT', 'config');
  await expectRejection(() => client.infer([], { outputs: [] }), 'ARGUMENT', 'unknown option');
  await expectRejection(() => client.infer([], { outputNames: Array(1) }), 'ARGUMENT', 'outputNames');
  await expectRejection(() => client.infer([], { signal: {} }), 'ARGUMENT', 'signal');
  await expectRejection(() => client.metadata({ signal: {} }), 'ARGUMENT', 'signal');
  for (const headers of [{ authorization: 'secret\ntoken' }, mask])
    await expectRejection(
      async () => new GraphPipeClient(MOCK_URL, { headers }),
      'ARGUMENT',
      /headers must be (?!.*secret)/,
    );
  await expectLimit(() => client.infer(huge), '2 GiB');
  expect(() => new GraphPipeClient()).toThrow('needs a URL');
  expect(() => new GraphPipeClient(MOCK_URL, { timeout: -1 })).toThrow('timeout must be');
  expect(fetch).not.toHaveBeenCalled();
  for (const each of [mask, huge]) each.dispose();
});
