const { requireTypeScript } = require('../support/project/typescript.cjs');

const { portabilityFaults } = requireTypeScript('scripts/lib/portable.ts');

const faultsOf = (file, code, includes = []) =>
  portabilityFaults(
    new Map([
      [file, includes],
      ['src/core/helper.h', ['src/kernels/map/cast.h']],
    ]),
    (name) => (name === file ? code : ''),
  );

describe('the lint that keeps ops free of any device', () => {
  test.each([
    ['kernels::cast(out, to, in, from, 1);', /names a kernel/],
    ['using namespace kernels;', /names a kernel/],
    ['const float first = x.data<float>()[0];', /reaches an element/],
    ['std::memset(x.storage().data(), 0, 4);', /reaches an element/],
    ['if (item(lowest).number() < 0) refuse();', /reaches an element/],
  ])('refuses %s in an op or a rule, and not in a back end', (code, fault) => {
    for (const file of ['src/ops/math/new.cpp', 'src/autograd/rules/new.cpp']) {
      expect(faultsOf(file, code)).toEqual([expect.stringMatching(fault)]);
    }
    expect(faultsOf('src/backends/cpu/new.cpp', code)).toEqual([]);
  });

  test('follows includes', () => {
    expect(faultsOf('src/ops/new.cpp', '', ['src/core/helper.h'])).toEqual([expect.stringMatching(/cast\.h/)]);
  });

  test('leaves comments and messages alone', () => {
    expect(faultsOf('src/ops/new.cpp', 'fail("use x.data or item()");  // Unlike kernels::cast.')).toEqual([]);
  });
});
