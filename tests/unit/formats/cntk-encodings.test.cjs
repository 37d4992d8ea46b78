// Encodings that CNTK does not write, but that protobuf's specification allows.
const { inspect, load, tensor } = require('flattensor');

const {
  array,
  dictionary,
  flag,
  inner,
  model,
  nested,
  number,
  text,
  varint,
  vector,
} = require('../../support/files/cntk-files.cjs');
const { expectRejection, saved } = require('../../support/files/files.cjs');
const { bytes, u32 } = require('../../support/files/foreign-files.cjs');
const { loadAs } = require('../../support/files/foreign-tensors.cjs');
const { requireTypeScript } = require('../../support/project/typescript.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const [FLOAT32, FLOAT64, INT8, INT16] = [1, 2, 5, 6];
const [FLOATS, DOUBLES, BYTES, VARINTS] = [4, 5, 6, 7];
const AS_CNTK = { format: 'cntk' };

const tag = (field, type) => varint(field * 8 + type);
const float = (field, value) => bytes(tag(field, 5), Float32Array.of(value));
const double = (field, value) => bytes(tag(field, 1), Float64Array.of(value));
const group = (field, ...parts) => bytes(tag(field, 3), parts, tag(field, 4));
const groups = (depth) => Array.from({ length: depth }).reduce((inside) => group(20, inside), []);
/** A small number in `length` bytes. */
const padded = (value, length) => [value + 128, Array(length - 2).fill(128), 0];
/** The same with bits 32 to 63 set. */
const withHighBits = (value) => [value + 128, 128, 128, 128, 0xf0, 255, 255, 255, 255, 1];

const packed = (...values) => nested(1, Float32Array.from(values));
const floats = (...values) => nested(FLOATS, packed(...values));
const shape = (...sizes) => nested(3, nested(1, sizes));
const view = (...parts) => nested(13, parts);
const typed = (dataType, ...parts) => view(number(1, dataType), parts);
const scalar = (value) => array([], Float32Array.of(value));
const entry = (key, ...values) =>
  nested(
    2,
    nested(1, key),
    values.map((value) => nested(2, value)),
  );
const entries = (...parts) => nested(12, parts);
const split = (message, ...values) => bytes('ktnc', u32(message.length), message, Float32Array.from(values));
const valuesOf = (file) => loadAs((x) => x.toArray(), bytes(file), AS_CNTK);

test.each([
  ['unpacked floats', typed(FLOAT32, shape(2), nested(FLOATS, float(1, 1), float(1, 2))), [1, 2]],
  [
    'floats in mixed runs',
    typed(FLOAT32, shape(4), nested(FLOATS, packed(1, 2), float(1, 3), packed(), packed(4))),
    [1, 2, 3, 4],
  ],
  [
    'a long run after a short one',
    typed(FLOAT32, shape(41), floats(1), floats(...Array(40).fill(2))),
    [1, ...Array(40).fill(2)],
  ],
  [
    'doubles in mixed runs',
    typed(FLOAT64, shape(2), nested(DOUBLES, double(1, 0.1), nested(1, Float64Array.of(0.2)))),
    [0.1, 0.2],
  ],
  [
    'varints in mixed runs',
    typed(INT16, shape(4), nested(VARINTS, number(1, 1), nested(1, 2, 3), number(1, 600))),
    [-1, 1, -2, 300],
  ],
  [
    'sizes in mixed runs and parts',
    typed(FLOAT32, nested(3, number(1, 2), nested(1, 1)), floats(1, 2), shape(1)),
    [[[1, 2]]],
  ],
  ['an array in parts', [view(floats(1)), view(shape(2)), typed(FLOAT32, floats(2))], [1, 2]],
  ['repeated scalars', typed(FLOAT64, number(2, 1), floats(1), number(1, FLOAT32), number(2, 0)), 1],
  [
    'repeated bytes',
    typed(INT8, nested(BYTES, nested(1, 1, 2)), nested(BYTES, nested(1, 3), nested(1, 4)), nested(BYTES)),
    4,
  ],
  ['bytes replaced by none', typed(INT8, shape(0), nested(BYTES, nested(1, 1), nested(1))), []],
  ['a list that another cleared', typed(FLOAT32, floats(1), nested(DOUBLES), floats(2)), 2],
  ['an array that a number cleared', [array([1], Float32Array.of(1)), number(4, 7), scalar(2)], 2],
  ['an array after a vector and a dictionary', [vector([scalar(1)]), inner({ b: scalar(2) }), scalar(3)], 3],
  [
    'over-long varints',
    view(padded(8, 5), padded(INT16, 10), nested(3, 8, padded(1, 10)), nested(VARINTS, 10, padded(3, 5), padded(5, 3))),
    [-3],
  ],
  [
    '32-bit fields with more bits',
    view(8, withHighBits(INT16), 16, withHighBits(0), nested(VARINTS, 8, withHighBits(5))),
    -3,
  ],
  [
    'known numbers with the wrong wire type',
    [
      typed(
        FLOAT32,
        nested(1, 2),
        float(2, 1),
        nested(3, float(1, 9)),
        nested(FLOATS, number(1, 9), float(1, 1), double(1, 9)),
        number(DOUBLES, 1),
      ),
      [nested(3), float(4, 1), number(6, 1), float(7, 1), number(8, 1), group(12), number(13, 1)],
    ],
    1,
  ],
])('%s', async (_, value, wanted) => expect(await valuesOf(entry('a', value))).toEqual({ a: wanted }));

test.each([
  ["an entry's value in parts", entry('a', view(floats(1)), [], typed(FLOAT32, shape(2), floats(2))), { a: [1, 2] }],
  ["an entry's value that a later part clears", entry('a', scalar(1), text('x')), {}],
  [
    'a vector in parts',
    entry('a', [vector([scalar(1)]), vector([text('x')])], vector([scalar(2)])),
    { 'a/0': 1, 'a/2': 2 },
  ],
  [
    'a vector that was cleared',
    entry('a', [vector([scalar(1), scalar(2)]), flag(true), vector([scalar(3)])]),
    { 'a/0': 3 },
  ],
  [
    'a dictionary in parts',
    entry('a', inner({ b: scalar(1), c: scalar(2) }), inner({ b: scalar(3) })),
    { 'a/b': 3, 'a/c': 2 },
  ],
  [
    'a dictionary that was cleared',
    entry('a', [inner({ b: scalar(1) }), vector([]), inner({ c: scalar(2) })]),
    { 'a/c': 2 },
  ],
  ['a repeated key', [entry('a', inner({ b: scalar(1) })), entry('a', inner({ c: scalar(2) }))], { 'a/c': 2 }],
  ['a repeated key with no value', [entry('a', scalar(1)), entry('b', scalar(2)), entry('a')], { b: 2 }],
  [
    'a replaced array that could not be read',
    [entry('a', array([5], [], { storage: 1 })), entry('a', scalar(1))],
    { a: 1 },
  ],
  ['two keys, the last after the value', nested(2, nested(1, 'a'), nested(2, scalar(1)), nested(1, 'b')), { b: 1 }],
  ['no key', nested(2, nested(2, scalar(1))), { '': 1 }],
  ['the version last', [entry('a', scalar(1)), number(1, 2)], { a: 1 }],
  ['groups 64 deep', [groups(64), entry('a', scalar(1))], { a: 1 }],
  [
    'a split file with a replaced key',
    split(bytes(entry('a', array([2])), entry('b', array([])), entry('a')), 7),
    { b: 7 },
  ],
  [
    'a split file with a vector in parts',
    split(entry('a', vector([array([])]), vector([array([])])), 7, 8),
    { 'a/0': 7, 'a/1': 8 },
  ],
])('%s', async (_, file, wanted) => expect(await valuesOf(file)).toEqual(wanted));

test.each([3, 4, 5, 6, 7, 8, 9, 10, 11, 12])("a value's member %i clears an array", async (field) => {
  const member = field < 6 ? number(field, 0) : ({ 6: float, 7: double }[field]?.(field, 0) ?? nested(field));
  expect(await valuesOf(entry('a', [scalar(1), member]))).toEqual({});
});

test('unknown fields of every wire type are skipped in every message', async () => {
  const lookalikes = [number(1, 9), packed(9), entry('b', scalar(9)), scalar(9)];
  const unknown = [
    number(20, 1),
    double(21, 1),
    nested(22, lookalikes),
    group(1, lookalikes, group(2)),
    float(2 ** 29 - 1, 1),
  ];
  const among = (field, ...parts) => nested(field, unknown, parts, unknown);
  const value = among(13, number(1, FLOAT32), among(3, number(1, 2)), among(FLOATS, packed(1), unknown, packed(2)));
  const file = [unknown, among(2, nested(1, 'a'), among(2, among(11, among(1, value)))), unknown];
  expect(await valuesOf(file)).toEqual({ 'a/0': [1, 2] });
});

test.each([
  ['nothing', [], [], { W: true }],
  ['the name', [entry('name', text('V'))], [], { V: true }],
  ['the name, with a number', [entry('name', number(4, 1))], [], { P: true }],
  ['the name and the uid', [entry('name'), entry('uid', [text('R'), text('Q')])], [], { Q: true }],
  ['the name, with a string that is cleared', [entry('name', text('V'), flag(true))], [], { P: true }],
  ['the flag', [entry('needs_gradient', flag(false))], [], { W: false }],
  ['the flag, with a number', [entry('needs_gradient', number(4, 1))], [], { W: false }],
  ['the flag, with one of 64 bits', [entry('needs_gradient', number(3, 2 ** 40))], [], { W: true }],
  ['the type', [], [entry('type')], { 'inputs/0/value': false }],
])("a model's later entries replace %s", async (_, inVariable, inRoot, wanted) => {
  const variable = [
    inner({ uid: text('P'), name: text('W'), needs_gradient: flag(true), value: scalar(1) }),
    entries(inVariable),
  ];
  const file = bytes(model([['Old', 'W', true, scalar(2)]]), entry('inputs', vector([variable])), inRoot);
  expect(await loadAs((x) => x.requiresGrad, file)).toEqual(wanted);
});

test.each([
  ['a group with no end', tag(20, 3), 'FORMAT', 'group has no end'],
  ['a group with no start', tag(20, 4), 'FORMAT', 'group has no start'],
  ['a group that ends as another', [tag(20, 3), tag(21, 4)], 'FORMAT', 'end of another'],
  ['groups 65 deep', groups(65), 'LIMIT', '65 levels of nesting'],
  ['field 0', [0, 0], 'FORMAT', 'no valid number'],
  ['field 2 ** 29', number(2 ** 29, 0), 'FORMAT', 'no valid number'],
  ['wire type 6', tag(20, 6), 'FORMAT', 'no valid wire type'],
  ['a varint of 11 bytes', [8, padded(1, 11)], 'FORMAT', 'too long'],
  ['a float across two runs', typed(FLOAT32, nested(FLOATS, nested(1, 0, 0), nested(1, 0, 0))), 'FORMAT', 'cut off'],
  ['a varint across two runs', typed(INT16, nested(VARINTS, nested(1, 128), nested(1, 1))), 'FORMAT', 'cut off'],
  ['values that another list cleared', typed(FLOAT32, floats(1), nested(BYTES)), 'FORMAT', 'has 0 values'],
  ['17 axes in parts', Array(17).fill(view(shape(1))), 'LIMIT', '17 axes'],
])('refuses %s', (_, value, code, message) => expectRejection(() => load(dictionary({ a: value })), code, message));

test('the parts of an array count as one array', async () => {
  const file = dictionary({ a: [Buffer.alloc(2 * 140_000, view()), scalar(1)] });
  expect((await inspect(file)).tensors).toEqual([{ name: 'a', dtype: 'float32', shape: [] }]);
});

test('a million unpacked values, each in its own part, take no memory of their own', () => {
  const count = 1e6;
  const part = nested(2, view(nested(FLOATS, float(1, 0.5))));
  const first = nested(2, typed(FLOAT32, shape(varint(count))));
  const start = bytes(number(1, 2), tag(2, 2), varint(first.length + count * part.length), first);
  const measure = async ({ load }, init, { start, part, count }) => {
    await init();
    const file = Buffer.concat([Buffer.from(start), Buffer.alloc(count * part.length, Buffer.from(part))]);
    globalThis.gc();
    const before = process.memoryUsage().heapUsed;
    const { tensors } = await load(file);
    return { bytes: process.memoryUsage().heapUsed - before, sum: tensors[''].sum().item() };
  };
  const cost = inFreshProcess(measure, { start: [...start], part: [...part], count });
  expect(cost.sum).toBe(count / 2);
  expect(cost.bytes).toBeLessThan(8e6);
});

describe('startsAsCntk', () => {
  const { startsAsCntk } = requireTypeScript('web/io/formats/cntk-start.ts');
  const claims = (file) => startsAsCntk(bytes(file).subarray(0, 512));
  const large = array([1000], new Float32Array(1000));

  test.each([
    ['an entry', entry('a', large), true],
    ['a value before its key', nested(2, nested(2, large), nested(1, 'a')), true],
    ['unknown fields', [number(1, 2), nested(3, 'x'), group(4), entry('a'), entry('b', flag(true))], true],
    ['a split file', split(entry('a', array([])), 1), true],
    ['nothing', [], false],
    ['text that is sound as fields', 'hi'.repeat(300), false],
    ['an entry whose value is past the start', entry('a'.repeat(600), large), false],
    ['an old ONNX model', [number(1, 2), nested(2, 'CNTK'), nested(7, nested(2, 'graph'))], false],
  ])('%s', (_, file, wanted) => expect(claims(file)).toBe(wanted));

  test.each(['ften', 'safetensors', 'npy', 'npz', 'spago', 'graphpipe'])('%s', async (format) => {
    expect(claims(await saved(() => tensor([1, 2]), { format }))).toBe(false);
  });
});
