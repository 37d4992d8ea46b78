// `flattensor serve`, from loading to shutting down.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

import { messageOf } from '../../errors.js';
import { checkByteLimit } from '../../http/body.js';
import { waitFor } from '../../waiting.js';
import type { ServeCommand } from '../arguments.js';
import type { Setup } from './compute.js';
import { Front } from './front.js';
import { Queue } from './queue.js';
import type { Signature } from './routes.js';

/** It listens only once the model is loaded, so that an open port means ready. */
export async function serve(command: ServeCommand, signal: AbortSignal): Promise<void> {
  const { source, modelName, threads, host, port, maxBytes, maxQueue } = command;
  // Its pages take no memory until a request reaches them.
  const inbox = new Uint8Array(new SharedArrayBuffer(checkByteLimit('serve', maxBytes)));
  const workerData: Setup = { source, modelName, threads, inbox };
  const worker = new Worker(`require(${JSON.stringify(__filename)}).cli.compute()`, { eval: true, workerData });
  // With its model gone the process must end, so that whatever runs it can start another.
  const failure = new Promise<never>((_, reject) => worker.on('error', reject));
  const unlessFailed = <T>(promise: Promise<T>): Promise<T> => Promise.race([promise, failure]);
  let front: Front | undefined;
  try {
    const [signature] = (await waitFor(unlessFailed(once(worker, 'message')), { signal })) as [Signature];
    front = new Front(command, signature, new Queue(worker, inbox, maxQueue));
    const origin = await front.listen().catch((cause: unknown) => {
      throw new Error(`serve: cannot listen on ${host}, port ${String(port)} (${messageOf(cause)})`, { cause });
    });
    process.stdout.write(`Serving ${origin}/v2/models/${encodeURIComponent(modelName)} and GraphPipe at ${origin}/\n`);
    if (!signal.aborted) await unlessFailed(once(signal, 'abort'));
    await unlessFailed(front.drain());
    process.exitCode = 0;
  } finally {
    front?.close();
    await worker.terminate();
  }
}
