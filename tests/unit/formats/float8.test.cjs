// Floats of 8 bits and fewer, in safetensors and ONNX.
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { inspect, load, loadTensor } = require('flattensor');

const { usage } = require('../../support/checks/expect.cjs');
const { safetensorsFile } = require('../../support/files/crafted-files.cjs');
const { contentsOf, expectLoaded, expectRejection, useFolders } = require('../../support/files/files.cjs');
const { useSources } = require('../../support/files/sources.cjs');
const { integer } = require('../../support/onnx/protobuf.cjs');
const { external, onnxModel, sparse, stored, storedAs } = require('../../support/onnx/writer.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const [sourcesOf, newFolder] = [useSources(), useFolders()];
const CODES = Uint8Array.from({ length: 256 }, (_, code) => code);
const record = (dtype, shape, begin, end) => ({ dtype, shape, data_offsets: [begin, end] });

/** Counts up from zero to the largest value. The step doubles after each binade but the subnormal one. */
function ladder(least, perBinade, largest) {
  const values = [0];
  for (let step = least; values.at(-1) < largest; step *= values.at(-1) === 2 * perBinade * step ? 2 : 1)
    values.push(values.at(-1) + step);
  return values;
}
const signed = (half, negativeZero = -0) => [...half, ...half.map((value) => -value).with(0, negativeZero)];

/** From the least and largest values in "FP8 Formats for Deep Learning" and ONNX's notes on float8. */
const KINDS = [
  ['F8_E4M3', 'float8e4m3fn', signed([...ladder(2 ** -9, 8, 448), NaN])],
  ['F8_E4M3FNUZ', 'float8e4m3fnuz', signed(ladder(2 ** -10, 8, 240), NaN)],
  ['F8_E5M2', 'float8e5m2', signed([...ladder(2 ** -16, 4, 57344), Infinity, NaN, NaN, NaN])],
  ['F8_E5M2FNUZ', 'float8e5m2fnuz', signed(ladder(2 ** -17, 4, 57344), NaN)],
  [
    'F8_E8M0',
    'float8e8m0',
    [2 ** -127, ...new Float32Array(Uint32Array.from(CODES, (code) => code << 23).buffer, 4, 254), NaN],
  ],
];

describe.each(KINDS)('%s', (code, elementType, values) => {
  const expected = { dtype: 'float32', shape: [16, 16], requiresGrad: false, values };

  test('has all its values in safetensors', async () => {
    const before = usage();
    for (const source of await sourcesOf(safetensorsFile({ w: record(code, [16, 16], 0, 256) }, CODES))) {
      expect((await contentsOf(source())).tensors).toEqual({ w: expected });
      expect((await inspect(source())).tensors).toEqual([{ name: 'w', dtype: 'float32', shape: [16, 16] }]);
    }
    expect(usage()).toEqual(before);
  });

  test('has all its values in ONNX, however they are stored', async () => {
    const initializers = {
      raw: stored(elementType, [16, 16], CODES),
      listed: storedAs(
        elementType,
        [16, 16],
        Array.from(CODES, (each) => integer(5, each)),
      ),
      outside: external(elementType, [16, 16], { location: 'data' }),
    };
    const before = usage();
    for (const source of await sourcesOf(onnxModel({ initializers }))) {
      const { tensors } = await contentsOf(source(), { externalData: { data: CODES } });
      expect(tensors).toEqual({ raw: expected, listed: expected, outside: expected });
    }
    expect(usage()).toEqual(before);
  });
});

test('scalars, empty tensors and those of many pieces', async () => {
  const count = 300_001;
  const codes = Uint8Array.from({ length: count }, (_, index) => index % 127);
  const values = {
    one: Float32Array.of(448),
    none: Float32Array.of(),
    many: Float32Array.from(codes, (code) => KINDS[0][2][code]),
  };
  const header = {
    one: record('F8_E4M3', [], 0, 1),
    none: record('F8_E4M3', [0, 2], 1, 1),
    many: record('F8_E4M3', [1, count], 1, 1 + count),
  };
  await expectLoaded(safetensorsFile(header, Buffer.concat([Buffer.of(0x7e), codes])), values);
  const of = (shape, data) => stored('float8e4m3fn', shape, data);
  const initializers = { one: of([], [0x7e]), none: of([0, 2], []), many: of([1, count], codes) };
  await expectLoaded(onnxModel({ initializers }), values);
});

test('they can be cast as they load, and maxBytes counts their floats', async () => {
  const files = [
    safetensorsFile({ w: record('F8_E8M0', [256], 0, 256) }, CODES),
    onnxModel({ initializers: { w: stored('float8e8m0', [256], CODES) } }),
  ];
  for (const file of files) {
    expect((await contentsOf(file, { dtype: 'float64' })).tensors.w).toMatchObject({
      dtype: 'float64',
      values: KINDS[4][2],
    });
    await expectRejection(() => load(file, { dtype: 'float16' }), 'DTYPE', '"w" has the value 65536');
    await expectRejection(() => load(file, { maxBytes: 1023 }), 'LIMIT', 'maxBytes');
  }
});

test('an ONNX tensor needs little more memory than its codes and its floats', () => {
  const [count, path] = [2 ** 22, join(newFolder(), 'model')];
  writeFileSync(path, onnxModel({ initializers: { w: stored('float8e5m2', [count], new Uint8Array(count)) } }));
  const peak = inFreshProcess(async ({ load, memory }, start, path) => {
    await start();
    const before = memory().heapBytes;
    await load(path);
    return memory().heapBytes - before;
  }, path);
  expect(peak).toBeLessThan(6 * count);
});

test('a sparse one is skipped', async () => {
  const initializers = { s: sparse([4], stored('float8e5m2', [1], [0x3c]), stored('int64', [1], [2])) };
  const before = usage();
  const file = await load(onnxModel({ initializers }));
  expect([Object.keys(file.tensors), file.skipped]).toEqual([
    [],
    [{ name: 's', reason: expect.stringContaining('float8e5m2') }],
  ]);
  expect(usage()).toEqual(before);
});

test.each([
  ['F4', 4],
  ['F6_E2M3', 6],
  ['F6_E3M2', 6],
])('%s is skipped, and the rest load', async (code, bits) => {
  const header = {
    a: record('U8', [1], 0, 1),
    q: record(code, [2, 4], 1, 1 + bits),
    z: record('U8', [1], 1 + bits, 2 + bits),
  };
  const skipped = [{ name: 'q', reason: `there is no dtype for ${bits}-bit floats (${code})` }];
  for (const source of await sourcesOf(safetensorsFile(header, [1, ...Array(bits).fill(255), 2]))) {
    await expectLoaded(source(), { a: Uint8Array.of(1), z: Uint8Array.of(2) });
    expect((await inspect(source())).skipped).toEqual(skipped);
    await expectRejection(() => loadTensor(source(), { name: 'q' }), 'DTYPE', skipped[0].reason.slice(0, 30));
  }
});
