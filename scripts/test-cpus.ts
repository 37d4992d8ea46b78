// npm run test:cpus [-- STEP…]. Runs the kernels' tests on CPUs whose relaxed SIMD differs from this one's.
import { mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

import { armEmulator, pinnedNode, unpackedFromNpm } from './lib/cpus.js';
import { pythonEnvironment } from './lib/python.js';
import { findProgram, projectRoot } from './lib/shell.js';
import { jestPasses, runSteps, skipLoudly, type Step } from './lib/steps.js';

interface Cpu {
  /** What each test file must find, as tests/support/runtime/cpu-features.cjs tells it. */
  features: { arch: 'x64' | 'arm64'; fusesMultiplyAdd: boolean; hasSignedDotProduct: boolean };
  /** The binary that `init` must choose. */
  simd: 'baseline' | 'relaxed';
  /** Patterns for files under tests/. */
  tests: string[];
}

/** The choice of a binary, and the kernels that use the dot product of bytes. */
const DOT_PRODUCTS = ['unit/runtime/init', 'unit/nn/(quantized|convolution)', 'unit/onnx/integer-kernels'];
const KERNELS = [
  ...DOT_PRODUCTS,
  'cpus/',
  'unit/ops/(numpy|ulp|numbers|matmul|products|reductions|sorting|random.test)',
  'unit/nn/',
];

const CPUS: Record<string, Cpu> = {
  'no-avx': {
    features: { arch: 'x64', fusesMultiplyAdd: false, hasSignedDotProduct: false },
    simd: 'baseline',
    tests: KERNELS,
  },
  'neoverse-n1': {
    features: { arch: 'arm64', fusesMultiplyAdd: true, hasSignedDotProduct: true },
    simd: 'relaxed',
    tests: KERNELS,
  },
  // Emulation is slow, and every other kernel has the same instructions here as on the CPU above.
  'cortex-a53': {
    features: { arch: 'arm64', fusesMultiplyAdd: true, hasSignedDotProduct: false },
    simd: 'relaxed',
    tests: DOT_PRODUCTS,
  },
};

const require = createRequire(import.meta.url);

/** Jest resolves modules with an add-on, which must be Arm's. esbuild is a program, so this CPU's will do. */
function armToolVariables(): Record<string, string> {
  const { version } = require('unrs-resolver/package.json') as { version: string };
  return {
    NAPI_RS_NATIVE_LIBRARY_PATH: unpackedFromNpm('@unrs/resolver-binding-linux-arm64-gnu', version),
    ESBUILD_BINARY_PATH: require.resolve('@esbuild/linux-x64/bin/esbuild'),
  };
}

/**
 * Writes a script that runs a Node command, and gives its path. That Node takes the script for its own program, so
 * Jest's workers and the processes that tests start get the same emulator and flags.
 */
function writeLauncher(name: string, command: string[]): string {
  const folder = join(projectRoot, 'build', 'cpus', name);
  const [launcher, preload] = [join(folder, 'node'), join(folder, 'preload.cjs')];
  const words = [...command, '--require', preload].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(preload, `process.execPath = ${JSON.stringify(launcher)};\n`);
  writeFileSync(launcher, `#!/bin/sh\nexec ${words.join(' ')} "$@"\n`, { mode: 0o755 });
  return launcher;
}

function stepFor(name: string, { features, simd, tests }: Cpu): Step {
  return () => {
    const isArm = features.arch === 'arm64';
    if (process.platform !== 'linux' || process.arch !== 'x64') return skipLoudly(`${name}. It needs Linux on x86-64.`);
    if (isArm && !findProgram('apt-get')) return skipLoudly(`${name}. It fetches QEMU with Debian's apt-get.`);
    const node = isArm ? [...armEmulator(name), pinnedNode('arm64')] : [pinnedNode('x64'), '--no-enable-avx'];
    // A short test would otherwise end before the optimising compiler had seen its kernel.
    const launcher = writeLauncher(name, [...node, '--no-liftoff']);
    // Before the tests start, so that no two of them install it at once.
    pythonEnvironment('numpy');
    const variables = {
      FLATTENSOR_TEST_CPU: JSON.stringify(features),
      FLATTENSOR_TEST_SIMD: simd,
      FLATTENSOR_REFERENCE_NODE: pinnedNode('x64'),
      ...(isArm && armToolVariables()),
    };
    const patterns = tests.map((test) => `tests/${test}`);
    return jestPasses([...patterns, '--maxWorkers=100%', '--selectProjects', 'unit', 'cpus'], variables, launcher);
  };
}

await runSteps(
  Object.fromEntries(Object.entries(CPUS).map(([name, cpu]) => [name, stepFor(name, cpu)])),
  process.argv.slice(2),
);
