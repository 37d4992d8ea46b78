const { load, tensor } = require('flattensor');

const { array, dictionary, inner, model, text, vector } = require('../../support/files/cntk-files.cjs');
const { expectRejection, saved, streamOf } = require('../../support/files/files.cjs');
const { bytes, u32 } = require('../../support/files/foreign-files.cjs');
const { loadAs } = require('../../support/files/foreign-tensors.cjs');

const floats = (...values) => Float32Array.from(values);
const one = array([], floats(1));
const contentsOf = (source) => loadAs((x) => [x.dtype, x.requiresGrad, x.toArray()], source);
const split = (message, ...data) => bytes('ktnc', u32(message.length), message, data);

test("a model's variables go by their names where those are unique, and else by their uids", async () => {
  const variables = [
    ['Input0', 'bias', false],
    ['Parameter1', 'W', true, array([3, 2], floats(1, 2, 3, 4, 5, 6))],
    ['Parameter2', 'W', true, one],
    ['Parameter3', 'bias', true, one],
    ['Constant4', undefined, false, one],
    ['Constant5', 'Constant4', false, array([], floats(5))],
  ];
  expect(await contentsOf(model(variables, { primitive_functions: vector([inner({ attribute: one })]) }))).toEqual({
    Parameter1: [
      'float32',
      true,
      [
        [1, 2, 3],
        [4, 5, 6],
      ],
    ],
    Parameter2: ['float32', true, 1],
    bias: ['float32', true, 1],
    Constant4: ['float32', false, 1],
    Constant4_2: ['float32', false, 5],
  });
});

test("a checkpoint's arrays go by their paths, in each of the element types", async () => {
  const arrays = [
    text('skipped'),
    array([1], Float64Array.of(0.1), { dataType: 2, field: 5 }),
    array([1], floats(-1.5), { dataType: 4 }),
    array([2], [0x80, 0x7f], { dataType: 5, field: 6 }),
    array([3], [3, 0xfe, 0xff, 3, 0xff, 0xff, 3], { dataType: 6, field: 7 }),
  ];
  expect(await contentsOf(dictionary({ state: inner({ moments: vector(arrays) }) }))).toEqual({
    'state/moments/1': ['float64', false, [0.1]],
    'state/moments/2': ['float16', false, [-1.5]],
    'state/moments/3': ['int8', false, [-128, 127]],
    'state/moments/4': ['int16', false, [-2, 32767, -32768]],
  });
});

test('paths that read alike get quotes, whatever their order in the file', async () => {
  const valued = (value) => array([], floats(value));
  const entries = Object.entries({
    'a/b': valued(1),
    a: inner({ b: valued(2) }),
    '': inner({ c: valued(3) }),
    c: valued(4),
    'd/e': valued(5),
  });
  for (const order of [entries, entries.toReversed()]) {
    expect(await loadAs((x) => x.item(), dictionary(Object.fromEntries(order)))).toEqual({
      '"a/b"': 1,
      '"a"/"b"': 2,
      '""/"c"': 3,
      '"c"': 4,
      'd/e': 5,
    });
  }
});

test("a model's attribute does not take a variable's name", async () => {
  const file = bytes(dictionary({ W: one }), model([['Parameter1', 'W', true, array([], floats(2))]]));
  expect(await contentsOf(file)).toEqual({ W: ['float32', true, 2] });
});

test('a name too long to be read back is not written', async () => {
  const savedAs = (name) => saved(() => ({ [name]: tensor(1) }), { format: 'cntk' });
  const longest = '語'.repeat(1024);
  expect(Object.keys(await contentsOf(await savedAs(longest)))).toEqual([longest]);
  await expectRejection(() => savedAs(`${longest}s`), 'LIMIT', '1025 characters');
});

test('the split layout is read as it streams', async () => {
  const message = model([
    ['Parameter1', 'a', true, array([1, 2])],
    ['Constant2', 'b', false, array([], undefined, { dataType: 2 })],
  ]);
  expect(await contentsOf(streamOf(split(message, floats(1, 2), Float64Array.of(3)), 5))).toEqual({
    a: ['float32', true, [[1], [2]]],
    b: ['float64', false, 3],
  });
});

test.each([
  ['sparse storage', dictionary({ a: array([1], floats(1), { storage: 1 }) }), 'sparse'],
  ['a v1 model', bytes('B\0C\0N\0\0\0', 'more'), 'CNTK v1'],
  ['too few values', dictionary({ a: array([1000, 1000], floats(1)) }), 'has 1 values.*needs 1000000'],
  ['values of another type', dictionary({ a: array([2], Float64Array.of(1), { field: 5 }) }), 'has 0 values'],
  ['an int16 out of range', dictionary({ a: array([1], [0x80, 0x80, 4], { dataType: 6, field: 7 }) }), 'out of range'],
  ['split data that is cut off', split(dictionary({ a: array([2]) }), floats(1)), 'cut off'],
  ['split arrays in no known order', split(dictionary({ a: array([]), b: array([]) }), floats(1, 2)), 'order'],
  ['split float16', split(dictionary({ a: array([], undefined, { dataType: 4 }) }), floats(1)), 'float16'],
])('refuses %s', (_, file, message) => expectRejection(() => load(file), 'FORMAT', message));
