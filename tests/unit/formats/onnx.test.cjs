// An ONNX model as a file of tensors, in every encoding that protobuf allows.
const { readdirSync } = require('node:fs');
const { join: joinPath } = require('node:path');

const { inspect, load, loadTensor, save, saveFile, tensor } = require('flattensor');

const { seededValues } = require('../../support/checks/expect.cjs');
const { expectLoaded, expectRejection, streamOf, useFolders } = require('../../support/files/files.cjs');
const { loadAs } = require('../../support/files/foreign-tensors.cjs');
const {
  bytesOf,
  double,
  float,
  integer,
  join,
  message,
  tag,
  text,
  varint,
} = require('../../support/onnx/protobuf.cjs');
const { elementType, graph, node, onnxModel, sparse, stored, storedAs } = require('../../support/onnx/writer.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');

const serve = useFileServers();
const newFolder = useFolders();

const valuesOf = (source, options) => loadAs((x) => [x.dtype, x.toArray()], source, options);
/** A model whose one initialiser has these fields. */
const modelOf = (...fields) => join(integer(1, 8), message(7, message(5, fields)), message(8, integer(2, 17)));

/** The result must not depend on where the pieces of a stream end. */
async function expectValues(model, wanted, options) {
  for (const source of [model, ...[1, 3, 19].map((size) => streamOf(model, size))])
    expect(await valuesOf(source, options)).toEqual(wanted);
}

/** A dtype, the field that onnx.proto gives it, the numbers there, and what they mean. */
const TYPED = [
  ['float32', 4, [1.5, -0, Infinity]],
  ['float64', 10, [Math.PI, 5e-324, -1]],
  ['int8', 5, [-128, 0, 127]],
  ['uint8', 5, [0, 128, 255]],
  ['int16', 5, [-32768, -1, 32767]],
  ['uint16', 5, [0, 300, 65535]],
  ['int32', 5, [-(2 ** 31), -1, 2 ** 31 - 1]],
  ['uint32', 11, [0, 2 ** 31, 2 ** 32 - 1]],
  ['int64', 7, [-(2n ** 63n), 2n ** 53n + 1n, 2n ** 63n - 1n]],
  ['uint64', 11, [3n, 2n ** 63n + 1n, 2n ** 64n - 1n]],
  ['bool', 5, [1, 0, 2], [true, false, true]],
  ['float16', 5, [0x3c00, 0xc100, 0x7bff], [1, -2.5, 65504]],
  ['bfloat16', 5, [0x3f80, 0xc020, 0x7f00], [1, -2.5, 2 ** 127]],
];

test.each(TYPED)('%s: raw, packed, unpacked and mixed, before and after its type', async (dtype, field, ...rest) => {
  const [numbers, meaning = numbers] = rest;
  const single = { 4: float, 10: double }[field] ?? integer;
  const unpacked = numbers.map((value) => single(field, value));
  const packed = (fields) =>
    message(
      field,
      fields.map((each) => each.subarray(1)),
    );
  const header = [integer(1, 1), message(1, varint(3)), integer(2, elementType(dtype)), text(8, 'w')];
  const raw = stored(dtype, [], numbers).fields().at(-1);
  for (const data of [raw, unpacked, packed(unpacked), [packed(unpacked.slice(0, 2)), unpacked[2]]]) {
    await expectValues(modelOf(header, data), { w: [dtype, [meaning]] });
    await expectValues(modelOf(data, header), { w: [dtype, [meaning]] });
    await expectValues(modelOf(header[2], header[0], data, header[1], header[3]), { w: [dtype, [meaning]] });
  }
});

test('scalars, empty tensors, strings and metadata', async () => {
  const initializers = {
    scalar: stored('int32', [], [7]),
    empty: storedAs('float32', [0, 3]),
    größe: stored('string', [2, 1], ['\ufeff日本語', '']),
    none: stored('string', [0], []),
  };
  const model = onnxModel({ initializers, metadata: { ['__proto__']: 'a', author: 'Größe' } });
  await expectValues(model, {
    scalar: ['int32', 7],
    empty: ['float32', []],
    größe: ['string', [['\ufeff日本語'], ['']]],
    none: ['string', []],
  });
  const { format, metadata, tensors } = await inspect(model);
  expect([format, Object.entries(metadata).join(), tensors[1]]).toEqual([
    'onnx',
    '__proto__,a,author,Größe',
    { name: 'empty', dtype: 'float32', shape: [0, 3] },
  ]);
});

test('unknown fields of every wire type are passed over, and a field that is not repeated keeps its last value', async () => {
  const group = [tag(99, 3), text(9, 'inside'), tag(98, 3), tag(98, 4), tag(99, 4)];
  const unknown = [integer(100, -1), float(101, 1), double(102, 1), text(2 ** 29 - 1, 'x'.repeat(300)), group];
  const fields = stored('uint8', [2], [1, 2]).fields('old');
  const model = join(modelOf(unknown, fields, message(9, Buffer.of(3, 4)), text(8, 'new'), unknown), unknown);
  await expectValues(model, { new: ['uint8', [3, 4]] });
});

test('a model whose fields are out of order needs its format named, and two graph fields merge', async () => {
  const part = (name) => message(7, message(5, stored('int8', [], [5]).fields(name)));
  const model = join(message(8, integer(2, 17)), part('a'), integer(1, 8), part('b'));
  await expectValues(model, { a: ['int8', 5], b: ['int8', 5] }, { format: 'onnx' });
  await expectRejection(() => load(model), 'FORMAT', 'none of the formats');
});

