const { init } = require('flattensor');

const { cpuFeatures } = require('./cpu-features.cjs');
const { CPU, INIT_OPTIONS, RUNTIME } = require('./runtime-under-test.cjs');

beforeAll(async () => {
  if (CPU) expect(cpuFeatures()).toMatchObject(CPU);
  const { simd, threads, threadsReason } = await init(INIT_OPTIONS);
  expect({ simd, threads, threadsReason }).toEqual(RUNTIME);
});
