// Against Oracle's Python package. Messages captured from graphpipe-go are in tests/unit/graphpipe/captured.test.cjs.
const { spawn } = require('node:child_process');
const { once } = require('node:events');

const { init } = require('flattensor');
const { GraphPipeClient } = require('flattensor/graphpipe');

const { bitsOf, DTYPES_OF, sampleTensor } = require('../../support/files/foreign-tensors.cjs');
const { useModelServers } = require('../../support/servers/model-server.cjs');
const { python, pythonCommand } = require('./programs.cjs');

const serveModel = useModelServers();
let server, client;

beforeAll(async () => {
  server = spawn(...pythonCommand('graphpipe_peer.py', 'serve'), { stdio: ['ignore', 'pipe', 'ignore'] });
  const [[port]] = await Promise.all([once(server.stdout, 'data'), init()]);
  client = new GraphPipeClient(`http://127.0.0.1:${String(port).trim()}/`);
});
afterAll(() => server.kill());

test('our client sends every type, names and config to its server, and reads the reply', async () => {
  const inputs = Object.fromEntries(DTYPES_OF.graphpipe.map((dtype) => [dtype, sampleTensor(dtype)]));
  const [heard, ...outputs] = await client.infer(inputs, { config: 'größe', outputNames: ['y', 'z'] });
  expect(heard.toArray()).toEqual(['größe', ...DTYPES_OF.graphpipe, 'y', 'z']);
  expect(outputs.map(bitsOf)).toEqual(Object.values(inputs).map((x) => bitsOf(x.flip())));
});

test('our client reads its metadata', async () => {
  expect(await client.metadata()).toEqual({
    name: 'reverser',
    version: '1.0',
    server: 'python',
    description: 'Größe egal',
    inputs: [{ name: 'x', description: 'any rows', shape: [-1, 3], dtype: 'int16' }],
    outputs: [{ name: 'y', description: '', shape: [2 ** 40], dtype: 'string' }],
  });
});

test('its client sends every type to our handler, and reads the reply and the metadata', async () => {
  let heard;
  const url = await serveModel({
    metadata: { name: 'echo', inputs: [{ name: 'pixels', shape: [-1, 28], dtype: 'float16' }] },
    infer(inputs, { named, config }) {
      heard = { inputs: inputs.map(bitsOf), config };
      return named;
    },
  });
  const { sent, received, errors, metadata } = await python('graphpipe_peer.py', 'call', url);
  expect(sent.map(({ dtype }) => dtype)).toEqual(DTYPES_OF.graphpipe);
  expect(heard).toEqual({ inputs: sent, config: 'fast' });
  expect({ received, errors }).toEqual({ received: sent.toReversed(), errors: [] });
  expect(metadata).toEqual(['echo', 'pixels', [-1, 28], 9]);
});
