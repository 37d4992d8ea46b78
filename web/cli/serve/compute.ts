// The thread of `flattensor serve` that holds the model. It parses requests too, since long JSON would hold up probes.
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';

import { bytesOfReply, streamOf } from '../../http/body.js';
import { loadOnnx } from '../../onnx/load.js';
import { checkModel } from '../../remote/served.js';
import { init } from '../../runtime/init.js';
import type { ServeCommand } from '../arguments.js';
import { withAdviceForShell } from '../display.js';
import { routesFor, type Signature } from './routes.js';

export interface Setup extends Pick<ServeCommand, 'source' | 'modelName' | 'threads'> {
  /** Holds the body of the running job. A new buffer for each would cost both threads a collection of garbage. */
  readonly inbox: Uint8Array;
}

export interface Job {
  readonly url: string;
  readonly headers: Record<string, string>;
  readonly length: number;
}

export interface Outcome {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body: Uint8Array<ArrayBuffer>;
}

/** Sends the model's signature, and then an outcome for each job. A failure ends the thread. */
export async function compute(): Promise<void> {
  const port = parentPort as MessagePort;
  const { source, modelName, threads, inbox } = workerData as Setup;
  await init({ threads });
  const model = await loadOnnx(source).catch(withAdviceForShell);
  // The routes check this too, but under a name that the command's user has never seen.
  checkModel('serve', modelName, model);
  const routes = routesFor(modelName, model);
  const answer = async ({ url, headers, length }: Job): Promise<void> => {
    const posting = { method: 'POST', headers, body: streamOf(inbox.subarray(0, length)), duplex: 'half' };
    const response = await routes(new Request(url, posting));
    const bytes = (await bytesOfReply(response)) as Outcome['body'];
    const outcome: Outcome = { status: response.status, headers: Object.fromEntries(response.headers), body: bytes };
    port.postMessage(outcome, [bytes.buffer]);
  };
  port.on('message', (job: Job) => void answer(job));
  port.postMessage({ inputs: model.inputs, outputs: model.outputs } satisfies Signature);
}
