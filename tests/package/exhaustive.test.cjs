// A table that grows must stop the build wherever the new row needs a decision.
const { mkdirSync, readFileSync, writeFileSync } = require('node:fs');
const { dirname, join } = require('node:path');

const { useFolders } = require('../support/files/files.cjs');
const { requireTypeScript, root } = require('../support/project/typescript.cjs');

const { compileErrors } = requireTypeScript('scripts/lib/toolchain.ts');
const makeFolder = useFolders();

const append = (row) => (text) => `${text}${row}\n`;
const replace = (old, changed) => (text) => text.replace(old, changed);

test.each([
  [
    'a dtype with no conversions',
    'base/dtypes.def',
    append('DTYPE(kInt4, "int4", kInt, 1, -1, -1, kInt32)'),
    'kernels/map/cast.cpp',
    /each dtype needs its conversions/,
  ],
  [
    'another float',
    'base/dtypes.def',
    append('DTYPE(kFloat8, "float8", kFloat, 1, -1, -1, kFloat32)'),
    'core/storage.cpp',
    /a float is float32, float64 or is_half/,
  ],
  [
    'a wider dtype',
    'base/dtypes.def',
    append('DTYPE(kInt256, "int256", kInt, 32, -1, -1, kInt64)'),
    'kernels/move/copy.cpp',
    /kMaxWidth == 16/,
  ],
  [
    'a kind with no rank',
    'base/dtype.h',
    replace('kString }', 'kString, kDate }'),
    'ops/common/promotion.cpp',
    /'kDate' not handled/,
  ],
  [
    'lanes with no kernels',
    'base/dtype.h',
    replace('enum class Lanes : uint8_t {', '$& kDate = 99,'),
    'kernels/map/elementwise.cpp',
    /'kDate' not handled/,
  ],
  [
    'an encoding with no format',
    'base/specs/encodings.def',
    append('ENCODING(kInt2, "int2", kFloat32, kImported, 2, 32, 32, 2)'),
    'kernels/blocks/formats.cpp',
    /each encoding with blocks needs a format/,
  ],
  [
    'a primitive with no rule',
    'primitives/primitives.def',
    replace('WITHOUT_RULE(Order)', 'WITH_RULE(Order)'),
    'autograd/recorder.cpp',
    /no matching function for call to 'rule_of'/,
  ],
  [
    'a complex op with no kernel',
    'base/specs/elementwise.def',
    append('UNARY(kCube, "cube", kFloats | kComplex, x * x * x)'),
    'kernels/map/complex.cpp',
    /has the trait kComplex/,
  ],
  [
    'an element-wise op with no derivative',
    'base/specs/elementwise.def',
    append('UNARY(kCube, "cube", kFloats, x * x * x)'),
    'autograd/rules/elementwise.cpp',
    /needs a row in derivatives/,
  ],
])('%s does not compile', (_, table, change, source, error) => {
  const folder = makeFolder();
  mkdirSync(dirname(join(folder, table)), { recursive: true });
  writeFileSync(join(folder, table), change(readFileSync(join(root, 'src', table), 'utf8')));
  expect(compileErrors(join('src', source), folder)[0]).toMatch(error);
});
