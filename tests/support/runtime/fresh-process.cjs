const { execFileSync } = require('node:child_process');
const { join } = require('node:path');

const { INIT_OPTIONS } = require('./runtime-under-test.cjs');

/**
 * Runs `fn(flattensor, start, argument)` in a new Node process, and returns its result by way of JSON. It must need
 * nothing from around it but `require`. `start(options)` calls `init` for the binary and the thread count under test.
 */
function inFreshProcess(fn, argument) {
  const program = `
    const require = globalThis.require('node:module').createRequire(${JSON.stringify(expect.getState().testPath)});
    const flattensor = require('flattensor');
    const start = (options) => flattensor.init({ ...${JSON.stringify(INIT_OPTIONS)}, ...options });
    (${fn})(flattensor, start, ${JSON.stringify(argument)}).then((result) => console.log(JSON.stringify(result)));`;
  const settings = { cwd: join(__dirname, '../../..'), encoding: 'utf8', timeout: 120_000 };
  return JSON.parse(execFileSync(process.execPath, ['--expose-gc', '--eval', program], settings));
}

module.exports = { inFreshProcess };
