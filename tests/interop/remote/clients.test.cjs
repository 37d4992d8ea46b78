// Other programs call `flattensor serve`, and must get what onnxruntime computes.
const { dirname, join } = require('node:path');

const { init, load, saveFile, tensor } = require('flattensor');

const { seededValues } = require('../../support/checks/expect.cjs');
const { DTYPES_OF } = require('../../support/files/foreign-tensors.cjs');
const { expectSameTensor } = require('../../support/onnx/compare.cjs');
const { elementType, node, onnxModel, stored, type } = require('../../support/onnx/writer.cjs');
const { root } = require('../../support/project/typescript.cjs');
const { sampleRows } = require('../../support/remote/samples.cjs');
const { useServeCommand } = require('../../support/servers/serve-command.cjs');
const { onnxPython, python, pythonIn } = require('../formats/programs.cjs');
const { SET_UP_TIMEOUT } = require('../torch.cjs');

const DTYPES = [...DTYPES_OF.graphpipe, 'bool'];
const each = (entryOf) => Object.fromEntries(DTYPES.map(entryOf));

/** A small classifier. Beside it, a row of each dtype becomes a column, and one is cast. */
const MODEL = onnxModel({
  inputs: { image: type('float32', ['batch', 3, 8, 8]), ...each((dtype) => [dtype, type(dtype, [1, null])]) },
  outputs: {
    scores: type('float32', ['batch', 10]),
    label: type('int64', ['batch', 1]),
    halves: type('float32', [1, null]),
    ...each((dtype) => [`${dtype}_column`, type(dtype, [null, 1])]),
  },
  initializers: { filters: stored('float32', [10, 3, 3, 3], seededValues(270)) },
  nodes: [
    node('Conv', ['image', 'filters'], ['features']),
    node('GlobalMaxPool', ['features'], ['peaks']),
    node('Flatten', ['peaks'], ['logits']),
    node('Softmax', ['logits'], ['scores']),
    node('ArgMax', ['logits'], ['label'], { axis: 1 }),
    node('Cast', ['float16'], ['halves'], { to: elementType('float32') }),
    ...DTYPES.map((dtype) => node('Transpose', [dtype], [`${dtype}_column`])),
  ],
});

const serve = useServeCommand();
let server, expected;
const pathOf = (name) => join(dirname(server.path), `${name}.npz`);

beforeAll(async () => {
  [server] = await Promise.all([serve(MODEL), init()]);
  const inputs = { image: tensor(seededValues(576, 2), { shape: [3, 3, 8, 8] }), ...sampleRows(DTYPES) };
  await saveFile(pathOf('inputs'), inputs);
  await onnxPython('onnx_answers.py', server.path, pathOf('inputs'), pathOf('expected'));
  expected = (await load(pathOf('expected'))).tensors;
}, SET_UP_TIMEOUT);

async function expectAnswers(name, wanted = expected) {
  const { tensors } = await load(pathOf(name));
  expect(Object.keys(tensors)).toEqual(Object.keys(wanted));
  for (const [key, x] of Object.entries(wanted)) expectSameTensor(tensors[key], x, key === 'scores' ? 1e-5 : 0);
}

test(
  'tritonclient, in bytes, in JSON, in both at once and compressed',
  async () => {
    const address = new URL(server.url).host;
    expect(await pythonIn('mlserver', 'triton_client.py', address, pathOf('inputs'), dirname(server.path))).toEqual({
      probes: [true, true, true, false],
      extensions: ['binary_tensor_data'],
      input: { name: 'image', datatype: 'FP32', shape: [-1, 3, 8, 8] },
      refusal: expect.stringMatching(/^\[400\] input "image" is missing/),
    });
    for (const way of ['binary', 'json', 'mixed', 'compressed']) await expectAnswers(way);
  },
  SET_UP_TIMEOUT,
);

test(
  "KServe's client",
  async () => {
    expect(await pythonIn('kserve', 'kserve_client.py', server.origin, pathOf('inputs'), pathOf('kserve'))).toBe(true);
    await expectAnswers('kserve');
  },
  SET_UP_TIMEOUT,
);

test("GraphPipe's package", async () => {
  await python('graphpipe_peer.py', 'execute', server.origin, pathOf('inputs'), pathOf('graphpipe'));
  await expectAnswers('graphpipe', { ...expected, bool_column: expected.bool_column.astype('uint8') });
});

test(
  "KServe's SDK knows each field of the guide's manifest",
  async () => {
    const fields = await pythonIn('kserve', 'kserve_fields.py', join(root, 'docs', 'remote.md'));
    expect(fields).toMatchObject({ 'V1HTTPGetAction.path': true, 'V1beta1ModelSpec.storageUri': true });
    expect(Object.keys(fields).filter((name) => !fields[name])).toEqual([]);
  },
  SET_UP_TIMEOUT,
);
