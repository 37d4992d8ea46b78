const { execFileSync } = require('node:child_process');
const { join } = require('node:path');
const { arange, init, tensor } = require('flattensor');
const { expectClose } = require('../../support/checks/expect.cjs');
const { SET_UP_TIMEOUT, torchPython } = require('../torch.cjs');

const TOLERANCES = { float32: { rtol: 2e-5, atol: 2e-5 }, float64: { rtol: 1e-10, atol: 1e-11 } };

/** Bare values are a leaf. `{ constant }` and `{ classes }` get no gradient. */
function makeInput(given, dtype) {
  if (given.classes !== undefined) return tensor(given.classes, { dtype: 'int64' });
  return tensor(given.constant ?? given, { dtype, requiresGrad: given.constant === undefined });
}

const numbersOf = (x) => Array.from(x.toTypedArray(), Number);

function describeInput(x) {
  const values = numbersOf(x).map((value) => (Object.is(value, -0) ? '-0' : String(value)));
  return { values, shape: x.shape, dtype: x.dtype, requiresGrad: x.requiresGrad };
}

/**
 * Makes a test of each case in each float dtype. A case has a name, inputs, a `question` for oracle.py, and `run`,
 * which gives the tensors that PyTorch's answer must match.
 */
function compareWithTorch(cases) {
  const runs = Object.keys(TOLERANCES).flatMap((dtype) => cases.map((each) => ({ ...each, dtype })));
  const inputsOf = ({ inputs, dtype }) => inputs.map((each) => makeInput(each, dtype));
  let answers;

  beforeAll(async () => {
    await init();
    const input = JSON.stringify(runs.map((run) => ({ ...run.question, inputs: inputsOf(run).map(describeInput) })));
    answers = JSON.parse(execFileSync(torchPython(), [join(__dirname, 'oracle.py')], { input, maxBuffer: 2 ** 28 }));
  }, SET_UP_TIMEOUT);

  runs.forEach((run, index) => {
    test(`${run.name}, ${run.dtype}`, () => {
      const found = run.run(...inputsOf(run)).map(numbersOf);
      expect(found.length).toBe(answers[index].length);
      found.forEach((values, part) => expectClose(values, answers[index][part].map(Number), TOLERANCES[run.dtype]));
    });
  });
}

/** Each row is an expression for PyTorch, the same as a function of tensors, and its inputs. */
function compareGradients(rows) {
  compareWithTorch(
    rows.map(([expression, compute, inputs], index) => ({
      name: `${String(index)}: ${expression}`,
      inputs,
      question: { expression },
      run(...tensors) {
        const result = compute(...tensors);
        result.backward(arange(1, result.size + 1).reshape(result.shape));
        return [result, ...tensors.filter((each) => each.requiresGrad).map((each) => each.grad)];
      },
    })),
  );
}

module.exports = { compareGradients, compareWithTorch };
