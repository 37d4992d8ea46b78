// Refusals from inside a model. Whoever runs or loads it puts the node's name in front.
import { messageOf, reworded, TensorError, type TensorErrorCode } from '../errors.js';

export function reject(code: TensorErrorCode, message: string): never {
  throw new TensorError(code, message);
}

/** For a sound model that needs what we lack. `what` joins a list, as in "the model needs …". */
export const unsupported = (what: string): never => reject('UNSUPPORTED', what);

/** For a model that breaks the standard. */
export const malformed = (message: string): never => reject('FORMAT', message);

export function checkShape(isRight: boolean, message: () => string): asserts isRight {
  if (!isRight) reject('SHAPE', message());
}

/** The same error, with where it happened. */
export const located = (place: string, error: unknown): TensorError =>
  error instanceof TensorError
    ? reworded(error, `${place}: ${error.message}`)
    : new TensorError('INTERNAL', `${place}: ${messageOf(error)}`, { cause: error });
