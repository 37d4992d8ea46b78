const { full, ones, tensor, zeros } = require('flattensor');
const { batchNorm, cosineSimilarity, groupNorm, layerNorm, normalize, rmsNorm } = require('flattensor/nn');

const { expectClose, expectError } = require('../../support/checks/expect.cjs');
const { seededTensor, times, total } = require('../../support/layers/layer-inputs.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const meanOf = (values) => total(values) / values.length;

function standardize(values, eps = 1e-5) {
  const mean = meanOf(values);
  const deviation = Math.sqrt(meanOf(values.map((value) => (value - mean) ** 2)) + eps);
  return values.map((value) => (value - mean) / deviation);
}

// Sums take 16 elements a step, in blocks of 512.
describe.each([1, 3, 4, 5, 15, 16, 17, 511, 512, 513, 1040])('runs of %i match a naive loop', (length) => {
  test('layerNorm, rmsNorm and normalize', () => {
    const [x, weight, bias] = [seededTensor([3, length]), seededTensor([length], 2), seededTensor([length], 3)];
    const [rows, w, b] = [x.toArray(), weight.toArray(), bias.toArray()];
    const squares = (row) => total(row.map((value) => value ** 2));
    expectClose(
      layerNorm(x, weight, bias).data,
      rows.flatMap((row) => standardize(row).map((value, at) => value * w[at] + b[at])),
    );
    expectClose(
      rmsNorm(x, weight).data,
      rows.flatMap((row) => row.map((value, at) => (value * w[at]) / Math.sqrt(squares(row) / length + 2 ** -23))),
    );
    expectClose(
      normalize(x).data,
      rows.flatMap((row) => row.map((value) => value / Math.sqrt(squares(row)))),
    );
  });

  test('groupNorm and batchNorm', () => {
    const [x, weight] = [seededTensor([3, 4, length]), tensor([1, 2, 3, 4])];
    const groups = x.reshape([6, -1]).toArray();
    expectClose(
      groupNorm(x, 2, weight).data,
      groups.flatMap((group) => standardize(group)).map((value, at) => value * (1 + (Math.floor(at / length) % 4))),
      { atol: 1e-5 },
    );
    const byChannel = (values) => values.swapaxes(0, 1).reshape([4, -1]).toArray();
    expectClose(
      byChannel(batchNorm(x, null, null, weight, null, { training: true })).flat(),
      byChannel(x).flatMap((channel, index) => standardize(channel).map((value) => value * (1 + index))),
      { atol: 1e-5 },
    );
  });
});

test('a large mean or a long row costs no precision', () => {
  const offset = seededTensor([1000]).add(10_000);
  expectClose(layerNorm(offset).data, standardize(offset.toArray()), { atol: 1e-3 });
  expectClose(
    layerNorm(full([777], 12345.678)).data,
    times(777, () => 0),
    { atol: 1e-6 },
  );
  expectClose([rmsNorm(full([1e6], 0.1), null, { eps: 0 }).get(0)], [1], { rtol: 1e-6, atol: 0 });
});

const dot = (a, b) => total(a.map((value, at) => value * b[at]));
const cosine = (a, b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));

test.each([1, 7, 300])('cosineSimilarity of vectors of %i matches a naive loop, however they broadcast', (length) => {
  const [one, many, others] = [1, 5, 5].map((rows, seed) => seededTensor([rows, length], seed + 1));
  const [[query], rows, otherRows] = [one, many, others].map((x) => x.toArray());
  const withQuery = rows.map((row) => cosine(row, query));
  expectClose(cosineSimilarity(one, many).data, withQuery);
  expectClose(cosineSimilarity(many, one.slice(0)).data, withQuery);
  expectClose(cosineSimilarity(many.T.contiguous(), one.T, { axis: 0 }).data, withQuery);
  expectClose(
    cosineSimilarity(many, others).data,
    rows.map((row, at) => cosine(row, otherRows[at])),
  );
  expectClose(
    cosineSimilarity(many.expandDims(1), others, { axis: -1 }).data,
    rows.flatMap((row) => otherRows.map((other) => cosine(row, other))),
  );
  expectClose(
    cosineSimilarity(many, full([1, 1], 3)).data,
    rows.map((row) =>
      cosine(
        row,
        row.map(() => 3),
      ),
    ),
  );
});

