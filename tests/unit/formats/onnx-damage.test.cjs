// ONNX files that are damaged, past a limit, or something else.
const { writeFileSync } = require('node:fs');
const { join: joinPath } = require('node:path');

const { inspect, load } = require('flattensor');

const { expectRejection, streamOf, useFolders } = require('../../support/files/files.cjs');
const { expectLimit } = require('../../support/files/foreign-files.cjs');
const { float, integer, join, message, tag, text, varint } = require('../../support/onnx/protobuf.cjs');
const {
  external,
  graph,
  node,
  onnxModel,
  sequenceOf,
  sparse,
  stored,
  storedAs,
  type,
} = require('../../support/onnx/writer.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const newFolder = useFolders();

/** The tensor before the fault must be freed again. */
const withTensor = (w) => onnxModel({ initializers: { first: stored('int8', [1], [1]), w } });
const withFields = (...fields) => join(withTensor(stored('int8', [], [1])), fields);
const withNode = (...fields) => withFields(message(7, message(1, fields)));
const repeated = (field, count) => Buffer.alloc(field.length * count, field);
const one = stored('float32', [1], [1]);

const DAMAGED = [
  ['too few bytes', withTensor(stored('float32', [3], [1, 2])), '"w" is float32 \\[3\\], but has 8 bytes'],
  ['too many floats', withTensor(storedAs('float32', [1], float(4, 1), float(4, 2))), 'has 8 bytes'],
  ['too many integers', withTensor(storedAs('int64', [1], integer(7, 1), integer(7, 2))), 'has 2 elements'],
  ['too few integers', withTensor(storedAs('int64', [2], integer(7, 300))), 'has 1 elements'],
  ["another dtype's field", withTensor(storedAs('int64', [1], integer(5, 1))), 'has 0 bytes'],
  ['a cut integer', withTensor(storedAs('int8', [1], message(5, Buffer.of(0x80)))), 'a number is cut off'],
  ['too few strings', withTensor(stored('string', [2], ['a'])), 'has 1 strings'],
  ['a negative size', withTensor(stored('int8', [-1, -1], [1])), 'has the shape \\[-1, -1\\]'],
  ['no element type', withFields(message(7, message(5, text(8, 'w')))), '"w" has no element type'],
  ['a sparse index past the end', withTensor(sparse([2], one, stored('int64', [1], [2]))), 'do not fit'],
  ['a sparse coordinate past its axis', withTensor(sparse([2, 2], one, stored('int64', [1, 2], [0, 2]))), 'do not fit'],
  ['no sparse indices', withTensor(sparse([2], one)), 'has no indices'],
  ['external data with no location', withTensor(external('int8', [1], { offset: 0 })), 'no valid place'],
  ['a negative offset', withTensor(external('int8', [1], { location: 'a', offset: -1 })), 'no valid place'],
  ['a wrong external length', withTensor(external('int8', [1], { location: 'a', length: 2 })), 'has 2 bytes'],
  ['a number for a name', withNode(integer(3, 1)), 'wrong type'],
  ['a number for a message', withFields(integer(7, 1)), 'wrong type'],
  ['a field longer than its message', withFields(message(7, tag(2, 2), varint(1)), text(2, 'a')), 'runs past'],
  ['field 0', withFields(Buffer.of(0, 0)), 'no valid tag'],
  ['wire type 7', withFields(tag(30, 7)), 'no valid tag'],
  ['a varint of 11 bytes', withFields(tag(30, 0), Buffer.alloc(11, 0x80), Buffer.of(0)), 'too long'],
  ['a negative length', withFields(tag(30, 2), varint(-2)), 'no valid length'],
  ['a group with no end', withNode(tag(30, 3)), 'group has no end'],
  ['a group with no start', withNode(tag(30, 4)), 'group has no start'],
  ['an attribute twice', withNode(repeated(message(5, text(1, 'a'), integer(3, 1)), 2)), '"a" appears twice'],
  ['an attribute with no graph', withNode(message(5, text(1, 'a'), integer(20, 5))), '"a" lacks its graph'],
  ['no graph', join(integer(1, 8), text(2, 'producer')), 'no graph'],
];

test.each(DAMAGED)('%s', async (_, model, message) => {
  for (const source of [model, streamOf(model, 5)]) await expectRejection(() => load(source), 'FORMAT', message);
});

test('a model that is cut at any byte is refused, also where its tensors are passed over', async () => {
  const model = onnxModel({
    nodes: [node('Relu', ['w'], ['y'])],
    initializers: { w: stored('int8', [40], Array(40).fill(1)) },
  });
  for (let length = 3; length < model.length; length++) {
    const part = model.subarray(0, length);
    for (const read of [load, inspect]) {
      await expectRejection(() => read(part), 'FORMAT', 'cut off');
      await expectRejection(() => read(streamOf(part, 7)), 'FORMAT', 'cut off');
    }
  }
});

test.each([
  ['version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n', 'a Git LFS pointer'],
  ['<!DOCTYPE html><html></html>', 'an HTML page'],
  ['\x14\0\0\0ORTM\0\0\0\0', "onnxruntime's own .ort format"],
])('%j is named for what it is', (contents, what) =>
  expectRejection(() => load(Buffer.from(contents), { format: 'onnx' }), 'FORMAT', `not an ONNX model: .*${what}`),
);

function nested(levels) {
  let inner = { initializers: { w: one }, inputs: ['x'] };
  for (let level = 0; level < levels; level++) inner = { nodes: [node('Loop', [], [], { body: graph(inner) })] };
  return onnxModel(inner);
}

const far = (size, location = 'a') => external('uint8', [size], { location });
const many = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, index) => [index, make(index)]));
const PAST_LIMITS = {
  'levels of nesting': () => nested(65),
  axes: () => withTensor(stored('int8', Array(17).fill(1), [1])),
  'bytes in a tensor': () => withTensor(far(2 ** 32)),
  'bytes of tensors to load': () => onnxModel({ initializers: many(3, () => far(2 ** 31)) }),
  'bytes of sparse tensors': () => withTensor(sparse([2 ** 28 + 1], one, stored('int64', [1], [0]))),
  'files of external data': () => onnxModel({ initializers: many(4097, (index) => far(1, `${index}`)) }),
  'header bytes': () => withFields(tag(14, 2), varint(2e8), tag(2, 2), varint(1e8 + 1), Buffer.alloc(2 ** 17)),
  tensors: () => withFields(message(7, repeated(message(5, integer(2, 22)), 2 ** 17))),
  'protobuf messages': () => withFields(repeated(message(8), 2 ** 20)),
  'strings and listed numbers': () => withNode(message(5, message(8, Buffer.alloc(2 ** 23)))),
};

