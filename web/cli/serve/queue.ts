// The requests that wait for the model's thread, which takes one at a time.
import type { Worker } from 'node:worker_threads';

import type { Body } from '../../http/body.js';
import { Refusal } from '../../http/serving.js';
import type { Job, Outcome } from './compute.js';

export const busy = (message: string): Refusal => new Refusal(503, message, { 'retry-after': '1' });

interface Waiting {
  readonly request: Request;
  readonly body: Body;
  readonly finish: (outcome: Outcome) => void;
}

export class Queue {
  /** In the order of arrival. */
  readonly #waiting = new Set<Waiting>();
  #finishRunning: Waiting['finish'] | undefined;

  constructor(
    private readonly worker: Worker,
    private readonly inbox: Uint8Array,
    private readonly capacity: number,
  ) {
    worker.on('message', (outcome: Outcome) => {
      this.#finishRunning?.(outcome);
      this.#finishRunning = undefined;
      this.#advance();
    });
  }

  checkRoom(): void {
    if (this.#finishRunning && this.#waiting.size >= this.capacity)
      throw busy(`the server is busy, and its queue of ${String(this.capacity)} is full`);
  }

  /** A job whose client leaves gives up its place. One that has started runs to its end. */
  run(request: Request, body: Body): Promise<Outcome> {
    const { signal } = request;
    signal.throwIfAborted();
    this.checkRoom();
    return new Promise((finish, reject) => {
      const waiting = { request, body, finish };
      signal.addEventListener('abort', () => {
        this.#waiting.delete(waiting);
        reject(signal.reason as Error);
      });
      this.#waiting.add(waiting);
      this.#advance();
    });
  }

  #advance(): void {
    const [next] = this.#waiting;
    if (!next || this.#finishRunning) return;
    this.#waiting.delete(next);
    const { request, body, finish } = next;
    this.#finishRunning = finish;
    const job: Job = { url: request.url, headers: Object.fromEntries(request.headers), length: body.length };
    // The body has been inflated.
    delete job.headers['content-encoding'];
    body.moveTo(this.inbox.subarray(0, body.length));
    this.worker.postMessage(job);
  }
}
