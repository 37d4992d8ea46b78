const { execFileSync } = require('node:child_process');

const runner = require.resolve('../../support/random-calls/run.cjs');
// A call that hangs must fail the test, not stall the suite.
const options = { encoding: 'utf8', timeout: 120_000 };

test.each([
  ['every export', 1, 500, ''],
  ['layers and optimisers', 2, 200, 'conv|linear|attention|Norm|Pool|interpolate|embedding|Entropy|SGD|Adam|backward'],
  ['linear algebra', 3, 100, '^linalg|backward'],
])('random calls of %s give a result or a TensorError, and leak nothing', (_, seed, episodes, pattern) => {
  const report = JSON.parse(execFileSync(process.execPath, [runner, seed, episodes, pattern], options));
  expect(report.findings).toEqual([]);
  expect(report.callees - report.neverWorked.length).toBeGreaterThan(0.8 * report.callees);
  expect(report.errors.OUT_OF_MEMORY).toBeGreaterThan(10);
  // Lists that outlive a call keep their capacity, and the ballast that measures this packs unevenly.
  expect(report.bytesLost).toBeLessThan(16_384);
});