test.each([
  ['float32', 1e20],
  ['float32', 3e38],
  ['float32', 1e-30],
  ['float64', 1e200],
  ['float64', 1e-200],
])('a %s vector keeps its direction at a scale of %d, where its squares are out of range', (dtype, scale) => {
  const [one, many] = [seededTensor([1, 20], 1, dtype), seededTensor([3, 20], 2, dtype)];
  const [[query], rows] = [one.toArray(), many.toArray()];
  const directions = rows.flatMap((row) => row.map((value) => value / Math.hypot(...row)));
  expectClose(normalize(many.mul(scale), { eps: 0 }).data, directions);
  expectClose(
    cosineSimilarity(one.mul(scale), many.mul(scale), { eps: 0 }).data,
    rows.map((row) => cosine(row, query)),
  );
});

test('cosineSimilarity of one row with many does not copy them', () => {
  const growth = inFreshProcess(async ({ memory, ones }, start) => {
    await start();
    const { cosineSimilarity } = require('flattensor/nn');
    const [query, table] = [ones([1, 384]), ones([20_000, 384])];
    const before = memory().heapBytes;
    cosineSimilarity(query, table);
    cosineSimilarity(table, query);
    return memory().heapBytes - before;
  });
  expect(growth).toBeLessThan(4 << 20);
});

test('a zero vector has no direction, and a finite gradient', () => {
  const x = tensor([[0, 0]], { requiresGrad: true });
  const result = normalize(x, { eps: 0.5 });
  result.sum().backward();
  expect([result.toArray(), x.grad.toArray()]).toEqual([[[0, 0]], [[2, 2]]]);
  expect(cosineSimilarity(zeros([1, 3]), ones([1, 3])).item()).toBe(0);
});

test('integers give float32, and parameters are converted', () => {
  const result = layerNorm(tensor([1, 3], { dtype: 'int8' }), full([2], 2, { dtype: 'bfloat16' }), null, { eps: 0 });
  expect([result.dtype, result.toArray()]).toEqual(['float32', [-2, 2]]);
});

test('batchNorm changes neither running statistic unless it can change both', () => {
  const mean = zeros([1]);
  const train = (variance) => () => batchNorm(tensor([[1], [3]]), mean, variance, null, null, { training: true });
  expectError(train(ones([1]).asReadOnly()), 'READ_ONLY');
  expectError(train(ones([1], { dtype: 'int32' })), 'DTYPE');
  expectError(train(tensor([1], { requiresGrad: true })), 'GRAD');
  expect(mean.item()).toBe(0);
});

test('errors name the layer and the sizes', () => {
  const [x, six] = [zeros([2, 6, 4]), ones([6])];
  expectError(() => layerNorm(x, six), 'SHAPE', /^layerNorm: weight .*\[4\].*\[2, 6, 4\], got \[6\]/);
  expectError(() => layerNorm(x, ones([4]), six), 'SHAPE', /^layerNorm: bias /);
  expectError(() => layerNorm(x, null, null, { normalizedShape: 6 }), 'SHAPE', /\[6\].*\[2, 6, 4\]/);
  expectError(() => layerNorm(tensor(1)), 'SHAPE', /shape \[\]/);
  expectError(() => layerNorm(tensor(['a'])), 'DTYPE');
  expectError(() => rmsNorm(x, null, { eps: -1 }), 'ARGUMENT', /^rmsNorm: eps/);
  expectError(() => groupNorm(x, 4), 'SHAPE', /^groupNorm: .*6 channels.*4 groups/);
  expectError(() => groupNorm(x, 0), 'ARGUMENT', /groups/);
  expectError(() => groupNorm(six, 1), 'SHAPE', /\[6\]/);
  expectError(() => batchNorm(x, ones([4]), six), 'SHAPE', /^batchNorm: mean .*\[6\].*got \[4\]/);
  expectError(() => batchNorm(x, null, null), 'ARGUMENT', /mean and a variance/);
  expectError(() => batchNorm(zeros([1, 6]), six, six, null, null, { training: true }), 'SHAPE', /\[1, 6\]/);
  expectError(() => cosineSimilarity(x, six), 'SHAPE', /^cosineSimilarity: .*\[2, 6, 4\].*\[6\]/);
});
