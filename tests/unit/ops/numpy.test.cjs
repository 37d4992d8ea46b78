// Every row of tests/cases against NumPy's own answer, across dtypes and layouts.
const flattensor = require('flattensor');
const manifest = require('flattensor/package.json');

const { ROWS } = require('../../cases/index.cjs');
const { difference, isExpectedRefusal } = require('../../support/numpy/compare.cjs');
const { askNumpy, questionsFor, tensorsIn } = require('../../support/numpy/questions.cjs');
const { inLayout, inputFor } = require('../../support/numpy/values.cjs');

const { Tensor, TensorError, tidy } = flattensor;

const questions = new Map(ROWS.filter((row) => row.numpy).map((row) => [row, questionsFor(row)]));
const answers = new Map();

// The first run also installs NumPy.
beforeAll(() => {
  const all = [...questions.values()].flat();
  askNumpy(all).forEach((answer, index) => answers.set(all[index], answer));
}, 600_000);

/** What is wrong with our answer, if anything. */
function fault(question, layout) {
  const { row, inputs } = question;
  const { results, refusal } = answers.get(question);
  // Only the first input of a broadcast question repeats.
  const tensors = inputs.map((input, slot) =>
    inLayout(input, layout === 'broadcast' && slot > 0 ? 'contiguous' : layout),
  );
  const usesOut = row.out && results && layout === 'reversed';
  const out =
    usesOut && inLayout(inputFor({ dtype: results[0].dtype, shape: results[0].shape, role: 'value' }), 'stepped');
  let given;
  try {
    given = tensorsIn(usesOut ? row.call(...tensors, { out }) : row.call(...tensors));
  } catch (error) {
    if (!(error instanceof TensorError)) throw error;
    return isExpectedRefusal(error, refusal, question)
      ? undefined
      : `${error.code} (${error.message}), not ${refusal ?? 'a result'}`;
  }
  if (refusal) return `a result, not an error (${refusal})`;
  if (given.length !== results.length) return `${given.length} results, not ${results.length}`;
  if (usesOut || row.writes) {
    if (given[0] !== (out || tensors[0])) return 'not the tensor that it wrote into';
  } else if (!row.view && !given.every((result) => result.isContiguous)) {
    return 'a result that is not contiguous';
  }
  return given.map((result, index) => difference(result, results[index], question)).find(Boolean);
}

test.each([...questions].map(([row, asked]) => [row.name, asked]))('%s', (_, asked) => {
  const faults = asked.flatMap((question) =>
    question.layouts.flatMap((layout) => {
      const found = tidy(() => fault(question, layout));
      return found
        ? `${layout} ${question.inputs.map(({ dtype, shape }) => `${dtype} [${shape}]`).join(', ')}: ${found}`
        : [];
    }),
  );
  expect(faults.slice(0, 5)).toEqual([]);
  // A mistake in a row's Python would otherwise pass as a refusal.
  expect(asked.some((question) => answers.get(question).results)).toBe(true);
});

test('NumPy gives values for at least 20,000 cases', () => {
  const answered = [...answers].filter(([, answer]) => answer.results);
  expect(answered.flatMap(([question]) => question.layouts).length).toBeGreaterThanOrEqual(20_000);
});

test('every public op has a row', () => {
  // These compute no tensor from values, and have tests of their own.
  const others = `
    constructor dtype shape strides ndim size byteLength isContiguous isReadOnly isDisposed data dispose keep
    assertDtype toArray toTypedArray item get toString toJSON valueOf length Tensor TensorError Rng init memory tidy
    canCast finfo iinfo isdtype dtypeInfo dtypeFromTorch resultType broadcastShapes load loadTensor loadWeights inspect
    save saveFile fuse device gpu cpu
    requiresGrad grad isLeaf backward noGrad customGrad valueAndGrad`.split(/\s+/);
  const names = Object.keys(flattensor);
  for (let owner = Tensor.prototype; Object.getPrototypeOf(owner) !== null; owner = Object.getPrototypeOf(owner)) {
    names.push(...Object.getOwnPropertyNames(owner));
  }
  // Layers have a table of their own, and the rest hold no ops.
  const otherEntries = ['nn', 'optim', 'graphpipe', 'remote', 'onnx', 'ort', 'llm', 'webgpu'];
  for (const [, entry] of Object.keys(manifest.exports).flatMap((path) => [...path.matchAll(/^\.\/(\w+)$/g)])) {
    if (otherEntries.includes(entry)) continue;
    names.push(...Object.keys(require(`flattensor/${entry}`)).map((name) => `${entry}.${name}`));
  }
  const known = new Set([...others, ...ROWS.map((row) => row.name.split(' ')[0])]);
  expect(names.filter((name) => !known.has(name))).toEqual([]);
});
