/** What a worker is sent. */
export interface WorkerSetup {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  stackTop: number;
}

/**
 * The life of a worker: another instance of the module over the same memory. Its tasks only compute,
 * so it needs none of the glue's imports.
 */
export function runWorker({ module, memory, stackTop }: WorkerSetup, announce: () => void): void {
  const unavailable = (): never => {
    throw new Error('a flattensor worker called out of the module');
  };
  const imports: WebAssembly.Imports = {};
  for (const { module: group, name, kind } of WebAssembly.Module.imports(module)) {
    (imports[group] ??= {})[name] = kind === 'memory' ? memory : unavailable;
  }
  const exports = new WebAssembly.Instance(module, imports).exports as {
    _emscripten_stack_restore(top: number): void;
    work(): void;
  };
  exports._emscripten_stack_restore(stackTop);
  announce();
  exports.work();
}
