// The header of a .npy file: Python's literals, the spellings of dtypes, and records.
const { inspect, load } = require('flattensor');

const { expectRejection } = require('../../support/files/files.cjs');
const { bytes, expectLimit, i64, npyFile, u16, u32 } = require('../../support/files/foreign-files.cjs');
const { loadAs } = require('../../support/files/foreign-tensors.cjs');
const { expectArrays, npyOf, PICKLE, zipOf } = require('../../support/files/numpy-files.cjs');

const f32 = (...values) => Float32Array.from(values);

describe('spellings', () => {
  test.each([
    ['float32', ['float32', 'single', 'f', '<f', '=f4', '|f4', '>f', '()f4', '(1,)f4']],
    ['float64', ['double', 'float', 'd']],
    ['float16', ['half', 'e']],
    ['bool', ['bool', 'bool_', '?', 'b1']],
    ['int8', ['b', 'byte']],
    ['uint8', ['B', 'ubyte']],
    ['int64', ['int', 'long', 'longlong', 'l', 'q', 'p', 'n']],
    ['complex64', ['F', 'c8']],
    ['complex128', ['complex', 'D']],
    ['string', ['str', 'c', 'a5', 'S', 'U', '3U']],
  ])('of %s', async (dtype, spellings) => {
    for (const descr of spellings) {
      const { tensors } = await inspect(npyFile(descr, '(1,)', Buffer.alloc(16)));
      expect([descr, tensors]).toEqual([descr, [{ name: '', dtype, shape: [1] }]]);
    }
  });

  test.each(['<f4x', 'f4 ', 'f3', '<float32', 'd8', 'b2', '', '<', 'M8[x]', 'i4,,f4', 'i4,f4;', '>2<f4', 'toString'])(
    'refuses "%s"',
    (descr) => expectRejection(() => load(npyFile(descr, '(0,)')), 'FORMAT', "none of NumPy's"),
  );

  test('a subarray adds its axes, and a string with commas is a record', async () => {
    for (const descr of [`'(2,)u1'`, `'2B'`, `('u1', 2)`, `('u1', (2,))`])
      await expectArrays(npyOf(descr, '(1,)', [1, 2]), { '': [[1, 2]] });
    await expectArrays(npyFile('i4, >2u1', '()', [u32(7), 8, 9]), { f0: 7, f1: [8, 9] });
  });
});

describe('literals', () => {
  test.each([
    `  {\n'shape' : ( +0x2 , ) , # two\n\t'''descr''': ("|" r'u' '\\x31'), 'fortran_order': (False),}\n`,
    `{U'sh\\141pe': (2 L,), """fortran_order""": False, 'descr': 'f4', 'descr': '\\u00751'}`,
  ])('%j', (header) => expectArrays(npyFile('', '', [7, 8], { header }), { '': [7, 8] }));

  test.each([
    `[('a', 'u1') ('b', 'u1')]`,
    `[('a', 'u1'),,]`,
    `[('\\x1', 'u1')]`,
    `[('\\U00110000', 'u1')]`,
    `[('a\n', 'u1')]`,
    `[('a',)]`,
    `[('a', 'u1', -1)]`,
    `[('a', 'u1', 01)]`,
    `[(1, 'u1')]`,
    `b'u1'`,
    `{'names': ['a'], 'formats': ['u1']}`,
    `np.uint8`,
  ])('refuses the descr %j', (descr) => expectRejection(() => load(npyOf(descr, '(0,)')), 'FORMAT', 'damaged'));

  test('names are Latin-1 up to version 2, and then UTF-8', async () => {
    const fileOf = (version) => npyOf(`[('À', 'u1'), ("it's\\t\\\\(,)", 'u1')]`, '()', [1, 2], { version });
    await expectArrays(fileOf(2), { 'Ã\x80': 1, "it's\t\\(,)": 2 });
    await expectArrays(fileOf(3), { À: 1, "it's\t\\(,)": 2 });
  });
});

