// PyTorch is installed on first use, so that the tests of formats can run without it.
const { join } = require('node:path');

const { requireTypeScript } = require('../support/project/typescript.cjs');

const SET_UP_TIMEOUT = 900_000;

const torchPython = () => join(requireTypeScript('scripts/lib/python.ts').pythonEnvironment('torch'), 'python');

module.exports = { SET_UP_TIMEOUT, torchPython };
