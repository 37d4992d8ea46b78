// Runs `npm ci` in each folder given (by default the project's) whose packages are missing or older
// than its lock file. Plain JavaScript, since it runs before tsx is installed.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';

/** @type {(path: string) => number} */
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

for (const folder of process.argv.length > 2 ? process.argv.slice(2) : ['.']) {
  const installedAt = changedAt(join(folder, 'node_modules', '.package-lock.json'));
  if (installedAt >= changedAt(join(folder, 'package-lock.json'))) continue;
  // `npm pack --dry-run` and `npm install --global` pass their flags down through the environment.
  const flags = '--ignore-scripts --include=dev --no-dry-run --no-global --no-audit --no-fund';
  const { status } = spawnSync(`npm ci ${flags}`, { cwd: folder, shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}
