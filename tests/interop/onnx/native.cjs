// Compares built models with native onnxruntime, whose optimiser is off.
const { execFileSync } = require('node:child_process');
const { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const { init, load, saveFile } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { expectSameTensor } = require('../../support/onnx/compare.cjs');
const { build } = require('../../support/onnx/builder.cjs');
const { requireTypeScript } = require('../../support/project/typescript.cjs');
const { SET_UP_TIMEOUT } = require('../torch.cjs');

/** Defines a test for each `[name, formula, options]`. The options are those of `build`, and a `tolerance`. */
function testAgainstNative(cases) {
  let folder;
  const models = [];
  beforeAll(async () => {
    await init();
    folder = mkdtempSync(join(tmpdir(), 'flattensor-onnx-'));
    for (const [index, [, formula, options]] of cases.entries()) {
      const model = (models[index] = build(formula, options));
      writeFileSync(join(folder, `${index}.onnx`), model.bytes);
      await saveFile(join(folder, `${index}.inputs`), model.feeds(), { format: 'safetensors' });
    }
    const python = join(requireTypeScript('scripts/lib/python.ts').pythonEnvironment('onnx'), 'python');
    execFileSync(python, [join(__dirname, 'native.py'), folder], { stdio: 'inherit' });
  }, SET_UP_TIMEOUT);
  afterAll(() => rmSync(folder, { recursive: true }));

  test.each(cases.map(([name, , options], index) => [name, index, options]))('%s', async (_, index, options) => {
    const refusal = join(folder, `${index}.error`);
    if (existsSync(refusal)) throw new Error(`onnxruntime refuses this case: ${readFileSync(refusal, 'utf8')}`);
    const expected = await load(join(folder, `${index}.outputs`));
    const model = await loadOnnx(models[index].bytes);
    const results = model.run(models[index].feeds());
    for (const name of models[index].outputs)
      expectSameTensor(results[name], expected.tensors[name], options?.tolerance);
    model.dispose();
    expected.dispose();
  });
}

module.exports = { testAgainstNative };
