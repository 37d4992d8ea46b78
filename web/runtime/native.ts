// The one instance of the module, whose exports are in bindings/module.cpp.
import { fail } from '../errors.js';
import type { MainModule } from '../generated/module.js';

/** @internal */
export interface Runtime {
  module: MainModule;
  memory: WebAssembly.Memory;
}

let current: Runtime | undefined;

/** @internal */
export function setRuntime(started: Runtime): void {
  current = started;
}

/** @internal */
export function runtime(op: string): Runtime {
  return current ?? fail('NOT_INITIALIZED', op, 'flattensor has not started; call `await init()` first');
}
