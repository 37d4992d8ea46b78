// Which values of a gob stream are matrices, and what they are named. tests/interop checks the same against Go.
const { load } = require('flattensor');

const { expectRejection } = require('../../support/files/files.cjs');
const { bytes, expectLimit, i64, u16, u32 } = require('../../support/files/foreign-files.cjs');
const { loadAs } = require('../../support/files/foreign-tensors.cjs');
const gob = require('../../support/files/gob-files.cjs');

const { BOOL, BYTES, counted, float, FLOAT, INT, INTERFACE, signed, STRING, UINT, unsigned } = gob;
const [MODEL, MATRIX, MAP, KEY, INNER] = [65, 66, 67, 68, 69];

/** A 1x1 float32 matrix, as spaGO lays it out. */
const matrix = (value) =>
  bytes(u32(16), u16(12, 12, 0, 0, 8, 4), u32(12, 8, 12, 1), Float32Array.of(value), u32(2, 1, 1));
const held = (name, id, value) => [counted(name), signed(id), counted(0, value)];
const valuesIn = (file, options) => loadAs((x) => x.item(), file, options);

/** A model whose field W is a matrix of 0, and whose field M has this type and value. */
const modelWith = (id, value, ...types) =>
  gob.stream(gob.structType(MODEL, { W: MATRIX, M: id }), gob.marshalerType(MATRIX), ...types, [
    [signed(MODEL), 1, counted(matrix(0))],
    [1, value, 0],
  ]);
const marshaled = (data, name = 'Mine') => modelWith(INNER, counted(data), gob.marshalerType(INNER, name));
const mapOf = (keyType, entries, ...types) =>
  modelWith(
    MAP,
    [unsigned(entries.length), entries.map(([key, value]) => [key, counted(matrix(value))])],
    gob.mapType(MAP, keyType, MATRIX),
    ...types,
  );
const gobOf = (...values) =>
  gob.stream(gob.marshalerType(MATRIX), ...values.map((value) => [signed(MATRIX), 0, counted(value)]));

describe("a matrix in a user's type", () => {
  test.each([
    ['a field', marshaled(matrix(1)), { M: 1 }],
    ['an interface', modelWith(INTERFACE, held('*main.Mine', MATRIX, counted(matrix(1)))), { M: 1 }],
    ['a slice of bytes', modelWith(BYTES, counted(matrix(1))), { M: 1 }],
    ['a frame', marshaled(['header', matrix(1), 'trailer']), { M: 1 }],
    ['a gob stream of its own', marshaled(gobOf(matrix(1)), 'Dense[float32]'), { M: 1 }],
    ['a gob stream of several values', marshaled(gobOf(matrix(1), 'other', matrix(2))), { 'M.0': 1, 'M.2': 2 }],
  ])('loads from %s', async (_, file, expected) => expect(await valuesIn(file)).toEqual({ W: 0, ...expected }));

  test.each([
    ['nothing', []],
    ['zeros', Buffer.alloc(17)],
    ['another FlatBuffer', [u32(16), u16(12, 8, 4, 0, 0, 0), u32(12, 7)]],
  ])('is not seen in %s', async (_, data) => expect(await valuesIn(marshaled(data))).toEqual({ W: 0 }));

  test.each([
    ['is cut off', matrix(1).subarray(0, -4), 'tensor "M"'],
    ['has the v1.0 layout', [0, i64(1, 1), Float32Array.of(1)], 'v1.0'],
  ])('is refused if it %s', (_, data, message) => expectRejection(() => load(marshaled(data)), 'FORMAT', message));

  test('is held to the limit on nesting', () => {
    const deep = Array.from({ length: 100 }).reduce((inner) => gobOf(inner), matrix(1));
    return expectLimit(() => load(marshaled(deep)), 'nesting');
  });
});

