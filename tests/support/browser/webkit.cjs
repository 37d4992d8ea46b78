// Drives WebKitGTK through WebDriver, on a virtual display, since it has no headless mode.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { setTimeout: sleep } = require('node:timers/promises');

const { serveFile } = require('../servers/file-server.cjs');

async function send(method, url, body) {
  const response = await fetch(url, { method, body: body && JSON.stringify(body) });
  const { value } = await response.json();
  if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
  return value;
}

// WebDriver would turn undefined into null. Both sides run these.
const pack = (values) => JSON.stringify(values, (_, value) => (value === undefined ? '(undefined)' : value));
const unpack = (text) => JSON.parse(text, (_, value) => (value === '(undefined)' ? undefined : value));

/** The browser has one window, so a new page replaces the last. */
async function launchWebKit(program) {
  // The driver cannot pick a free port itself.
  const placeholder = await serveFile({});
  const { origin } = placeholder;
  await placeholder.close();
  const args = ['--auto-servernum', program, `--port=${new URL(origin).port}`];
  const driver = spawn('xvfb-run', args, { stdio: 'ignore', detached: true });
  await once(driver, 'spawn');
  const ended = once(driver, 'exit');
  const close = () => {
    if (driver.exitCode === null) process.kill(-driver.pid);
    return ended;
  };

  let session;
  try {
    while (driver.exitCode === null && !(await fetch(`${origin}/status`).catch(() => false))) await sleep(200);
    session = `${origin}/session/${(await send('POST', `${origin}/session`, { capabilities: {} })).sessionId}`;
  } catch (error) {
    await close();
    throw error;
  }
  const page = {
    async goto(url) {
      await send('POST', `${session}/url`, { url });
      // The driver answers before module scripts have run.
      while ((await page.evaluate(() => document.readyState)) !== 'complete') await sleep(50);
    },
    async evaluate(fn, ...args) {
      const script = `return (async () => (${pack})([await (${fn})(...(${unpack})(arguments[0]))]))()`;
      return unpack(await send('POST', `${session}/execute/sync`, { script, args: [pack(args)] }))[0];
    },
    close: () => page.goto('about:blank'),
  };
  return { newPage: () => page, close: () => send('DELETE', session).finally(close) };
}

module.exports = { launchWebKit };
