// Tests run against dist/, as users get it. scripts/test.ts runs the unit tests once on each binary.
const common = {
  // Inside Jest's sandbox, each look-up of a global is slow enough to dominate a reference loop.
  sandboxInjectedGlobals: `
    Array ArrayBuffer Atomics BigInt BigInt64Array BigUint64Array Boolean DataView Error Float32Array Float64Array
    Infinity Int8Array Int16Array Int32Array JSON Map Math Number Object Promise Reflect Set String Symbol Uint8Array
    Uint16Array Uint32Array`
    .trim()
    .split(/\s+/),
  transform: {},
  testEnvironment: 'node',
  modulePathIgnorePatterns: ['<rootDir>/(build|bench)/'],
};

module.exports = {
  testTimeout: 240_000,
  // An emulated worker takes longer to exit than Jest's half a second.
  workerGracefulExitTimeout: 10_000,
  projects: [
    {
      ...common,
      displayName: 'unit',
      testMatch: ['<rootDir>/tests/unit/**/*.test.cjs'],
      setupFilesAfterEnv: ['<rootDir>/tests/support/runtime/setup.cjs'],
    },
    ...['browser', 'site', 'gpu', 'package', 'cpus', 'interop', 'models', 'onnx', 'llm', 'everywhere'].map((name) => ({
      ...common,
      displayName: name,
      testMatch: [`<rootDir>/tests/${name}/**/*.test.cjs`],
      ...(['site', 'models'].includes(name) && { globalSetup: '<rootDir>/tests/support/browser/build-site.cjs' }),
    })),
  ],
};
