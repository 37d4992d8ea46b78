// The command line on ONNX models.
const { readdirSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { tensor } = require('flattensor');

const { HOSTILE, run, UNSAFE } = require('../../support/files/command-line.cjs');
const { saved, useFolders } = require('../../support/files/files.cjs');
const { loadAs } = require('../../support/files/foreign-tensors.cjs');
const {
  external,
  graph,
  node,
  onnxModel,
  optionalOf,
  sequenceOf,
  stored,
  type,
} = require('../../support/onnx/writer.cjs');

const newFolder = useFolders();
const contentsOf = (folder, name) => loadAs((x) => x.toArray(), join(folder, name));

function folderWith(files) {
  const folder = newFolder();
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);
  return folder;
}

const ADDER = {
  'model.onnx': onnxModel({
    inputs: { x: type('float32', ['batch', 4]) },
    outputs: ['y', 'size'],
    initializers: { w: external('float32', [4], { location: 'w.bin' }) },
    nodes: [node('Add', ['x', 'w'], ['y']), node('Size', ['y'], ['size'])],
  }),
  'w.bin': Float32Array.of(1, 2, 3, 0.1),
};
const rows = () => tensor([0, 0, 0, 0, 1, 1, 7, -4], { shape: [2, 4] });

test('with no inputs it runs on zeros, says so, and can profile', async () => {
  const { code, out, error } = await run(folderWith(ADDER), ['run', 'model.onnx', '--profile']);
  expect([code, error]).toEqual([0, 'With no --inputs, these are zeros: "x" [1, 4].\n']);
  const [outputs, profile] = out.split('\n\n');
  expect(outputs.split('\n')).toEqual([
    'output  dtype    shape   values',
    'y       float32  [1, 4]  1, 2, 3, 0.1',
    'size    int64    []      4',
  ]);
  expect(profile).toMatch(/^step +calls +ms +share\n(.*\n)?Add +1 +[\d.]+ +\d+%\n(.*\n)?total +2 /);
});

test('it takes inputs by name or a nameless one, summarises the outputs, and saves them', async () => {
  const named = await saved(() => ({ x: rows(), extra: tensor(1) }), { format: 'npz' });
  const folder = folderWith({ ...ADDER, named, nameless: await saved(rows, { format: 'npy' }) });
  const result = await run(folder, ['run', 'model.onnx', '--inputs', 'named', '--output', 'out.safetensors']);
  expect(result).toEqual({
    code: 0,
    out: expect.stringContaining('[2, 4]  min -3.9, mean 2.15, max 10\n'),
    error: 'The model has no input for "extra".\nWrote 2 tensors to out.safetensors as safetensors.\n',
  });
  const y = [
    [1, 2, 3, Math.fround(0.1)],
    [2, 3, 10, Math.fround(-3.9)],
  ];
  expect(await contentsOf(folder, 'out.safetensors')).toEqual({ y, size: 8n });
  expect((await run(folder, ['run', 'model.onnx', '--inputs', 'nameless'])).out).toBe(result.out);
});

test('sequences go by numbered names, and names and strings stay text', async () => {
  const model = onnxModel({
    inputs: { list: sequenceOf(type('string')), maybe: optionalOf(type('int8')) },
    outputs: [HOSTILE, 'maybe'],
    nodes: [node('SequenceErase', ['list'], [HOSTILE])],
  });
  const inputs = await saved(() => ({ 'list.0': tensor([HOSTILE]), 'list.1': tensor(['b']) }));
  const folder = folderWith({ model, inputs });
  const { code, out } = await run(folder, [
    'run',
    'model',
    '--inputs',
    'inputs',
    '--output',
    'out',
    '--format',
    'ften',
  ]);
  expect([code, out]).toEqual([0, expect.stringMatching(/title.*\.0 +string +\[1\] +".*title/)]);
  expect(out).not.toMatch(UNSAFE);
  expect(await contentsOf(folder, 'out')).toEqual({ [`${HOSTILE}.0`]: [HOSTILE] });
});

test('a failure is one line, and writes nothing', async () => {
  const lacking = onnxModel({ outputs: ['y'], nodes: [node(HOSTILE, [], ['y'])] });
  const files = { ...ADDER, lacking, short: await saved(() => ({ x: tensor([1]) })), rows: await saved(rows) };
  const folder = folderWith(files);
  for (const [args, code, message] of [
    ['run model.onnx --inputs short --output a.ften', 1, 'input "x" is float32 \\[1\\], but the model declares'],
    ['run model.onnx --inputs rows --output a.npy', 1, 'holds one tensor, got 2; use the ften format'],
    ['run lacking', 1, 'not supported: .*title'],
    ['run short', 1, 'in the ften format, not onnx'],
    ['run model.onnx --output a.bin', 2, 'pass --format'],
    ['run model.onnx --json', 2, 'run has no option --json'],
    ['run - --inputs -', 2, 'both'],
    ['convert short a.onnx', 2, 'read but not written'],
    ['convert short a --format torch', 2, 'PyTorch files can be read but not written'],
    ['convert short a --format idx', 2, 'IDX files can be read but not written'],
  ]) {
    const result = await run(folder, args.split(' '));
    expect(result).toMatchObject({ code, error: expect.stringMatching(`^flattensor: .*${message}.*\n$`) });
    expect(result.error).not.toMatch(UNSAFE);
  }
  expect(readdirSync(folder).sort()).toEqual(Object.keys(files).sort());
});

test('an interrupt ends a run that would not end', async () => {
  const body = graph({ inputs: ['i', 'c', 'v'], outputs: ['c', 'v'] });
  const initializers = { forever: stored('int64', [], [2n ** 62n]) };
  const nodes = [node('Loop', ['forever', '', 'x'], ['y'], { body })];
  const folder = folderWith({ model: onnxModel({ inputs: ['x'], outputs: ['y'], initializers, nodes }) });
  let running;
  const prepare = (child) => (running = child).stderr.once('data', () => child.kill('SIGINT'));
  await run(folder, ['run', 'model', '--output', 'out.ften'], { prepare });
  expect([running.signalCode, readdirSync(folder)]).toEqual(['SIGINT', ['model']]);
});

test('inspect and convert see the initialisers, and tell of those that they leave out', async () => {
  const initializers = { w: external('float32', [4], { location: 'w.bin' }), q: stored('int4', [2], Uint8Array.of(1)) };
  const folder = folderWith({ model: onnxModel({ initializers }), 'w.bin': Float32Array.of(1, 2, 3, 4) });
  expect((await run(folder, ['inspect', 'model'])).out).toMatch(
    /^onnx: 1 tensor, 16 B\n[^]*\nq +there is no dtype for int4\n/,
  );
  const [refused, picked, dropped] = await Promise.all([
    run(folder, ['convert', 'model', 'refused.npz']),
    run(folder, ['convert', 'model', 'picked.npz', '--names', 'w']),
    run(folder, ['convert', 'model', 'out.npz', '--dtype', 'float16', '--drop-skipped']),
  ]);
  expect(refused).toMatchObject({ code: 1, error: expect.stringMatching(/would lack "q" \(.*int4\).*--drop-skipped/) });
  expect(picked.error).toBe('Wrote 1 tensor to picked.npz as npz.\n');
  expect(dropped.error).toBe('Wrote 1 tensor to out.npz as npz; 1 cast to float16; left out "q".\n');
  expect(readdirSync(folder).sort()).toEqual(['model', 'out.npz', 'picked.npz', 'w.bin']);
  expect(await contentsOf(folder, 'out.npz')).toEqual({ w: [1, 2, 3, 4] });
});
