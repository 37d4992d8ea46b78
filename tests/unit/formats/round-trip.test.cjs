// What holds for all the formats of other programs.
const { dtypeInfo, inspect, load, save, tensor, zeros } = require('flattensor');

const { usage } = require('../../support/checks/expect.cjs');
const { expectRejection, streamOf } = require('../../support/files/files.cjs');
const { bitsOf, DTYPES_OF, loadAs, sampleTensor } = require('../../support/files/foreign-tensors.cjs');

const ALL_DTYPES = [...DTYPES_OF.npy, 'bfloat16'];
const HOLDS_MANY = ['npz', 'cntk'];

describe.each(['spago', 'graphpipe', 'npy', 'npz', 'cntk'])('%s', (format) => {
  const name = HOLDS_MANY.includes(format) ? '__proto__/größe' : '';
  const shapes = [[3, 5], [1, 1], [0, 4], [64, 4], ...(format === 'spago' ? [] : [[], [7], [2, 1, 3, 2]])];

  test.each(DTYPES_OF[format])('keeps the bits of %s, and is found from its content', async (dtype) => {
    for (const shape of shapes) {
      const x = sampleTensor(dtype, shape);
      const before = usage();
      const file = await save({ [name]: x }, { format });
      for (const source of [file, streamOf(file, 7)])
        expect(await loadAs(bitsOf, source)).toEqual({ [name]: bitsOf(x) });
      expect(await inspect(file)).toEqual({ format, metadata: {}, tensors: [{ name, dtype, shape }] });
      expect(usage()).toEqual(before);
      x.dispose();
    }
  });

  test('refuses the other dtypes, and suggests a cast that works', async () => {
    for (const dtype of ALL_DTYPES.filter((each) => !DTYPES_OF[format].includes(each))) {
      const x = sampleTensor(dtype);
      const { message } = await expectRejection(() => save(x, { format }), 'DTYPE', `is ${dtype}`);
      const { kind } = dtypeInfo(dtype);
      if (kind !== 'string' && (kind !== 'complex' || DTYPES_OF[format].includes('complex64')))
        expect(DTYPES_OF[format]).toContain(/astype\('(\w+)'\)/.exec(message)[1]);
      x.dispose();
    }
  });

  test('drops neither metadata nor tensors in silence', async () => {
    const x = zeros([2, 2]);
    await expectRejection(() => save(x, { format, metadata: { a: 'b' } }), 'ARGUMENT', 'cannot hold metadata');
    if (!HOLDS_MANY.includes(format))
      await expectRejection(() => save({ a: x, b: x }, { format }), 'ARGUMENT', 'one tensor, got 2');
    x.dispose();
  });

  test('refuses a file cut off anywhere', async () => {
    const x = tensor([[1, 2, 3]]);
    const file = await save(x, { format });
    // The first two bytes of a CNTK dictionary are an empty one.
    for (let length = 3; length < file.length; length += 3) {
      for (const options of [{}, { format }])
        await expectRejection(() => load(file.subarray(0, length), options), 'FORMAT');
    }
    await expectRejection(() => load(file.subarray(0, -2)), 'FORMAT', new RegExp(`cut off.*${file.length - 2}`));
    x.dispose();
  });
});
