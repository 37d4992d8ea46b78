// The other programs, which scripts/test-interop.ts sets up.
const { execFile } = require('node:child_process');
const { join } = require('node:path');
const { promisify } = require('node:util');

const { requireTypeScript } = require('../../support/project/typescript.cjs');

function pathIn(variable) {
  if (!process.env[variable]) throw new Error('Run these tests with `npm run test:interop`.');
  return process.env[variable];
}

/** The program and arguments that run one of the Python scripts. */
const pythonCommand = (script, ...args) => [
  pathIn('FLATTENSOR_FORMATS_PYTHON'),
  ['-B', join(__dirname, '..', 'python', script), ...args],
];

async function jsonFrom(program, args) {
  return JSON.parse((await promisify(execFile)(program, args, { maxBuffer: 2 ** 28 })).stdout);
}

const python = (...args) => jsonFrom(...pythonCommand(...args));
/** The same as `pythonCommand` in another environment, which is installed on first use. */
function pythonCommandIn(environment, ...args) {
  const folder = requireTypeScript('scripts/lib/python.ts').pythonEnvironment(environment);
  return [join(folder, 'python'), pythonCommand(...args)[1]];
}
const pythonIn = (...args) => jsonFrom(...pythonCommandIn(...args));
const onnxPython = (...args) => pythonIn('onnx', ...args);
const spago = (...args) => jsonFrom(pathIn('FLATTENSOR_SPAGO_PROGRAM'), args);

module.exports = { onnxPython, python, pythonCommand, pythonCommandIn, pythonIn, spago };
