const { spawnSync } = require('node:child_process');
const { readFileSync } = require('node:fs');

const { requireTypeScript } = require('../support/project/typescript.cjs');

const data = requireTypeScript('tests/llm/prepare.ts');

/** What a program of llama.cpp's prints. */
function llama(name, args, input) {
  const { status, stdout, stderr } = spawnSync(data.llamaProgram(name), args, { input, encoding: 'utf8' });
  if (status !== 0) throw new Error(`llama-${name} failed: ${stderr}`);
  return { stdout, stderr };
}

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const prose = () => readFileSync(data.proseFile(), 'utf8');
const report = (line) => process.stderr.write(`${line}\n`);

module.exports = { ...data, llama, prose, readJson, report };
