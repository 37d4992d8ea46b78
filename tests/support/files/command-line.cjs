const { execFile } = require('node:child_process');
const { join } = require('node:path');

const { bin } = require('../../../package.json');

/** Text that would steer a terminal, and what must never reach one. */
const HOSTILE = '\x1b]0;title\x07\x9b\u202e\n';
const UNSAFE = /(?!\n)[\p{Cc}\p{Bidi_Control}]/u;

/** Runs the command in a folder. `prepare` is given the process, and `nodeOptions` go before the script. */
function run(cwd, args, { prepare, nodeOptions = [] } = {}) {
  return new Promise((resolve) => {
    const command = [...nodeOptions, join(__dirname, '..', '..', '..', bin.flattensor), ...args];
    const child = execFile(process.execPath, command, { cwd }, (_, out, error) =>
      resolve({ code: child.exitCode, out, error }),
    );
    prepare?.(child);
  });
}

module.exports = { HOSTILE, run, UNSAFE };
