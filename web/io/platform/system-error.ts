import { fail, messageOf } from '../../errors.js';

/** Turns a failure of the file system into an IO error. Node's message ends in the raw path, which is left out. */
export const refuseSystemError =
  (action: string) =>
  (cause: unknown): never =>
    fail('IO', 'file', `cannot ${action} it: ${messageOf(cause).replace(/(, \w+ '|\. Received ).*/s, '')}`, { cause });

export const cannotWrite = refuseSystemError('write');
