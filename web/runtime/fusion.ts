// The scope in which C++ puts element-wise ops off, to run them together.
import { callAs } from './call.js';

let depth = 0;

/** @internal */
export const isFusing = (): boolean => depth > 0;

/**
 * @internal Runs `body`, and then computes each of its results that has not been disposed. A user's code may write through
 * typed arrays, which costs some checks.
 */
export function fusing<T>(label: string, isUsers: boolean, body: () => T): T {
  callAs(label, 'beginFusion', isUsers);
  ++depth;
  try {
    return body();
  } finally {
    --depth;
    callAs(label, 'endFusion');
  }
}
