// scripts/test-cpus.ts runs this on another CPU, and names a Node that runs on the machine's own.
const { execFileSync } = require('node:child_process');

const { CPU } = require('../support/runtime/runtime-under-test.cjs');

const digestsFrom = (node) => JSON.parse(execFileSync(node, [require.resolve('./digests.cjs')]));

test('the baseline binary gives the same bits as on x86, but for the sign of NaN', () => {
  const [x86, other] = [process.env.FLATTENSOR_REFERENCE_NODE, process.execPath].map(digestsFrom);
  expect(other.cpu).toMatchObject(CPU);
  expect(other.digests.length).toBeGreaterThan(500);
  expect(other.digests).toEqual(x86.digests);
});
