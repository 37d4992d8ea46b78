// The binary, thread count and CPU that scripts/test.ts and scripts/test-cpus.ts ask for.
const { FLATTENSOR_TEST_SIMD = 'baseline', FLATTENSOR_TEST_THREADS = 1, FLATTENSOR_TEST_CPU } = process.env;

const RUNTIME = { simd: FLATTENSOR_TEST_SIMD, threads: Number(FLATTENSOR_TEST_THREADS) };

/** What `cpuFeatures` must find, if this is a run on another CPU. */
const CPU = FLATTENSOR_TEST_CPU && JSON.parse(FLATTENSOR_TEST_CPU);

// On another CPU, the choice of binary is part of what is tested.
const INIT_OPTIONS = CPU ? { threads: RUNTIME.threads } : RUNTIME;

module.exports = { CPU, INIT_OPTIONS, RUNTIME };
