// `flattensor serve`.
const { once } = require('node:events');
const { writeFileSync } = require('node:fs');
const { request } = require('node:http');
const net = require('node:net');
const { dirname, join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { gzipSync } = require('node:zlib');

const { tensor } = require('flattensor');
const { GraphPipeClient } = require('flattensor/graphpipe');
const { connect } = require('flattensor/remote');

const { run } = require('../../support/files/command-line.cjs');
const { affineModel, countingModel, echoModel } = require('../../support/onnx/served.cjs');
const { node, onnxModel, sequenceOf, type } = require('../../support/onnx/writer.cjs');
const { runWith } = require('../../support/remote/samples.cjs');
const { useServeCommand } = require('../../support/servers/serve-command.cjs');

const serve = useServeCommand();
const FOR_EVER = 1e15;
const bodyFor = (steps) => JSON.stringify({ inputs: [{ name: 'steps', datatype: 'INT64', shape: [], data: [steps] }] });
const count = (url, steps, signal) => fetch(`${url}/infer`, { method: 'POST', body: bodyFor(steps), signal });
const statusOf = async (url) => {
  const response = await fetch(url);
  await response.arrayBuffer();
  return response.status;
};

async function until(holds) {
  while (!(await holds())) await sleep(10);
}

/** A request that the server has in hand, and whose body the test sends. */
async function begin(url, length) {
  const sending = request(`${url}/infer`, {
    method: 'POST',
    headers: { expect: '100-continue', 'content-length': length },
  });
  const reply = new Promise((resolve) => sending.on('response', resolve).on('error', resolve));
  await once(sending, 'continue');
  return Object.assign(sending, { reply });
}

let affine;
beforeAll(async () => (affine = await serve(affineModel())));

test('by default it listens on loopback, under the name of the file, for no page of another origin', async () => {
  expect(affine.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/v2\/models\/model$/);
  const { headers } = await fetch(affine.url, { headers: { origin: 'https://app.example' } });
  expect(headers.get('access-control-allow-origin')).toBe(null);
});

test('it answers both protocols, and GraphPipe gets bool as uint8', async () => {
  const x = tensor([[0, 1, -2, 0.5]]);
  const y = [[1, 3, -3, 2]];
  expect(await runWith(await connect(affine.url), () => ({ x }))).toEqual({
    y,
    positive: [[false, true, false, true]],
  });
  const client = new GraphPipeClient(affine.origin);
  expect((await client.infer(x)).map((each) => each.toArray())).toEqual([y, [[0, 1, 0, 1]]]);
  expect((await client.metadata()).outputs).toMatchObject([
    { name: 'y', dtype: 'float32', shape: [-1, 4] },
    { name: 'positive', dtype: 'uint8' },
  ]);
  await expect(client.infer([x, x])).rejects.toThrow('2 inputs, but the model takes 1');
  await expect(client.infer(x.T)).rejects.toThrow(/declares float32 \[rows, 4\] \(HTTP 400/);
  await expect(client.infer(x, { outputNames: ['z'] })).rejects.toThrow('no output "z"');
});

test('it takes options, and GraphPipe sends bool as uint8 and bfloat16 as float32', async () => {
  const model = echoModel({ bool: ['a', 'b'], bfloat16: ['c', 'd'] });
  const { url, origin } = await serve(
    model,
    '--name',
    'a b',
    '--cors',
    'https://app.example',
    '--max-bytes',
    '1000',
    '--threads',
    '1',
  );
  expect(url).toBe(`${origin}/v2/models/a%20b`);
  const outputs = await new GraphPipeClient(origin).infer([tensor([0, 7], { dtype: 'uint8' }), tensor([1.5])]);
  expect(outputs.map((each) => [each.dtype, each.toArray()])).toEqual([
    ['uint8', [0, 1]],
    ['float32', [1.5]],
  ]);
  const init = { method: 'POST', body: ' '.repeat(1001), headers: { origin: 'https://app.example' } };
  for (const [address, text] of [
    [`${url}/infer`, /^\{"error":"the request is longer/],
    [origin, /^the request is longer/],
  ]) {
    const response = await fetch(address, init);
    expect([response.status, await response.text(), response.headers.get('access-control-allow-origin')]).toEqual([
      413,
      expect.stringMatching(text),
      'https://app.example',
    ]);
  }
});

test('while it computes, it answers probes, and refuses what its queue has no room for', async () => {
  const { url, origin } = await serve(countingModel(), '--max-queue', '1');
  const gzipped = { method: 'POST', body: gzipSync(bodyFor(3)), headers: { 'content-encoding': 'gzip' } };
  expect((await (await fetch(`${url}/infer`, gzipped)).json()).outputs[0].data).toEqual([3]);

  // One runs for ever and one waits, so the only reply is to the third.
  const leaving = new AbortController();
  const replies = [1, 2, 3].map(() => count(url, FOR_EVER, leaving.signal).catch(() => undefined));
  const refusal = await Promise.race(replies);
  expect([refusal.status, refusal.headers.get('retry-after'), (await refusal.json()).error]).toEqual([
    503,
    '1',
    expect.stringMatching('queue of 1 is full'),
  ]);
  const probes = [
    '/v2/health/live',
    '/v2/health/ready',
    '/v2/models/model/ready',
    '/v2/models/model',
    '/control/is_alive',
    '/control/is_ready',
    '/',
  ];
  expect(await Promise.all(probes.map((path) => statusOf(origin + path)))).toEqual(probes.map(() => 200));

  // With room in the queue, a body over the limit gets as far as that check.
  const isFull = async () => {
    const sending = await begin(url, 2 ** 30);
    const { statusCode } = await sending.reply;
    sending.destroy();
    return statusCode === 503;
  };
  expect(await isFull()).toBe(true);
  leaving.abort();
  await until(async () => !(await isFull()));
});

test('the bodies in hand are bounded, and those of clients that have left do not count', async () => {
  const { url } = await serve(countingModel(), '--max-bytes', '1000');
  const stalled = await Promise.all(Array.from({ length: 9 }, () => begin(url, 1000)));
  for (const each of stalled) each.write(' '.repeat(900));
  await until(async () => (await count(url, 1)).status === 503);
  for (const each of stalled) each.destroy();
  await until(async () => (await count(url, 1)).status === 200);
});

test('on SIGTERM it takes no more, answers what it has in hand, and exits with 0', async () => {
  const { url, origin, child, exit, log } = await serve(countingModel());
  const bodies = [200_000, 2, 3].map(bodyFor);
  const inHand = await Promise.all(bodies.map(({ length }) => begin(url, length)));
  // One runs, one waits and one has yet to send its body. A fourth connection has sent nothing.
  for (const index of [0, 1]) inHand[index].end(bodies[index]);
  await once(net.connect(new URL(url).port, '127.0.0.1'), 'connect');
  child.kill('SIGTERM');
  await until(async () => (await statusOf(`${origin}/v2/health/ready`)) === 503);
  const statuses = await Promise.all(['/v2/health/live', '/control/is_ready'].map((path) => statusOf(origin + path)));
  expect([...statuses, (await count(url, 1)).status]).toEqual([200, 503, 503]);
  inHand[2].end(bodies[2]);
  const counted = async ({ reply }) => JSON.parse(Buffer.concat(await (await reply).toArray())).outputs[0].data[0];
  expect(await Promise.all(inHand.map(counted))).toEqual([200_000, 2, 3]);
  expect([await exit, log()]).toEqual([[0, null], '']);
});

test('requests that were sent in a row, by a client that has left, do not hold up its end', async () => {
  const { url, child, exit } = await serve(countingModel());
  const [{ port, pathname }, body] = [new URL(url), bodyFor(FOR_EVER)];
  const socket = net.connect(port, '127.0.0.1');
  const head = `POST ${pathname}/infer HTTP/1.1\r\nhost: a\r\nexpect: 100-continue\r\ncontent-length: ${body.length}`;
  socket.write(`${head}\r\n\r\n${body}`.repeat(3));
  await once(socket, 'data');
  socket.destroy();
  child.kill('SIGTERM');
  expect(await exit).toEqual([0, null]);
});

test('what keeps it from starting is one line', async () => {
  const folder = dirname(affine.path);
  const sequence = {
    inputs: { x: sequenceOf(type('float32')) },
    outputs: ['y'],
    nodes: [node('SequenceLength', ['x'], ['y'])],
  };
  writeFileSync(join(folder, 'sequence.onnx'), onnxModel(sequence));
  for (const [args, code, message] of [
    [['missing.onnx'], 1, 'missing.onnx'],
    [['sequence.onnx'], 1, 'input "x": the protocol has no sequences'],
    [['model.onnx', '--port', new URL(affine.url).port], 1, 'cannot listen on 127.0.0.1.*EADDRINUSE'],
    [['model.onnx', '--port', '65536'], 2, 'must be a port'],
    [['model.onnx', '--host', ''], 2, 'must not be empty'],
    [['model.onnx', '--name', '..'], 2, 'cannot name a model'],
    [['-'], 2, 'a path or a URL'],
  ]) {
    const error = expect.stringMatching(`^flattensor: .*${message}.*\n$`);
    expect(await run(folder, ['serve', ...args])).toEqual({ code, out: '', error });
  }
});
