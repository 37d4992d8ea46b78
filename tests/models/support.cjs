// What the three models' tests share. run.ts writes PyTorch's answers before they run.
const { execFileSync } = require('node:child_process');
const { readFileSync, statSync } = require('node:fs');
const { join } = require('node:path');

const { requireTypeScript, root } = require('../support/project/typescript.cjs');

const answersPath = (name, extension) => join(root, 'build', 'models', `${name}.${extension}`);

const readAnswers = (name) => JSON.parse(readFileSync(answersPath(name, 'json'), 'utf8'));

/** Prints a measured figure, for the docs. */
const note = (text) => process.stderr.write(`    ${text}\n`);

const largestDifference = (a, b) => a.reduce((most, value, index) => Math.max(most, Math.abs(value - b[index])), 0);

/**
 * Describes a model in each precision, in a runtime of its own, and checks its memory. `infer` is one inference at a
 * usual size, whose activations take `activationBytes`; `inferSmall` is one that can be run a thousand times.
 */
function describeModel({ name, file, className, activationBytes, infer, inferSmall }, define) {
  const { folder } = readAnswers(name);
  describe.each(['float32', 'int8'])(`${name} in %s`, (precision) => {
    const subject = { precision };
    let peakBytes;

    beforeAll(async () => {
      jest.resetModules();
      const library = (subject.library = require('flattensor'));
      const { tensors } = await library.load(join(folder, 'model.safetensors'));
      subject.model = new (requireTypeScript(file)[className])(tensors, precision);
      library.tidy(() => void infer(subject));
      peakBytes = library.memory().heapBytes;
      subject.expected = await library.load(answersPath(name, 'safetensors'));
    });

    test('peaks under 1.5x the size of its weights, plus activations', () => {
      const weightBytes = statSync(join(folder, 'model.safetensors')).size;
      note(`peak memory: ${(peakBytes / weightBytes).toFixed(2)}x the weights file, activations included`);
      expect(peakBytes).toBeLessThan(1.5 * weightBytes + activationBytes);
    });

    define(subject);

    test('leaves memory flat over 1,000 inferences, and frees all of it when disposed', () => {
      const { memory } = subject.library;
      inferSmall(subject).dispose();
      const before = memory();
      for (let round = 0; round < 1000; round++) inferSmall(subject).dispose();
      expect(memory()).toEqual(before);
      subject.model.dispose();
      subject.expected[Symbol.dispose]();
      expect(memory()).toMatchObject({ tensors: 0, bytes: 0 });
    }, 300_000);
  });
}

/** What a demo's Node script prints. */
function runScript(path, ...args) {
  return execFileSync(process.execPath, [require.resolve('tsx/cli'), join(root, path), ...args], { encoding: 'utf8' });
}

module.exports = { answersPath, describeModel, largestDifference, note, readAnswers, runScript };
