/** What a worker is sent. */
export interface WorkerSetup {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
}

/**
 * The life of a worker: another instance of the module over the same memory. Its tasks only compute,
 * so of the glue's imports it needs only the one that catches a trap, as in bindings/workers.cpp.
 * A trap between tasks ends the worker, and no op waits for one that holds no task.
 */
export function runWorker({ module, memory }: WorkerSetup, announce: () => void): void {
  const unavailable = (): never => {
    throw new Error('a flattensor worker called out of the module');
  };
  const tryBody = (body: number): boolean => {
    try {
      exports.run_body(body);
      return true;
    } catch {
      return false;
    }
  };
  const imports: WebAssembly.Imports = {};
  for (const { module: group, name, kind } of WebAssembly.Module.imports(module)) {
    (imports[group] ??= {})[name] = kind === 'memory' ? memory : name === 'try_body' ? tryBody : unavailable;
  }
  const exports = new WebAssembly.Instance(module, imports).exports as {
    _emscripten_stack_restore(top: number): void;
    run_body(body: number): void;
    work(): void;
  };
  // It is lent a stack for each job. Until then it must not have the calling thread's.
  exports._emscripten_stack_restore(0);
  announce();
  exports.work();
}
