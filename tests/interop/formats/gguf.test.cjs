// GGUF files from the gguf package and llama.cpp.
const { execFileSync } = require('node:child_process');
const { join } = require('node:path');

const { init, inspect, loadWeights, save, Tensor, tidy } = require('flattensor');

const { useFolders } = require('../../support/files/files.cjs');
const { bitsOf, loadAs, mapValues } = require('../../support/files/foreign-tensors.cjs');
const { requireTypeScript } = require('../../support/project/typescript.cjs');
const { SET_UP_TIMEOUT } = require('../torch.cjs');
const { pythonIn } = require('./programs.cjs');

const folder = useFolders()();
const pathOf = (name) => join(folder, name);
let wanted;

beforeAll(async () => {
  await init();
  wanted = await pythonIn('torch', 'gguf_files.py', folder);
}, SET_UP_TIMEOUT);

/** The names of the tensors whose dtype, shape or bits are not those of the gguf package. */
function differing(found) {
  expect(Object.keys(found)).toEqual(Object.keys(wanted));
  return Object.keys(wanted).filter((name) => JSON.stringify(found[name]) !== JSON.stringify(wanted[name]));
}

const bitsOfWeight = (each) => tidy(() => bitsOf(each instanceof Tensor ? each : each.unpack()));

test('each encoding has the bits of the gguf package: loaded, packed, and through .ften', async () => {
  expect(differing(await loadAs(bitsOf, pathOf('whole.gguf')))).toEqual([]);
  const file = await loadWeights(pathOf('whole.gguf'));
  const stored = await save(file.tensors);
  const again = await loadWeights(stored);
  for (const { tensors } of [file, again]) {
    expect(new Set(Object.values(tensors).flatMap(({ encoding }) => encoding ?? [])).size).toBe(12);
    expect(differing(mapValues(tensors, bitsOfWeight))).toEqual([]);
  }
  expect(differing(await loadAs(bitsOf, stored))).toEqual([]);
  for (const each of [file, again]) each.dispose();
});

test('its metadata is read, and every encoding that it knows has its name', async () => {
  expect((await inspect(pathOf('whole.gguf'))).metadata).toEqual({
    'general.architecture': 'sample',
    'sample.epsilon': '0.25',
    'sample.large': '18446744073709551615',
    'sample.flag': 'true',
    'sample.words': '["größe","日本","\\""]',
    'sample.nested': '[[1,2],[-3]]',
  });
  const { tensors } = await inspect(pathOf('every.gguf'));
  expect(tensors.length).toBeGreaterThan(24);
  expect(tensors.map(({ encoding }) => encoding)).toEqual(tensors.map(({ name }) => name));
});

test(
  'files that it and llama-gguf-split have split load as the whole one does',
  async () => {
    const program = requireTypeScript('tests/llm/prepare.ts').llamaProgram('gguf-split');
    const split = (name, ...flags) =>
      execFileSync(program, ['--split-max-tensors', '20', ...flags, pathOf('flat.gguf'), pathOf(name)], {
        stdio: 'ignore',
      });
    split('llama');
    split('bare', '--no-tensor-first-split');
    for (const first of ['python-00001-of-00003', 'llama-00001-of-00003', 'bare-00001-of-00004']) {
      expect(differing(await loadAs(bitsOf, pathOf(`${first}.gguf`)))).toEqual([]);
    }
  },
  SET_UP_TIMEOUT,
);