describe('records', () => {
  test('padding, titles, both byte orders, bools and strings', () => {
    const descr = `[('ok', '|b1'), ('', '|V3'), (('Title', 'x'), '<f4'), ('n', '>u2'), ('s', '|S2'), ('u', '>U1')]`;
    const data = [2, 'pad', f32(1.5), 1, 2, 'a\0', 0, 0, 0, 0xe9, 0, 'pad', f32(-2), 0, 3, 'bc', u32(0)];
    const values = { ok: [true, false], x: [1.5, -2], n: [258, 3], s: ['a', 'bc'], u: ['é', ''] };
    return expectArrays(npyOf(descr, '(2,)', data), values);
  });

  test('nested fields and subarrays', () => {
    const descr = `[('p', [('a', 'u1'), ('b', 'u1', (2,))], (2,)), ('none', 'f4', (0,))]`;
    // prettier-ignore
    const values = { 'p.a': [[1, 4]], 'p.b': [[[2, 3], [5, 6]]], none: [[]] };
    return expectArrays(npyOf(descr, '(1,)', [1, 2, 3, 4, 5, 6]), values);
  });

  test('Fortran order is that of the records, and not of their subarrays', () => {
    const data = [0, 1, 2, 10, 11, 12, 20, 21, 22, 30, 31, 32];
    // prettier-ignore
    const values = { a: [[0, 20], [10, 30]], b: [[[1, 2], [21, 22]], [[11, 12], [31, 32]]] };
    return expectArrays(npyOf(`[('a', 'u1'), ('b', 'u1', 2)]`, '(2, 2)', data, { isFortran: true }), values);
  });

  test('fields that no tensor can hold are skipped', async () => {
    const descr = `[('t', '<M8[s]'), ('g', '<f16'), ('v', '|V1'), ('n', '<u2')]`;
    const file = npyOf(descr, '(1,)', [i64(1, 2, 3), 4, u16(5)]);
    await expectArrays(file, { n: [5] }, { t: 'datetime', g: 'long double', v: 'void' });
    await expectRejection(() => load(file, { names: ['t'] }), 'DTYPE', '"t".*datetime');
    await expectRejection(() => load(npyOf(`[('t', '<m8')]`, '(0,)')), 'FORMAT', '"t".*timedelta');
    await expectRejection(() => load(npyOf('[]', '(3,)')), 'FORMAT', 'no fields');
  });

  test('an object field makes a pickle of them all', async () => {
    const file = npyOf(`[('n', 'u1'), ('p', [('o', '|O')])]`, '(1,)', PICKLE);
    await expectRejection(() => load(file), 'FORMAT', 'pickle');
    await expectArrays(zipOf({ 'r.npy': file }), {}, { r: 'pickle' });
  });

  test('names that collide lose nothing, and members keep theirs', async () => {
    const file = npyOf(`[('a.b', 'u1'), ('a', [('b', 'u1')]), ('c', 'u1')]`, '()', [1, 2, 3]);
    await expectArrays(file, { 'a.b': 1, 'a.b_2': 2, c: 3 });
    const zip = zipOf({ 'r.npy': file, 'r.c.npy': npyFile('u1', '()', 4), 'r.a.npy': npyOf(`[('b', 'u1')]`, '()', 5) });
    await expectArrays(zip, { 'r.a.b': 1, 'r.a.b_2': 2, 'r.c_2': 3, 'r.c': 4, 'r.a.b_3': 5 });
  });

  test('thousands of fields', async () => {
    const data = Uint8Array.from({ length: 4000 }, (_, index) => index % 251);
    const values = await loadAs((x) => x.toArray(), npyFile('B,'.repeat(2000), '(2,)', data));
    expect(Object.values(values)).toEqual(Array.from({ length: 2000 }, (_, at) => [data[at], data[2000 + at]]));
  });

  test('a failure in one field frees the others', () =>
    expectRejection(() => load(bytes(npyFile('u1,U1', '()', [1, u32(0x110000)]), 0)), 'FORMAT', 'no character'));

  test.each([
    ['S0,S0', '(1000000,)', 'no width'],
    ['u1,(1000000,1000000)V1', '(1,)', 'bytes in a tensor'],
    ['u1,(1,1)u1', `(${'1,'.repeat(15)})`, '17 axes'],
  ])('%s of the shape %s is past a limit', (descr, shape, message) =>
    expectLimit(() => load(npyFile(descr, shape)), message),
  );

  test('a long path is past a limit, and maxBytes counts the padding that must be held', async () => {
    await expectLimit(() => load(npyOf(`[('${'k'.repeat(2000)}', 'u1,u1')]`, '(0,)')), 'nested name');
    const zip = zipOf({ 'r.npy': npyOf(`[('a', 'u1'), ('', 'V99999')]`, '(2,)', Buffer.alloc(2e5)) });
    await expectLimit(() => load(zip, { maxBytes: 1e5 }), 'maxBytes');
  });
});
