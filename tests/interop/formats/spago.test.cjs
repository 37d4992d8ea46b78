const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const { init, load, loadTensor, save, saveFile, tensor, tidy } = require('flattensor');
const { SGD } = require('flattensor/optim');

const { expectClose } = require('../../support/checks/expect.cjs');
const { expectRejection, useFolders } = require('../../support/files/files.cjs');
const { loadAs, sampleTensor } = require('../../support/files/foreign-tensors.cjs');
const { spago } = require('./programs.cjs');

const describeMatrix = (x) => ({
  dtype: x.dtype,
  shape: x.shape,
  requiresGrad: x.requiresGrad,
  values: [...x.toTypedArray()],
});

const folder = useFolders()();
let written;
beforeAll(async () => ([written] = await Promise.all([spago('write', folder), init()])));

async function throughSpago(x) {
  const path = join(folder, 'ours');
  await saveFile(path, x, { format: 'spago' });
  return spago('read', path);
}

test("spaGO's matrices and dumped models load with their names, values and flags", async () => {
  expect(Object.keys(written['network.gob'])).toContain('Layers.2.Inner.Inner.W');
  for (const [name, wanted] of Object.entries(written)) {
    expect([name, await loadAs(describeMatrix, join(folder, name))]).toEqual([name, wanted]);
  }
});

test.each([
  ['matrix-keys.gob', 'matrices as its keys'],
  ['nan-keys.gob', 'all spelled "Odd.NaN"'],
  ['own-layout.gob', 'several matrices'],
])('%s has matrices with no name, and gives only what is asked for by name', async (name, message) => {
  await expectRejection(() => load(join(folder, name)), 'FORMAT', message);
  expect(await loadAs((x) => x.shape, join(folder, name), { names: ['W'] })).toEqual({ W: [1, 2] });
});

test('a matrix is written with the very bytes that spaGO writes', async () => {
  const names = Object.keys(written).filter((name) => name.endsWith('.bin'));
  expect(names).toHaveLength(24);
  for (const name of names) {
    const { values, ...options } = written[name][''];
    const ours = Buffer.from(await save(tensor(values, options), { format: 'spago' }));
    expect([name, ours.toString('hex')]).toEqual([name, readFileSync(join(folder, name), 'hex')]);
  }
});

test.each(['float32', 'float64'])('spaGO reads a strided %s matrix, and a vector as one column', async (dtype) => {
  const [matrix, vector] = [sampleTensor(dtype, [7, 4]), sampleTensor(dtype, [5])];
  expect(await throughSpago(matrix)).toEqual(describeMatrix(matrix));
  expect(await throughSpago(vector)).toEqual({ ...describeMatrix(vector), shape: [5, 1] });
});

test.each(['float32', 'float64'])(
  'a %s matrix saved with the flag is a leaf that trains and goes back',
  async (dtype) => {
    const name = `${dtype}-3x4-true.bin`;
    const weights = await loadTensor(join(folder, name));
    const optimizer = new SGD([weights], { lr: 0.125 });
    for (let step = 0; step < 10; step++) {
      optimizer.zeroGrad();
      tidy(() => weights.sub(2).pow(2).sum().backward());
      optimizer.step();
    }
    const { values, ...rest } = await throughSpago(weights);
    expect(rest).toEqual({ dtype, shape: [3, 4], requiresGrad: true });
    // Each step takes a quarter of the way to 2.
    expectClose(
      values,
      written[name][''].values.map((value) => 2 + (value - 2) * 0.75 ** 10),
    );
  },
);
