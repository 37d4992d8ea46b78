// Installs the package as its users do: from a tarball, into a folder outside the project.
const { execFile } = require('node:child_process');
const { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const { root } = require('./typescript.cjs');

/** Without what npm and Jest set for the tests themselves, which would change how an app's tools behave. */
const userEnvironment = () =>
  Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(NODE_ENV|NODE_PATH|JEST_.*|npm_(package_|lifecycle_|config_(local_prefix|loglevel)).*)$/.test(name),
    ),
  );

/** What a program prints. If it fails or outlasts `timeout`, the error holds all its output. */
function run(program, args, options) {
  const settings = { env: userEnvironment(), timeout: 300_000, maxBuffer: 2 ** 26, ...options };
  return new Promise((resolve, reject) => {
    execFile(program, args, settings, (error, stdout, stderr) => {
      if (error) reject(new Error(`${error.message}\n${error.killed ? 'It did not end in time.' : ''}\n${stdout}`));
      else resolve({ stdout, stderr });
    });
  });
}

/** Packs dist/ as it is, and gives npm's account of the tarball, with its `path`. */
async function pack(folder) {
  const { stdout } = await run('npm', ['pack', '--ignore-scripts', '--json', '--pack-destination', folder], {
    cwd: root,
  });
  const [tarball] = Object.values(JSON.parse(stdout));
  return { ...tarball, path: join(folder, tarball.filename) };
}

/**
 * Before the tests, makes an app from a copy of `template`, or else empty, and installs the package there: from a
 * fresh tarball, unless `from` says otherwise. Afterwards it is removed.
 */
function useApp({ template, from, timeout = 300_000 } = {}) {
  let parent;
  const app = {
    path: (...parts) => join(parent, 'app', ...parts),
    run: (program, args, options) => run(program, args, { cwd: app.path(), ...options }),
    /** Runs a program of the app's own packages. */
    runBin: (name, args, options) => app.run(app.path('node_modules', '.bin', name), args, options),
    /** Runs a script with nothing on PATH and no home folder, so that no toolchain is in reach. */
    async runScript(name, code) {
      writeFileSync(app.path(name), code);
      return app.run(process.execPath, [name], { env: { PATH: '', HOME: app.path() }, timeout: 30_000 });
    },
  };

  beforeAll(async () => {
    parent = realpathSync(mkdtempSync(join(tmpdir(), 'flattensor-app-')));
    mkdirSync(app.path());
    writeFileSync(app.path('package.json'), '{ "private": true }\n');
    if (template) cpSync(template, app.path(), { recursive: true });
    if (!from) app.tarball = await pack(parent);
    const flags = ['--no-audit', '--no-fund', '--no-package-lock', '--prefer-offline'];
    await app.run('npm', ['install', ...flags, from ?? app.tarball.path], { timeout });
  }, timeout);

  afterAll(() => rmSync(parent, { recursive: true, force: true }));
  return app;
}

module.exports = { run, useApp, userEnvironment };
