const { execFileSync } = require('node:child_process');
const { join } = require('node:path');

const { init, saveFile, tensor } = require('flattensor');

const { useFolders } = require('../../support/files/files.cjs');
const { bitsOf, DTYPES_OF, loadAs, mapValues, sampleTensor } = require('../../support/files/foreign-tensors.cjs');
const { python } = require('./programs.cjs');

const newFolder = useFolders();
beforeAll(() => init());

test('files by NumPy, safetensors and protobuf load with the same bits', async () => {
  const folder = newFolder();
  const files = Object.entries(await python('files.py', 'write', folder));
  expect(files.length).toBeGreaterThan(70);
  for (const [name, wanted] of files) expect([name, await loadAs(bitsOf, join(folder, name))]).toEqual([name, wanted]);
});

test('NumPy, safetensors and protobuf read our files, and NumPy would write the same .npy bytes', async () => {
  const folder = newFolder();
  const wanted = {};
  const write = async (name, format, tensors, metadata) => {
    await saveFile(join(folder, `${name}.${format}`), tensors, { format, metadata });
    wanted[`${name}.${format}`] = { ...mapValues(tensors, bitsOf), ...(metadata && { metadata }) };
  };
  const samples = (format) => ({
    ...Object.fromEntries(DTYPES_OF[format].map((dtype) => [dtype, sampleTensor(dtype, [2, 3, 4])])),
    scalar: sampleTensor('float64', []),
    empty: sampleTensor('int16', [2, 0]),
    'größe 1': sampleTensor('float32', [1000]),
  });
  const binary = tensor([Uint8Array.of(0xff, 0, 1), Uint8Array.of(0xc0, 0x80), 'é'], { dtype: 'string' });
  for (const [name, x] of Object.entries({ ...samples('npy'), binary })) await write(name, 'npy', { '': x });
  await write('all', 'npz', { ...samples('npz'), binary });
  await write('none', 'npz', {});
  await write('all', 'cntk', samples('cntk'));
  await write('all', 'safetensors', samples('safetensors'), { author: 'Größe' });
  expect(await python('files.py', 'read', folder)).toEqual(wanted);
});

test('a reader written from the specification reads a .ften file', async () => {
  const path = join(newFolder(), 'all.ften');
  const tensors = {
    ...Object.fromEntries(DTYPES_OF.safetensors.map((dtype) => [dtype, sampleTensor(dtype, [2, 3, 4])])),
    complex128: sampleTensor('complex128'),
    '': sampleTensor('float64', []),
    empty: sampleTensor('int16', [2, 0]),
    größe: tensor([
      ['a', ''],
      ['日本語', 'z'],
    ]),
  };
  const metadata = { author: 'Größe', '': '' };
  await saveFile(path, tensors, { metadata });
  expect(await python('read_ften.py', path)).toEqual({ tensors: mapValues(tensors, bitsOf), metadata });
});

test('that reader gives the values of the quantised tensors of the version 2 sample', async () => {
  const path = join(__dirname, '../../data/version-2.ften');
  const { tensors } = await python('read_ften.py', path);
  const names = ['int8', 'int4', 'uint2', 'uint4', 'uint8'];
  const ours = await loadAs(bitsOf, path, { names });
  for (const name of names) expect(tensors[name]).toEqual({ ...ours[name], encoding: name });
});

test('NumPy reads an .npz with more members than a plain zip can count', async () => {
  const folder = newFolder();
  // In a process of its own, since Jest's sandbox makes so many small writes several times slower.
  const script = `
    import { init, saveFile, tensor } from 'flattensor';
    await init();
    const x = tensor([7], { dtype: 'uint8' });
    const entries = Array.from({ length: 65_600 }, (_, index) => ['t' + index, x]);
    await saveFile(process.argv[1], Object.fromEntries(entries), { format: 'npz' });`;
  execFileSync(process.execPath, ['--input-type=module', '--eval', script, join(folder, 'many.npz')], {
    cwd: __dirname,
  });
  const { 'many.npz': found } = await python('files.py', 'read', folder);
  expect(found.t65599).toEqual({ dtype: 'uint8', shape: [1], hex: '07' });
});
