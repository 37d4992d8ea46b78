// npm run fuzz -- SECONDS [FUZZER…]. Each libFuzzer program, and each fast-check property, runs for that long.
import { fuzzerPasses, NATIVE_FUZZERS } from './lib/fuzz.js';
import { stop } from './lib/shell.js';
import { jestPasses, runSteps, type Step } from './lib/steps.js';

const [seconds = '', ...names] = process.argv.slice(2);
if (!/^[1-9]\d*$/.test(seconds)) stop('Usage: npm run fuzz -- SECONDS [FUZZER…]');

const steps: Record<string, Step> = {};
for (const name of NATIVE_FUZZERS) steps[name] = () => fuzzerPasses(name, [`-max_total_time=${seconds}`]);
steps.typescript = () =>
  jestPasses(['/fuzz\\.test', '--verbose', '--maxWorkers=100%', '--selectProjects', 'unit'], {
    FLATTENSOR_FUZZ_SECONDS: seconds,
  });
await runSteps(steps, names);
