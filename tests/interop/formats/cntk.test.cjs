const { init } = require('flattensor');

const { bitsOf, loadAs } = require('../../support/files/foreign-tensors.cjs');
const { python } = require('./programs.cjs');

beforeAll(() => init());

test("oddly encoded CNTK files hold what Google's parser finds in them", async () => {
  const cases = await python('cntk_encodings.py', '300');
  expect(cases.flatMap(({ tensors }) => Object.keys(tensors)).length).toBeGreaterThan(cases.length);
  const describe = (x) => ({ ...bitsOf(x), requiresGrad: x.requiresGrad });
  for (const { seed, hex, tensors } of cases) {
    const found = await loadAs(describe, Buffer.from(hex, 'hex'), { format: 'cntk' }).catch(String);
    expect([seed, found]).toEqual([seed, tensors]);
  }
});
