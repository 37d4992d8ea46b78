const { init } = require('flattensor');

beforeAll(async () => {
  const simd = process.env.FLATTENSOR_TEST_SIMD ?? 'baseline';
  const threads = Number(process.env.FLATTENSOR_TEST_THREADS ?? 1);
  expect(await init({ simd, threads })).toEqual({ simd, threads });
});