test('the oldest models, which start as CNTK files do, are told from those', async () => {
  const model = join(integer(1, 2), text(2, 'CNTK'), message(7, message(5, stored('int8', [], [5]).fields('a'))));
  expect((await inspect(model)).format).toBe('onnx');
  const x = tensor([[1]]);
  for (const format of ['cntk', 'spago', 'graphpipe']) {
    const file = await save(format === 'cntk' ? { ['x'.repeat(200)]: x } : x, { format });
    expect((await inspect(file)).format).toBe(format);
    await expectRejection(() => load(file, { format: 'onnx' }), 'FORMAT');
    await expectRejection(() => load(model, { format }), 'FORMAT', `in the onnx format, not ${format}`);
  }
  x.dispose();
});

test('sparse tensors come dense, from either kind of index', () => {
  const values = stored('float32', [2], [5, 6]);
  const initializers = {
    flat: sparse([2, 3], values, stored('int64', [2], [1, 5])),
    coordinates: sparse([2, 3], values, stored('int64', [2, 2], [0, 1, 1, 2])),
    words: sparse([2], stored('string', [1], ['a']), stored('int64', [1], [1])),
    zeros: sparse([2], stored('int8', [0], [])),
  };
  const dense = [
    'float32',
    [
      [0, 5, 0],
      [0, 0, 6],
    ],
  ];
  const wanted = { flat: dense, coordinates: dense, words: ['string', ['', 'a']], zeros: ['int8', [0, 0]] };
  return expectValues(onnxModel({ initializers }), wanted);
});

describe('weights in subgraphs', () => {
  const number = (value) => stored('int8', [], [value]);
  const constant = (name, value) => node('Constant', [], [name], { value: number(value) });
  const branch = (first, second) => node('If', ['c'], ['y'], { then_branch: graph(first), else_branch: graph(second) });

  test('initialisers come from every depth, and a name that repeats gets a number', async () => {
    const nodes = [constant('k', 9), branch({ initializers: { w: number(2) } }, { initializers: { w: number(3) } })];
    const model = onnxModel({ nodes, initializers: { v: number(1) } });
    await expectValues(model, { v: ['int8', 1], w: ['int8', 2], w_2: ['int8', 3] });
    await expectValues(model, { w_2: ['int8', 3] }, { names: ['w_2'] });
  });

  test('a model with no initialiser gives its constants', async () => {
    const filler = node('ConstantOfShape', ['a'], ['filled'], { value: number(9) });
    const model = onnxModel({ nodes: [branch({ nodes: [constant('a', 1), filler] }, { nodes: [constant('b', 2)] })] });
    await expectValues(model, { a: ['int8', 1], b: ['int8', 2] });
    const only = await loadTensor(model, { name: 'b' });
    expect(only.item()).toBe(2);
    only.dispose();
  });
});

test('tensors that have no dtype are listed as skipped, and refused by name', async () => {
  const initializers = { q: stored('int4', [2], Uint8Array.of(0x21)), scale: stored('float32', [], [2]) };
  const model = onnxModel({ initializers });
  const skipped = [{ name: 'q', reason: 'there is no dtype for int4' }];
  const file = await load(model);
  file.dispose();
  expect([Object.keys(file.tensors), file.skipped, (await inspect(model)).skipped]).toEqual([
    ['scale'],
    skipped,
    skipped,
  ]);
  await expectRejection(() => load(model, { names: ['q'] }), 'DTYPE', 'tensor "q": there is no dtype for int4');
});

test('writing is refused, and leaves no file', async () => {
  const [x, folder] = [tensor(1), newFolder()];
  await expectRejection(() => save(x, { format: 'onnx' }), 'UNSUPPORTED', 'read but not written');
  await expectRejection(() => saveFile(joinPath(folder, 'a.onnx'), x), 'UNSUPPORTED', 'read but not written');
  expect(readdirSync(folder)).toEqual([]);
  x.dispose();
});

describe('a large model', () => {
  const size = 2 ** 19;
  const values = Object.fromEntries(['a', 'b', 'c', 'd'].map((name, index) => [name, seededValues(size, index + 1)]));
  const body = onnxModel({
    nodes: Array.from({ length: 3000 }, (_, index) => node('Relu', [`in${index}`], [`out${index}`])),
    initializers: {
      a: stored('float32', [size], values.a),
      b: storedAs('float32', [size], message(4, bytesOf(values.b))),
      c: stored('float32', [size], values.c),
      d: stored('float32', [size], values.d),
    },
  });

  test('loads from a stream, a blob and a download that is cut', async () => {
    await expectLoaded(streamOf(body, 50_001), values);
    await expectLoaded(new Blob([body]), values);
    const server = await serve((_, index) => ({ body, etag: '"1"', cutAfter: index === 0 ? 3e6 : undefined }));
    await expectLoaded(server.url, values);
    expect(server.requests.map(({ status }) => status)).toEqual([200, 206]);
  });

  test('starts again, with nothing left over, if a cut download cannot be resumed', async () => {
    const server = await serve((_, index) => ({ body, cutAfter: index === 0 ? 5e6 : undefined }));
    await expectLoaded(server.url, values);
    expect(server.requests.map(({ status }) => status)).toEqual([200, 200]);
  });

  test('inspect and names fetch little but what they need', async () => {
    const server = await serve({ body, etag: '"1"' });
    expect((await inspect(server.url)).tensors.map(({ name }) => name)).toEqual(['a', 'b', 'c', 'd']);
    expect(server.sent()).toBeLessThan(300_000);
    expect(server.requests.length).toBeLessThan(10);
    await expectLoaded(server.url, values, { names: ['c'] });
    expect(server.sent()).toBeLessThan(4 * size + 600_000);
  });
});
