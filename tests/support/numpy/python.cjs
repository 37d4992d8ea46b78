const { execFileSync } = require('node:child_process');
const { join } = require('node:path');

/** The Python of the environment for `scripts/requirements/<name>.txt`, which is installed on first use. */
function pythonIn(name) {
  // In a process of its own, since Jest's module loader cannot run the TypeScript helper.
  const script = `import { pythonEnvironment } from './scripts/lib/python.ts'; console.log(pythonEnvironment('${name}'));`;
  const output = execFileSync(process.execPath, ['--import', 'tsx', '--input-type=module', '--eval', script], {
    cwd: join(__dirname, '../../..'),
    encoding: 'utf8',
  });
  return join(output.trim().split('\n').at(-1), 'python');
}

module.exports = { pythonIn };
