// The scope in which C++ puts element-wise ops off, to run them together.
import { callAs } from './call.js';

let depth = 0;

/** @internal */
export const isFusing = (): boolean => depth > 0;

/** @internal Runs `body`, and then computes each of its results that has not been disposed. */
export function fusing<T>(label: string, body: () => T): T {
  callAs(label, 'beginFusion');
  ++depth;
  try {
    return body();
  } finally {
    --depth;
    callAs(label, 'endFusion');
  }
}
