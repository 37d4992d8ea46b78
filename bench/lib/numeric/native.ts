// Native NumPy on one thread, as one more contender for the sampler.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

import { pythonEnvironment } from '../../../scripts/lib/python.js';
import type { Timer } from '../sampler.js';

/** Python, as `timeit` takes it. It can use `np`, and `rng`, which is a seeded generator. */
export interface NativeJob {
  setup: string;
  statement: string;
}

export interface NativeNumpy {
  version: string;
  /** The timer holds until the next call. */
  prepare(job: NativeJob): Promise<Timer>;
  close(): void;
}

export async function startNativeNumpy(): Promise<NativeNumpy> {
  const env = { ...process.env, OPENBLAS_NUM_THREADS: '1', OMP_NUM_THREADS: '1', VECLIB_MAXIMUM_THREADS: '1' };
  const script = fileURLToPath(new URL('native.py', import.meta.url));
  const child = spawn(join(pythonEnvironment('numpy'), 'python'), [script], { env, stdio: ['pipe', 'pipe', 2] });
  if (!child.stdin || !child.stdout) throw new Error('Python did not start.');
  const { stdin } = child;
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ask = async (request?: unknown[]) => {
    if (request) stdin.write(`${JSON.stringify(request)}\n`);
    const line = await lines.next();
    if (line.done) throw new Error('Python ended.');
    return line.value;
  };
  return {
    version: await ask(),
    async prepare({ setup, statement }) {
      await ask([setup, statement]);
      return async (count) => Number(await ask([count]));
    },
    close: () => stdin.end(),
  };
}
