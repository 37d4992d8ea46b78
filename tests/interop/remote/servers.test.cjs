// Our client, against real servers. Each has a model that gives its inputs back reversed.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { mkdtempSync, rmSync } = require('node:fs');
const { createServer } = require('node:net');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const { init, tensor } = require('flattensor');
const { connect } = require('flattensor/remote');

const { expectRejection } = require('../../support/files/files.cjs');
const { bitsOf, mapValues } = require('../../support/files/foreign-tensors.cjs');
const { bitsOfAll, DTYPES, runWith, sampleRows } = require('../../support/remote/samples.cjs');
const { pythonCommandIn } = require('../formats/programs.cjs');
const { SET_UP_TIMEOUT } = require('../torch.cjs');

/** NumPy has no bfloat16. */
const NUMPY_DTYPES = DTYPES.filter((dtype) => dtype !== 'bfloat16');
const special = () => ({ float32: tensor([[NaN, Infinity, -Infinity]]) });

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Returns a `connect` to the server, whose models list in `sent` whether each run sent bytes. */
function useServer(name) {
  let child, cwd, url;
  beforeAll(async () => {
    const port = await freePort();
    cwd = mkdtempSync(join(tmpdir(), `flattensor-${name}-`));
    url = `http://127.0.0.1:${port}/v2/models/reverser`;
    child = spawn(...pythonCommandIn(name, `${name}_server.py`, String(port)), { cwd });
    let log = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
    while (!(await fetch(`${url}/ready`).catch(() => undefined))?.ok) {
      if (child.exitCode !== null) throw new Error(log);
      await sleep(100);
    }
    await init();
  }, SET_UP_TIMEOUT);
  afterAll(async () => {
    if (child?.kill()) await once(child, 'exit');
    rmSync(cwd, { recursive: true });
  });
  return async ({ ending = '', ...options } = {}) => {
    const sent = [];
    const watched = (address, init) => {
      if (init.body) sent.push('inference-header-content-length' in init.headers ? 'bytes' : 'JSON');
      return fetch(address, init);
    };
    return Object.assign(await connect(url + ending, { fetch: watched, ...options }), { sent });
  };
}

async function expectReversed(model, make, options) {
  const outputs = await runWith(model, make, options, bitsOf);
  expect(Object.values(outputs)).toEqual(Object.values(bitsOfAll(() => mapValues(make(), (x) => x.flip()))));
}

describe('KServe', () => {
  const connectTo = useServer('kserve');

  test.each(NUMPY_DTYPES)('%s makes the round trip, and the second time as bytes', async (dtype) => {
    const model = await connectTo();
    const make = () => sampleRows([dtype]);
    await expectReversed(model, make);
    await expectReversed(model, make, { outputs: [dtype] });
    expect(model.sent).toEqual([dtype === 'float16' ? 'bytes' : 'JSON', 'bytes']);
  });

  test('so do all but float16 in JSON alone', async () => {
    const model = await connectTo({ binary: false });
    await expectReversed(model, () => sampleRows(NUMPY_DTYPES.filter((dtype) => dtype !== 'float16')));
    await expectRejection(() => runWith(model, () => sampleRows(['float16'])), 'REMOTE', 'FP16 data via JSON');
    await expectRejection(() => runWith(model, special), 'FORMAT', 'has a null');
  });

  test('and NaN, infinity, a scalar and an empty tensor', async () => {
    const model = await connectTo();
    for (const make of [special, special, () => ({ scalar: tensor(2n), empty: tensor([[]]) })])
      await expectReversed(model, make);
  });

  test('metadata, readiness and errors', async () => {
    const model = await connectTo();
    expect([model.name, model.versions, model.inputs, model.outputs, await model.ready()]).toEqual([
      'reverser',
      [],
      [{ name: 'x', dtype: 'float32', shape: ['?', 3] }],
      [],
      true,
    ]);
    await expectRejection(() => runWith(model, () => ({ poison: tensor(1) })), 'REMOTE', 'zu größ \\(HTTP 400');
    await expectRejection(() => connectTo({ ending: '2' }), 'REMOTE', 'reverser2 does not exist');
    await expectRejection(() => connectTo({ ending: '/versions/1' }), 'REMOTE', 'versioning not supported');
  });
});

describe('MLServer', () => {
  const connectTo = useServer('mlserver');

  test.each(NUMPY_DTYPES)('%s makes the round trip, in JSON', async (dtype) => {
    const model = await connectTo({ ending: '/versions/3' });
    const make = () => sampleRows([dtype]);
    await expectReversed(model, make);
    await expectReversed(model, make, { outputs: [dtype] });
    expect(model.sent).toEqual(['JSON', 'JSON']);
  });

  test('NaN needs nullIsNaN, since an infinity comes as null too', async () => {
    const [model, lenient] = [await connectTo(), await connectTo({ nullIsNaN: true })];
    await expectReversed(lenient, () => ({ x: tensor([NaN, 1]) }));
    await expectRejection(() => runWith(model, special), 'REMOTE', 'JSON decode error');
    await expectRejection(() => runWith(model, () => ({ overflow: tensor(1) })), 'FORMAT', 'has a null');
  });

  test('metadata, readiness and errors', async () => {
    const model = await connectTo();
    expect([model.versions, model.inputs, await model.ready()]).toEqual([
      ['3'],
      [{ name: 'x', dtype: 'float32', shape: ['?', 3] }],
      true,
    ]);
    await expectRejection(() => runWith(model, () => ({ poison: tensor(1) })), 'REMOTE', 'zu größ \\(HTTP 400');
    await expectRejection(() => connectTo({ ending: '/versions/4' }), 'REMOTE', 'version 4 not found');
  });
});

// Its binary needs Linux, and a Python that has a shared library.
(process.env.FLATTENSOR_TEST_TRITON ? describe : describe.skip)('Triton', () => {
  const connectTo = useServer('triton');

  test.each(NUMPY_DTYPES)('%s makes the round trip, as bytes', async (dtype) => {
    const model = await connectTo({ ending: '/versions/1' });
    await expectReversed(model, () => sampleRows([dtype]), { outputs: [`${dtype}_out`] });
    expect(model.sent).toEqual(['bytes']);
  });

  test.each([true, false])('with binary: %j, so do NaN, infinity and 64-bit integers', async (binary) => {
    const make = () => ({ ...special(), ...sampleRows(['int64', 'uint64']) });
    await expectReversed(await connectTo({ binary }), make, { outputs: ['float32_out', 'int64_out', 'uint64_out'] });
  });

  test('metadata, readiness and errors', async () => {
    const model = await connectTo();
    expect([model.versions, model.inputs.length, await model.ready()]).toEqual([['1'], NUMPY_DTYPES.length, true]);
    await expectRejection(() => runWith(model, () => ({ float32: tensor([1]) })), 'REMOTE', 'unexpected shape');
  });
});
