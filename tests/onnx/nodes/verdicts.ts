// Judges cases in another process, so that one which crashes or hangs is wrong and spoils no other.
import { type ChildProcess, fork } from 'node:child_process';

import { stop } from '../../../scripts/lib/shell.js';
import { nodeWithRelaxedSimd } from '../../../scripts/lib/toolchain.js';
import { PEER, type RuntimeName } from '../runtimes/runtime.js';
import type { Verdict } from './judge.js';

export type Verdicts = Map<string, Verdict>;

const HANG_MS = 60_000;
const TRAP = /INTERNAL|RuntimeError|Aborted/;

function startWorker(runtime: RuntimeName): ChildProcess {
  return fork(new URL('worker.ts', import.meta.url), [runtime], {
    execPath: nodeWithRelaxedSimd(),
    execArgv: ['--no-deprecation', '--import', 'tsx'],
    stdio: ['ignore', 2, runtime === PEER ? 'ignore' : 2, 'ipc'],
  });
}

/** Gives nothing if the worker ended. */
function ask(worker: ChildProcess, name: string): Promise<Verdict | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => worker.kill('SIGKILL'), HANG_MS);
    const finish = (verdict?: Verdict) => {
      clearTimeout(timer);
      worker.removeAllListeners();
      resolve(verdict);
    };
    worker.on('message', finish).on('exit', () => {
      finish();
    });
    worker.send(name);
  });
}

export async function verdictsOf(runtime: RuntimeName, names: string[]): Promise<Verdicts> {
  const verdicts: Verdicts = new Map();
  let worker = startWorker(runtime);
  // Or a runtime that cannot start would be started again for every case.
  if (!(await ask(worker, 'abs'))) stop(`The runtime '${runtime}' did not start.`);
  for (const name of names) {
    const verdict = await ask(worker, name);
    verdicts.set(name, verdict ?? { outcome: 'wrong', reason: 'it crashed or hung' });
    if (verdict && !TRAP.test(verdict.reason ?? '')) continue;
    worker.kill();
    worker = startWorker(runtime);
  }
  worker.kill();
  return verdicts;
}