test.each(Object.keys(PAST_LIMITS))('too many %s', (limit) =>
  expectLimit(() => load(streamOf(PAST_LIMITS[limit](), 2 ** 16)), `\\d+ ${limit}; the limit is`),
);

test('types nest no deeper than subgraphs do', () => {
  let declared = type('float32');
  for (let level = 0; level < 200; level++) declared = sequenceOf(declared);
  return expectLimit(() => load(onnxModel({ inputs: { x: declared } })), 'levels of nesting');
});

test('64 levels of subgraphs are read', async () => {
  expect((await inspect(nested(64))).tensors).toEqual([{ name: 'w', dtype: 'float32', shape: [1] }]);
});

test('maxBytes bounds what a sparse tensor unfolds to', () => {
  const model = withTensor(sparse([1000], one, stored('int64', [1], [0])));
  return expectRejection(() => load(model, { maxBytes: 4000 }), 'LIMIT', 'maxBytes is 4000');
});

/** The most that JavaScript's buffers and the WASM heap grow while a file loads from a stream. */
async function peakOfLoad({ load, memory }, start, path) {
  await start();
  const buffered = () => (globalThis.gc(), globalThis.gc(), process.memoryUsage().arrayBuffers);
  const before = { heap: memory().heapBytes, buffers: buffered() };
  let buffers = 0;
  const onProgress = () => (buffers = Math.max(buffers, buffered() - before.buffers));
  const stream = require('node:fs').createReadStream(path, { highWaterMark: 2 ** 20 });
  const { code } = await load(stream, { onProgress }).catch((error) => error);
  return { code, buffers, heap: memory().heapBytes - before.heap };
}

function peakFor(model) {
  const path = joinPath(newFolder(), 'model.onnx');
  writeFileSync(path, model);
  return inFreshProcess(peakOfLoad, path);
}

test('a weight deep in a subgraph is never whole in JavaScript, nor twice in WASM memory', () => {
  const size = 2 ** 25;
  const constant = node('Constant', [], ['w'], { value: stored('uint8', [size], new Uint8Array(size)) });
  const { code, buffers, heap } = peakFor(
    onnxModel({ nodes: [node('If', [], [], { then_branch: graph({ nodes: [constant] }) })] }),
  );
  expect(code).toBeUndefined();
  expect(buffers).toBeLessThan(size / 4);
  expect(heap).toBeLessThan(1.25 * size);
});

test('a small stream that claims gigabytes is refused before they are allocated', () => {
  const claim = (field, length) => [tag(field, 2), varint(length)];
  const tensor = [integer(1, 3e9), integer(2, 2), claim(9, 3e9), Buffer.alloc(1000)];
  const { code, heap } = peakFor(join(integer(1, 8), claim(7, 3e9 + 200), claim(5, 3e9 + 100), tensor));
  expect(code).toBe('FORMAT');
  expect(heap).toBeLessThan(2 ** 24);
});
