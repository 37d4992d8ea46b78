// Large outputs stay in WASM memory for a while, which must never show.
const { memory } = require('flattensor');
const { InferenceSession, Tensor } = require('flattensor/ort');

const { node, onnxModel, type } = require('../../support/onnx/writer.cjs');

const WIDTH = 1024;
const ROWS = type('float32', [null, null]);
const DECODER = onnxModel({
  inputs: { past: ROWS, fresh: ROWS },
  outputs: { present: ROWS },
  nodes: [node('Concat', ['past', 'fresh'], ['present'], { axis: 0 })],
});

const rowsOf = (...values) => Float32Array.from(values.flatMap((value) => new Array(WIDTH).fill(value)));
const cacheOf = (...values) => new Tensor(rowsOf(...values), [values.length, WIDTH]);
const expectRows = (data, ...values) => expect([...data]).toEqual([...rowsOf(...values)]);

let session;
const append = async (past, value) => (await session.run({ past, fresh: cacheOf(value) })).present;

beforeEach(async () => {
  session = await InferenceSession.create(DECODER);
});

afterEach(async () => {
  await session.release();
  expect(memory()).toMatchObject({ tensors: 0, bytes: 0 });
});

test('only the last two caches are in WASM memory, and all keep their values, also after release', async () => {
  const idle = memory().tensors;
  const caches = [cacheOf()];
  for (let step = 0; step < 30; step++) caches.push(await append(caches.at(-1), step));
  expect(memory().tensors - idle).toBe(2);
  await session.release();
  caches.forEach(({ data }, length) => expectRows(data, ...new Array(length).keys()));
});

test('two continuations of one cache leave each other alone', async () => {
  const shared = await append(await append(cacheOf(1), 2), 3);
  const [first, second] = [await append(shared, 4), await append(shared, 5)];
  expectRows(first.data, 1, 2, 3, 4);
  expectRows(second.data, 1, 2, 3, 5);
});

test('a write to the data of an output is seen by the next run, and by no other output', async () => {
  const older = await append(await append(cacheOf(1), 2), 3);
  const cache = await append(older, 4);
  cache.data.fill(9, 0, WIDTH);
  expectRows((await append(cache, 5)).data, 9, 2, 3, 4, 5);
  expectRows(older.data, 1, 2, 3);
});

test('so is a change of its dims', async () => {
  const cache = await append(cacheOf(1), 2);
  cache.dims = [1, 2 * WIDTH];
  const { present } = await session.run({ past: cache, fresh: cache });
  expect(present.dims).toEqual([2, 2 * WIDTH]);
  expectRows(present.data, 1, 2, 1, 2);
});

test("a structured clone has the fields that one of onnxruntime's has", async () => {
  const { cpuData, ...rest } = structuredClone(await append(cacheOf(1), 2));
  expectRows(cpuData, 1, 2);
  expect({ ...rest, dims: [...rest.dims] }).toEqual({
    type: 'float32',
    dims: [2, WIDTH],
    size: 2 * WIDTH,
    dataLocation: 'cpu',
  });
});

test('dispose frees an output at once', async () => {
  const idle = memory().bytes;
  const cache = await append(cacheOf(1), 2);
  expect(memory().bytes).toBeGreaterThan(idle);
  cache.dispose();
  expect(memory().bytes).toBe(idle);
  await expect(append(cache, 3)).rejects.toMatchObject({ code: 'DISPOSED' });
});