describe("a map's keys", () => {
  const text = (value) => held('string', STRING, counted(value));
  test.each(
    [
      [
        'int64',
        INT,
        { '9007199254740993': signed(2n ** 53n + 1n), '-9223372036854775808': signed(-(2n ** 63n)), '-3': signed(-3) },
      ],
      [
        'uint64',
        UINT,
        { '18446744073709551615': unsigned(2n ** 64n - 1n), '18446744073709551614': unsigned(2n ** 64n - 2n) },
      ],
      ['bool', BOOL, { true: 1, false: 0 }],
      ['float', FLOAT, { 0.1: float(0.1), '-2': float(-2) }],
      [
        'string',
        STRING,
        { 'a.b': counted('a.b'), '"\\xff"': counted(0xff), '"\\xfe"': counted(0xfe), '\ufffd': counted('\ufffd') },
      ],
      [
        'array',
        KEY,
        { '["a,b",""]': [2, counted('a,b'), 0], '["a","b,"]': [2, counted('a'), counted('b,')] },
        gob.arrayType(KEY, STRING, 2),
      ],
      ['struct', KEY, { '{}': 0, '{X:1,Y:true}': [1, signed(1), 1, 1, 0] }, gob.structType(KEY, { X: INT, Y: BOOL })],
      ['marshaler', KEY, { '0x00ff': counted(0, 255), '0x': 0 }, gob.marshalerType(KEY)],
      [
        'any',
        INTERFACE,
        {
          'int(1)': held('int', INT, signed(1)),
          'string("1")': text('1'),
          'string("int(1)")': text('int(1)'),
          x: text('x'),
        },
      ],
    ].map(([title, id, keys, ...types]) => [title, id, keys, types]),
  )('of type %s give the names, in any order', async (_, id, keys, types) => {
    const entries = Object.values(keys).map((key, index) => [key, index + 1]);
    const expected = Object.fromEntries(Object.keys(keys).map((name, index) => [`M.${name}`, index + 1]));
    for (const order of [entries, entries.toReversed()])
      expect(await valuesIn(mapOf(id, order, ...types))).toEqual({ W: 0, ...expected });
  });

  test('that read alike when nested get quotes', async () => {
    const entry = (outer, inner, value) => [counted(outer), 1, counted(inner), counted(matrix(value))];
    const types = [gob.mapType(MAP, STRING, INNER), gob.mapType(INNER, STRING, MATRIX)];
    const file = modelWith(MAP, [3, entry('a.b', 'c', 1), entry('a', 'b.c', 2), entry('', 'd', 3)], ...types);
    expect(await valuesIn(file)).toEqual({ W: 0, 'M."a.b"."c"': 1, 'M."a"."b.c"': 2, 'M.d': 3 });
  });

  test('are held to the limits', async () => {
    const long = [unsigned(1e5), Buffer.alloc(1e5)];
    await expectLimit(() => load(mapOf(KEY, [[long, 1]], gob.arrayType(KEY, INT, 1e5))), 'nested name');
    await expectLimit(() => load(mapOf(KEY, [[Buffer.alloc(1e5, 1), 1]], gob.sliceType(KEY, KEY))), 'nesting');
  });
});

test('a parameter inside a parameter keeps its state apart', async () => {
  const state = (value) => held('*mat.Dense[float32]', MATRIX, counted(matrix(value)));
  const inner = [counted('*nn.Param'), signed(INNER), counted(1, state(1), 1, state(2), 0)];
  const file = modelWith(
    INNER,
    [1, inner, 1, state(3), 0],
    gob.structType(INNER, { Matrix: INTERFACE, State: INTERFACE }),
  );
  expect(await valuesIn(file)).toEqual({ W: 0, M: 1, 'M.Matrix.State': 2, 'M.State': 3 });
});

test.each([
  ['several in an unknown layout', marshaled([matrix(1), matrix(2)]), '"M" holds several'],
  ['matrices as keys', mapOf(MATRIX, [[counted(matrix(1)), 2]]), '"M" has matrices as its keys'],
  [
    'keys that are both NaN',
    mapOf(
      FLOAT,
      [1, 2].map((value) => [float(NaN), value]),
    ),
    'spelled "M.NaN"',
  ],
])('matrices with no name are refused, unless others are picked: %s', async (_, file, message) => {
  await expectRejection(() => load(file), 'FORMAT', message);
  await expectRejection(() => load(file, { names: ['W', 'M.NaN'] }), 'FORMAT', message);
  expect(await valuesIn(file, { names: ['W'] })).toEqual({ W: 0 });
});
