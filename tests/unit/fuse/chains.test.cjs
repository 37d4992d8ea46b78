// Fused and plain, a random program must give the same bits. FLATTENSOR_CHAINS sets how many are run.
const { fuse, Tensor, TensorError, tidy } = require('flattensor');

const { ROWS } = require('../../cases/index.cjs');
const { usage } = require('../../support/checks/expect.cjs');
const { inputsFor, programFor } = require('../../support/fuse/random-chains.cjs');
const { summaryOf } = require('../../support/fuse/same.cjs');
const { questionsFor, tensorsIn } = require('../../support/numpy/questions.cjs');
const { inLayout } = require('../../support/numpy/values.cjs');

const COUNT = Number(process.env.FLATTENSOR_CHAINS ?? 300);

function orRefusal(fn) {
  try {
    return tidy(fn);
  } catch (error) {
    if (!(error instanceof TensorError)) throw error;
    return error.message;
  }
}

function outcomeOf(seed, isTraining, wrap) {
  return tidy(() => {
    const inputs = inputsFor(seed, isTraining);
    const { results, notes } = wrap(programFor(seed))(inputs);
    const refusals = results.map(
      (x) => x.requiresGrad && orRefusal(() => x.sum().backward(undefined, { retainGraph: true })),
    );
    const gradients = inputs.flatMap((input) => input.grad ?? []);
    return {
      seed,
      notes,
      refusals,
      tensors: [...results, ...inputs].map(summaryOf),
      gradients: gradients.map(summaryOf),
    };
  });
}

test.each([
  ['values', false],
  ['gradients', true],
])('random chains have the same %s', (_, isTraining) => {
  const before = usage();
  let gradients = 0;
  for (let seed = 0; seed < COUNT; seed++) {
    const plain = outcomeOf(seed, isTraining, (program) => program);
    expect(outcomeOf(seed, isTraining, fuse)).toEqual(plain);
    gradients += plain.gradients.length;
  }
  expect(gradients > COUNT).toBe(isTraining);
  expect(usage()).toEqual(before);
});

// A part of a large copy has no memory yet, however small it is.
const asDeferred = (x) =>
  x
    .broadcastTo([2 ** 15, ...x.shape])
    .clone()
    .slice(1);

const repeatable = ROWS.filter(({ numpy, shapes }) => numpy && shapes[0].length > 0);

test.each(repeatable.map((row) => [row.name, row]))('%s takes tensors that are yet to be computed', (_, row) => {
  const questions = [...questionsFor({ ...row, mixes: false })].filter(({ inputs }) =>
    inputs.every(({ dtype, shape }) => /bool|int32|float32/.test(dtype) && shape.reduce((a, b) => a * b, 1) <= 64),
  );
  for (const { inputs } of questions.filter((_, index) => index % Math.ceil(questions.length / 4) === 0)) {
    const outcomeWith = (fn) =>
      orRefusal(() =>
        tensorsIn(fn(inputs.map((input) => inLayout(input, 'contiguous')))).map((x) =>
          x instanceof Tensor ? { ...summaryOf(x), strides: undefined } : x,
        ),
      );
    const fused = fuse((tensors) => row.call(...tensors.map(asDeferred)));
    expect(outcomeWith(fused)).toEqual(outcomeWith((tensors) => row.call(...tensors)));
  }
});
