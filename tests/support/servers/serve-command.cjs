const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const { bin } = require('../../../package.json');

const COMMAND = join(__dirname, '..', '..', '..', bin.flattensor);

/**
 * Returns a function that runs `flattensor serve` on a model's bytes, saved as model.onnx, with more arguments. It gives
 * the model's `url`, the `origin`, the `child`, its `exit`, and its `log()`. The servers end with the tests.
 */
function useServeCommand() {
  const cleanUps = [];
  afterAll(() => cleanUps.forEach((cleanUp) => cleanUp()));
  return async (model, ...args) => {
    const cwd = mkdtempSync(join(tmpdir(), 'flattensor-serve-'));
    writeFileSync(join(cwd, 'model.onnx'), model);
    const child = spawn(process.execPath, [COMMAND, 'serve', 'model.onnx', '--port', '0', ...args], { cwd });
    cleanUps.push(() => (child.kill('SIGKILL'), rmSync(cwd, { recursive: true })));
    let log = '';
    child.stderr.on('data', (text) => (log += text));
    const exit = once(child, 'close');
    const [line] = await Promise.race([once(child.stdout, 'data'), exit.then(() => Promise.reject(new Error(log)))]);
    const [url] = /http\S+/.exec(line);
    return { url, origin: new URL(url).origin, path: join(cwd, 'model.onnx'), child, exit, log: () => log };
  };
}

module.exports = { useServeCommand };
