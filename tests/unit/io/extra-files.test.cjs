// Odd files that users have, from the folder that FLATTENSOR_EXTRA_FILES names. Its README has the right results.
const { readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');

const { inspect, load, TensorError } = require('flattensor');

const { usage } = require('../../support/checks/expect.cjs');
const { mapValues } = require('../../support/files/foreign-tensors.cjs');
const { useSources } = require('../../support/files/sources.cjs');

const folder = process.env.FLATTENSOR_EXTRA_FILES;

const of = (dtype, values, shape = [values.length]) => ({ dtype, shape, values });
const counting = (shape) => {
  const length = shape.reduce((product, size) => product * size);
  return of(
    'int64',
    Array.from({ length }, (_, index) => BigInt(index + 1)),
    shape,
  );
};
const a = of('float32', [1.5, -2]);
const ts1 = of('float64', [1.3, 29.7]);

/** The tensors of each file, or the message that refuses it. */
const RESULTS = {
  'a.npy.gz': { '': a },
  'padded.npy': { '': a },
  'two-saves.npy': { arr_0: a, arr_1: of('float32', [3, -4]) },
  'descr-name.npy': { '': a },
  'descr-char.npy': { '': a },
  'bf16.npy': /bfloat16/,
  'records.npy': { i: of('int32', [0, 0]), x: of('float32', [0, 0]) },
  'complex.npy': { '': of('complex64', [1.5, 0, -2, 0], [2]) },
  'none-member.npz': { w: a },
  'appended.npz': { w: a },
  'no-suffix.npz': { w: a },
  'bzip2.npz': /compressed with bzip2/,
  'one-fp8.safetensors': { w: a, scale: a },
  'state.pt': { w: a },
  'legacy.pt': { w: a },
  'labels-idx1-ubyte': { '': of('uint8', [7, 2]) },
  'gotch-one.pt': { 0: ts1 },
  'gotch-named.pt': { ts1, ts2: of('float64', [2.1, 31.2]) },
  'gotch-script.gt': {},
  'tch-script.pt': { value: of('float32', [42]) },
  'candle-fortran.pth': { tensor_fortran: counting([2, 3, 4]) },
  'candle-nested.pt': { 'model_state_dict.test': counting([2, 4]) },
};
const SKIPPED = { 'none-member.npz': ['bias'] };

async function expectResult(source, result, skipped = []) {
  if (result instanceof RegExp) {
    const error = await load(source()).catch((reason) => reason);
    expect(error).toBeInstanceOf(TensorError);
    return expect(error.message).toMatch(result);
  }
  const file = await load(source());
  expect(mapValues(file.tensors, (each) => of(each.dtype, [...each.toTypedArray()], each.shape))).toEqual(result);
  expect((file.skipped ?? []).map(({ name }) => name)).toEqual(skipped);
  file.dispose();
  const listed = Object.entries(result).map(([name, { dtype, shape }]) => ({ name, dtype, shape }));
  expect(new Set((await inspect(source())).tensors)).toEqual(new Set(listed));
}

(folder ? describe : describe.skip)('files in FLATTENSOR_EXTRA_FILES', () => {
  const sourcesOf = useSources();

  test('each have a result', () => {
    expect(
      readdirSync(folder)
        .filter((name) => name !== 'README.md')
        .sort(),
    ).toEqual(Object.keys(RESULTS).sort());
  });

  test.each(Object.entries(RESULTS))('%s', async (name, result) => {
    const [path, before] = [join(folder, name), usage()];
    for (const source of [() => path, ...(await sourcesOf(readFileSync(path)))])
      await expectResult(source, result, SKIPPED[name]);
    expect(usage()).toEqual(before);
  });
});
