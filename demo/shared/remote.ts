// Calls from a page to the functions of its worker.
import { messageOf } from './format.js';

/** Takes plain data, may report on its way, and gives plain data. */
type Method = (input: never, report: (event: unknown) => void) => unknown;
export type Methods<Api> = Record<keyof Api, Method>;

type Input<F extends Method> = Parameters<F>[0];
type Listener<F extends Method> = Parameters<F>[1];

interface Request {
  id: number;
  name: string;
  input: unknown;
}

interface Reply {
  id: number;
  kind: 'event' | 'result' | 'error';
  value: unknown;
}

/** In a worker: answers the page's calls. */
export function serve(api: Record<string, Method>): void {
  async function answer({ id, name, input }: Request): Promise<void> {
    const send = (kind: Reply['kind']) => (value: unknown) => {
      postMessage({ id, kind, value } satisfies Reply);
    };
    try {
      send('result')(await api[name]?.(input as never, send('event')));
    } catch (error) {
      send('error')(messageOf(error));
    }
  }
  addEventListener('message', ({ data }: MessageEvent<Request>) => void answer(data));
}

const BREATH_MS = 60;
let lastBreath = 0;

/** In a worker's long loop: lets other calls in now and then. A timer on every turn would slow the loop. */
export async function breathe(): Promise<void> {
  if (performance.now() - lastBreath < BREATH_MS) return;
  await new Promise((resolve) => setTimeout(resolve));
  lastBreath = performance.now();
}

/** In a page: the `worker.js` beside its script. WASM memory never shrinks, so each model or file gets a new one. */
export class Remote<Api extends Methods<Api>> {
  readonly #worker = new Worker(new URL('worker.js', import.meta.url), { type: 'module' });
  readonly #calls = new Map<number, Record<Reply['kind'], ((value: never) => void) | undefined>>();
  #nextId = 0;
  #failure: string | undefined;

  /** `signal` ends the worker and frees all its memory. Calls that are then under way never settle. */
  constructor(signal: AbortSignal) {
    signal.addEventListener('abort', () => {
      this.#calls.clear();
      this.#worker.terminate();
    });
    this.#worker.onmessage = ({ data: { id, kind, value } }: MessageEvent<Reply>) => {
      this.#calls.get(id)?.[kind]?.(value as never);
      if (kind !== 'event') this.#calls.delete(id);
    };
    this.#worker.onerror = (event) => {
      this.#failure = event.message || 'a script of the page did not load';
      for (const call of this.#calls.values()) call.error?.(this.#failure as never);
    };
  }

  call<Name extends keyof Api & string>(
    name: Name,
    input?: Input<Api[Name]>,
    event?: Listener<Api[Name]>,
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    return new Promise((result, reject) => {
      const error = (message: string) => {
        reject(new Error(message));
      };
      if (this.#failure) throw new Error(this.#failure);
      const id = this.#nextId++;
      this.#calls.set(id, { event, result, error });
      this.#worker.postMessage({ id, name, input } satisfies Request);
    });
  }
}

/** Wraps a job so that requests made while it runs become one more run, with whatever the inputs are by then. */
export function coalesced(job: () => Promise<void>, fail: (error: unknown) => void): () => void {
  let requests = 0;
  async function drain(): Promise<void> {
    while (requests > 0) {
      const served = requests;
      await job().catch(fail);
      requests -= served;
    }
  }
  return () => {
    if (requests++ === 0) void drain();
  };
}
