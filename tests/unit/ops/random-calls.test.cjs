const { MAX_BYTES_LOST, reportOf } = require('../../support/random-calls/report.cjs');

test.each([
  ['every export', 1, 500, ''],
  ['layers and optimisers', 2, 200, 'conv|linear|attention|Norm|Pool|interpolate|embedding|Entropy|SGD|Adam|backward'],
  ['linear algebra', 3, 100, '^linalg|backward'],
  ['transforms and fusion', 4, 100, '^fft|^complex|^(fuse|grad|valueAndGrad|customGrad)\\('],
  ['files', 5, 60, '^(load|inspect|save)'],
  ['models and servers', 6, 80, '^(new )?(onnx|ort|llm|remote|graphpipe|webgpu)\\.'],
])('random calls of %s give a result or a TensorError, and leak nothing', (_, seed, episodes, pattern) => {
  const report = reportOf('run', seed, episodes, pattern);
  expect(report.findings).toEqual([]);
  expect(report.neverWorked.length).toBeLessThan(0.05 * report.callees);
  expect(report.errors.OUT_OF_MEMORY).toBeGreaterThan(10);
  expect(report.bytesLost).toBeLessThan(MAX_BYTES_LOST);
});
