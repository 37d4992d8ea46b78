// npm test [-- STEP…]
import { join } from 'node:path';

import { findChromium } from './lib/browser.js';
import { fuzzerPasses, NATIVE_FUZZERS } from './lib/fuzz.js';
import { pythonEnvironment } from './lib/python.js';
import { jestPasses, passes, runSteps, skipLoudly } from './lib/steps.js';
import { buildNatively, nodeWithRelaxedSimd } from './lib/toolchain.js';

/** The tests of code that differs between the binaries, or that divides its work among threads. */
const KERNEL_TESTS = 'tests/unit/(ops/(fourier|matmul|reductions|sorting)|nn/|fuse/fuse|onnx/integer-kernels)';

function unitTestsPass(simd: 'baseline' | 'relaxed', threads: number, ...patterns: string[]): boolean {
  // Before the tests start, so that no two of them install it at once.
  pythonEnvironment('numpy');
  return jestPasses(
    [...patterns, '--maxWorkers=100%', '--workerIdleMemoryLimit=2GB', '--selectProjects', 'unit'],
    { FLATTENSOR_TEST_SIMD: simd, FLATTENSOR_TEST_THREADS: String(threads) },
    simd === 'relaxed' ? nodeWithRelaxedSimd() : process.execPath,
  );
}

const testsInChromiumPass = (project: string): boolean =>
  findChromium()
    ? jestPasses(['--runInBand', '--selectProjects', project])
    : skipLoudly(`the ${project} tests. Put Chromium on PATH, or set FLATTENSOR_CHROMIUM to its full path.`);

const googleTestsPass = (program: string): boolean => passes(join(buildNatively(), program), ['--gtest_brief=1']);

await runSteps(
  {
    native: () => googleTestsPass('native_tests'),
    races: () => googleTestsPass('race_tests'),
    async fuzz() {
      const results = [];
      for (const name of NATIVE_FUZZERS) results.push(await fuzzerPasses(name, ['-seed=1', '-runs=20000']));
      return results.every(Boolean);
    },
    baseline: () => unitTestsPass('baseline', 1),
    relaxed: () => unitTestsPass('relaxed', 2),
    'baseline-threads': () => unitTestsPass('baseline', 2, KERNEL_TESTS),
    'relaxed-alone': () => unitTestsPass('relaxed', 1, KERNEL_TESTS),
    browser: () => testsInChromiumPass('browser'),
    site: () => testsInChromiumPass('site'),
    gpu: () => testsInChromiumPass('gpu'),
    package: () => jestPasses(['--runInBand', '--selectProjects', 'package']),
  },
  process.argv.slice(2),
);
