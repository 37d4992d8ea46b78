// Waits that an abort or a silence ends.
import { describe, fail } from './errors.js';

/** Silence is counted in ticks, so that a spell in which the thread was too busy to listen counts as only one. */
const TICKS = 8;
/** A timer that is set for longer fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface Patience {
  readonly signal?: AbortSignal;
  /** In milliseconds. Without one, a silence never ends the wait. */
  readonly timeout?: number;
}

export class Silence extends Error {}

export function checkTimeout(op: string, timeout: unknown): void {
  if (timeout !== undefined && !(typeof timeout === 'number' && timeout > 0))
    fail('ARGUMENT', op, `timeout must be milliseconds above 0, or Infinity; got ${describe(timeout)}`);
}

/** The promise's outcome, unless the signal's reason or a Silence comes first. */
export function waitFor<T>(promise: Promise<T>, { signal, timeout = Infinity }: Patience): Promise<T> {
  let timer: ReturnType<typeof setInterval> | undefined;
  let onAbort: () => void;
  return new Promise<T>((resolve, reject) => {
    promise.then(resolve, reject);
    onAbort = () => {
      reject(signal?.reason as Error);
    };
    if (signal?.aborted) onAbort();
    signal?.addEventListener('abort', onAbort);
    let ticks = 0;
    const tick = (): void => {
      if (++ticks === TICKS) reject(new Silence(`nothing came within the timeout of ${String(timeout)} ms`));
    };
    if (timeout / TICKS < MAX_TIMER_MS) timer = setInterval(tick, Math.ceil(timeout / TICKS));
  }).finally(() => {
    clearInterval(timer);
    signal?.removeEventListener('abort', onAbort);
  });
}

/** Waits for the response that `send` asks for. Its signal closes the connection if the wait is given up. */
export async function waitForResponse<T>(send: (signal: AbortSignal) => Promise<T>, patience: Patience): Promise<T> {
  patience.signal?.throwIfAborted();
  const controller = new AbortController();
  try {
    return await waitFor(Promise.resolve(send(controller.signal)), patience);
  } catch (error) {
    controller.abort(error);
    throw error;
  }
}

/** @internal Whether a value may be given as a `signal`. */
export const isSignal = (value: unknown): boolean => value === null || 'throwIfAborted' in Object(value);

/** Throws the reason of a signal that is aborted already. */
export function checkSignal(op: string, signal: unknown): void {
  if (signal !== undefined && !isSignal(signal))
    fail('ARGUMENT', op, `signal must be an AbortSignal, got ${describe(signal)}`);
  (signal as AbortSignal | null | undefined)?.throwIfAborted();
}
