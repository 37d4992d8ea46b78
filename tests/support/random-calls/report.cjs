const { execFileSync } = require('node:child_process');

// A call that hangs must fail the test, not stall the suite.
const OPTIONS = { encoding: 'utf8', timeout: 200_000 };

/** Lists that outlive a call keep their capacity, and the ballast that measures this packs unevenly. */
const MAX_BYTES_LOST = 16_384;

/** Runs a program of this folder in a process of its own, since it needs a small heap. */
const reportOf = (program, ...args) =>
  JSON.parse(execFileSync(process.execPath, [require.resolve(`./${program}.cjs`), ...args], OPTIONS));

module.exports = { MAX_BYTES_LOST, reportOf };
