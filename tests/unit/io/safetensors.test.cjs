const { load, tensor } = require('flattensor');

const { safetensorsFile } = require('../../support/files/crafted-files.cjs');
const {
  contentsOf,
  EVERY_DTYPE,
  expectRejection,
  saved,
  streamOf,
  tensorsOf,
} = require('../../support/files/files.cjs');

const format = 'safetensors';
const record = (dtype, shape, begin, end) => ({ dtype, shape, data_offsets: [begin, end] });
const ONE = JSON.stringify(record('U8', [1], 0, 1));

test('every dtype but string goes out and comes back, without the gradient flag', async () => {
  const tensors = Object.fromEntries(Object.entries(EVERY_DTYPE).filter(([dtype]) => dtype !== 'string'));
  const metadata = { 'a"\\': '[[{\\":,é' };
  const bytes = await saved(() => tensorsOf(tensors), { format, metadata });
  tensors.float32 = { ...tensors.float32, requiresGrad: false };
  for (const source of [bytes, streamOf(bytes, 1)])
    expect(await contentsOf(source)).toEqual({ format, metadata, tensors });
});

test('the layout is that of the reference writer', async () => {
  const make = () => ({ ab: tensor(Uint8Array.of(7)), 2: tensor(Int16Array.of(2)), 10: tensor(Int16Array.of(-1)) });
  const members = [
    `"10":${JSON.stringify(record('I16', [1], 0, 2))}`,
    `"2":${JSON.stringify(record('I16', [1], 2, 4))}`,
    `"ab":${JSON.stringify(record('U8', [1], 4, 5))}`,
  ];
  const expected = safetensorsFile(`{${members.join()}}`.padEnd(168), [255, 255, 2, 0, 7]);
  expect(Buffer.from(await saved(make, { format })).toString('latin1')).toBe(expected.toString('latin1'));
});

test('an old file with unaligned data, spaces, null metadata and another order loads', async () => {
  const header = {
    b: record('F64', [], 1, 9),
    __metadata__: null,
    e: record('F32', [0], 1, 1),
    a: record('BOOL', [1], 0, 1),
  };
  const data = [200, ...new Uint8Array(Float64Array.of(0.1).buffer)];
  const { tensors } = await contentsOf(safetensorsFile(JSON.stringify(header, null, 1), data));
  expect([tensors.a.values, tensors.b.values, tensors.e.values]).toEqual([[true], [0.1], []]);
});

test.each([
  [`{"a":${ONE},}`, /not JSON/],
  [`{"a":${ONE},"a":${ONE}}`, /a name twice/],
  [`{"a":${ONE},"b":${ONE}}`, /"b" overlaps/],
  [{ a: record('U8', [1], 1, 2) }, /gap/],
  [{ a: record('F32', [1], 0, 1) }, /has 1 bytes, but float32 of shape \[1\] takes 4/],
  [{ a: record('F8_E4M3', [2], 0, 1) }, /has 1 bytes, but F8_E4M3 of shape \[2\] takes 2/],
  [{ a: record('F8_E3M4', [1], 0, 1) }, /dtype "F8_E3M4"/],
  [{ a: record('F4', [1], 0, 1) }, /has 1 bytes, but F4 of shape \[1\] takes 0.5/],
  [{ a: record('constructor', [1], 0, 1) }, /dtype "constructor"/],
  [{ a: record('U8', [-1, -1], 0, 1) }, /whole numbers/],
  [{ a: record('U8', [0.5, 2], 0, 1) }, /whole numbers/],
  [{ a: null }, /needs a dtype/],
  [{ __metadata__: { a: 1 } }, /object of strings/],
  ['[]', /not an object/],
])('the header %j is refused', (header, message) =>
  expectRejection(() => load(safetensorsFile(header, [1]), { format }), 'FORMAT', message),
);

test('what the format cannot hold is refused', async () => {
  await expectRejection(
    () => saved(() => ({ s: tensor(['a']) }), { format }),
    'DTYPE',
    /"s" is string, which safetensors/,
  );
  await expectRejection(() => saved(() => ({ __metadata__: tensor([1]) }), { format }), 'ARGUMENT', /reserves/);
});
