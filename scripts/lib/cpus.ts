// The programs that stand in for other CPUs on x86-64 Linux, fetched into the cache folder on first use.
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';

import { cachedFolder } from './cache.js';
import { run } from './shell.js';

const NODE_VERSION = '24.24.0';

const QEMU = 'usr/bin/qemu-aarch64-static';
const EMULATOR_PACKAGES = [
  'qemu-user-static',
  ...['libc6', 'libstdc++6', 'libgcc-s1', 'libatomic1'].map((name) => `${name}-arm64-cross`),
];

const filesIn = (folder: string, ending: string): string[] =>
  readdirSync(folder)
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

/** The files of a package on npm. `npm install` would refuse one that is made for another CPU. */
export function unpackedFromNpm(name: string, version: string): string {
  return cachedFolder(`${basename(name)}-${version}`, (folder, downloads) => {
    run('npm', ['pack', '--loglevel=error', `${name}@${version}`], { cwd: downloads });
    for (const tarball of filesIn(downloads, '.tgz'))
      run('tar', ['-xzf', tarball, '-C', folder, '--strip-components=1']);
  });
}

/** The path of a Node 24 for Linux. */
export function pinnedNode(arch: 'x64' | 'arm64'): string {
  return join(unpackedFromNpm(`node-linux-${arch}`, NODE_VERSION), 'bin', 'node');
}

/** The command that runs an Arm program on a model of CPU that QEMU knows. */
export function armEmulator(model: string): string[] {
  const root = cachedFolder('arm-emulator', (folder, downloads) => {
    // The system's package lists may be missing or stale, and only root can update them.
    const lists = join(downloads, 'lists');
    mkdirSync(lists);
    const options = ['-qq', '-o', `Dir::State::Lists=${lists}`, '-o', `Dir::Cache=${downloads}`];
    run('apt-get', [...options, 'update']);
    run('apt-get', [...options, 'download', ...EMULATOR_PACKAGES], { cwd: downloads });
    for (const file of filesIn(downloads, '.deb')) run('dpkg-deb', ['--extract', file, folder]);
    // The emulators of other CPUs take 350 MB.
    for (const file of filesIn(join(folder, 'usr/bin'), '-static')) if (file !== join(folder, QEMU)) rmSync(file);
  });
  return [join(root, QEMU), '-L', join(root, 'usr/aarch64-linux-gnu'), '-cpu', model];
}
