import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));

/** Holds toolchains and virtual environments, so that every clone shares them. */
export const cacheRoot =
  process.env.FLATTENSOR_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'flattensor');

export function stop(message: string): never {
  console.error(message);
  process.exit(1);
}

/** Runs a program, and ends this one if it fails. Its output goes to stderr, which leaves stdout for results. */
export function run(program: string, args: string[], options: SpawnSyncOptions = {}): void {
  const { status, error } = spawnSync(program, args, { cwd: projectRoot, stdio: ['ignore', 2, 2], ...options });
  if (status !== 0)
    stop(`${[program, ...args].join(' ')} failed: ${error?.message ?? `exit status ${String(status)}`}`);
}

/** What a program prints, or undefined if it is missing or fails. */
export function outputOf(program: string, args: string[]): string | undefined {
  const { status, stdout } = spawnSync(program, args, { cwd: projectRoot, encoding: 'utf8' });
  return status === 0 ? stdout : undefined;
}

/** The path of the first of these programs that is on PATH. */
export function findProgram(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}
