const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { cpSync } = require('node:fs');
const { join } = require('node:path');

const { browserName, describeInBrowser, whenIsolated } = require('../support/browser/browsers.cjs');
const { STRICT } = require('../support/browser/library-site.cjs');
const { fillFolder } = require('../support/files/folders.cjs');
const { useApp, userEnvironment } = require('../support/project/installed.cjs');
const { requireTypeScript } = require('../support/project/typescript.cjs');
const { appFiles, expectJobsDone } = require('./answers.cjs');

const { serveStatic } = requireTypeScript('scripts/lib/static-server.ts');

/** An app of apps/, with the package installed, the jobs and the shared scripts in src/, and their files in public/. */
function useExampleApp(name) {
  const app = useApp({ template: join(__dirname, 'apps', name) });
  beforeAll(async () => {
    cpSync(join(__dirname, 'apps', 'shared'), app.path('src'), { recursive: true });
    cpSync(join(__dirname, '..', 'support', 'browser', 'pages', 'job.js'), app.path('src', 'job.js'));
    fillFolder(app.path('public'), await appFiles());
  });
  return app;
}

/** Returns two ways to start a server that ends with the test. Each gives its origin. */
function useServers() {
  const closers = [];
  afterEach(() => Promise.all(closers.splice(0).map((close) => close())));
  return {
    /** Unless `headers` replaces it, with a policy under which threads start only from the worker's own file. */
    async serveFolders(mounts, headers = STRICT) {
      const server = await serveStatic({ mounts, isolated: true, headers });
      closers.push(server.close);
      return server.url;
    },

    /** Starts a program in the app's folder, which must print its address. */
    serveWith(app, program, args, variables) {
      const settings = { cwd: app.path(), env: { ...userEnvironment(), NO_COLOR: '1', ...variables }, detached: true };
      const child = spawn(program, args, settings);
      const closed = once(child, 'close');
      closers.push(() => {
        // The whole group, since servers start processes of their own.
        if (child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
        return closed;
      });
      let output = '';
      return new Promise((resolve, reject) => {
        for (const stream of [child.stdout, child.stderr]) {
          stream.on('data', (text) => {
            const [origin] = /http:\/\/127\.0\.0\.1:\d+(?=\D)/.exec((output += text)) ?? [];
            if (origin) resolve(origin);
          });
        }
        closed.then(() => reject(new Error(`${program} ended:\n${output}`)), reject);
      });
    },
  };
}

/** `describeInBrowser`, where Chromium has WebGPU. */
const describeApp = (title, define) => describeInBrowser(title, define, { wantsGpu: true });

/** The page's script sets `globalThis.results` to a promise of the jobs' results, in the page and in a worker. */
async function expectPageToWork(page) {
  const results = await page.evaluate(async () => {
    while (!globalThis.results) await new Promise((resolve) => setTimeout(resolve, 50));
    return globalThis.results;
  });
  const place = { info: whenIsolated({ threads: 2 }), hasGpu: browserName === 'chromium' };
  expectJobsDone(results.page, place);
  expectJobsDone(results.worker, place);
}

module.exports = { describeApp, expectPageToWork, useExampleApp, useServers };
