// Every row of tests/cases, valid and throwing, leaves memory as it was. Nothing here uses `tidy`, which would
// hide a handle that an op forgot.
const { Tensor, TensorError, zeros } = require('flattensor');

const { ROWS } = require('../../cases/index.cjs');
const { usage } = require('../../support/checks/expect.cjs');
const { questionsFor, tensorsIn } = require('../../support/numpy/questions.cjs');
const { inLayout } = require('../../support/numpy/values.cjs');

/** Whether the call succeeded. */
function attempt(call) {
  try {
    for (const result of tensorsIn(call())) if (result instanceof Tensor) result.dispose();
    return true;
  } catch (error) {
    if (!(error instanceof TensorError)) throw error;
    return false;
  }
}

test.each(ROWS.map((row) => [row.name, row]))('%s', (_, row) => {
  const before = usage();
  const outcomes = new Set();
  for (const { inputs } of questionsFor({ ...row, mixes: false })) {
    if (!inputs.every(({ dtype }) => /bool|8|32|string/.test(dtype))) continue;
    const tensors = inputs.map((input) => inLayout(input, 'stepped'));
    if (row.out) {
      // Many ops refuse an `out` of the wrong shape only after their work is done.
      const out = zeros([11, 2]);
      attempt(() => row.call(...tensors, { out }));
      out.dispose();
    }
    outcomes.add(attempt(() => row.call(...tensors)));
    for (const each of tensors) each.dispose();
    outcomes.add(attempt(row.invalid ?? (() => row.call(...tensors))));
  }
  expect(outcomes).toEqual(new Set([true, false]));
  expect(usage()).toEqual(before);
});
