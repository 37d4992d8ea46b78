import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';

import { projectRoot, stop } from './shell.js';

/** One check of many. It tells whether it passed. */
export type Step = () => boolean | Promise<boolean>;

/** Runs a program on this terminal, with these variables added, and tells whether it succeeded. */
export function passes(program: string, args: string[], variables: Record<string, string> = {}): boolean {
  const env = { ...process.env, ...variables };
  const { status, error } = spawnSync(program, args, { cwd: projectRoot, stdio: ['ignore', 1, 2], env });
  if (error) console.error(error.message);
  return status === 0;
}

export function jestPasses(args: string[], variables: Record<string, string> = {}, node = process.execPath): boolean {
  return passes(node, [createRequire(import.meta.url).resolve('jest/bin/jest'), ...args], variables);
}

/** Runs the steps that are named, or else all. A failure does not stop the rest, so that one run shows everything. */
export async function runSteps(steps: Record<string, Step>, names: string[] = []): Promise<void> {
  const unknown = names.find((name) => !Object.hasOwn(steps, name));
  if (unknown !== undefined) stop(`There is no step '${unknown}'. The steps are ${Object.keys(steps).join(', ')}.`);
  const lines = [];
  let failures = 0;
  for (const [name, step] of Object.entries(steps)) {
    if (names.length > 0 && !names.includes(name)) continue;
    console.log(`\n== ${name}`);
    const start = performance.now();
    const hasPassed = await step();
    if (!hasPassed) ++failures;
    lines.push(`${hasPassed ? 'ok    ' : 'FAILED'} ${name} (${((performance.now() - start) / 1000).toFixed(0)} s)`);
  }
  console.log(`\n${lines.join('\n')}\nsteps: ${String(lines.length - failures)} passed, ${String(failures)} failed`);
  if (failures > 0) process.exitCode = 1;
}

/** Says that something did not run, and tells whether that is acceptable: under CI it is not. */
export function skipLoudly(what: string): boolean {
  const rule = '!'.repeat(80);
  console.error(`${rule}\n${process.env.CI ? 'FAILED' : 'SKIPPED'}: ${what}\n${rule}`);
  return !process.env.CI;
}
