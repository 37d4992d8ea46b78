// The code that Emscripten generates. The build points this name at it.
declare module '#glue' {
  export default function createModule(settings: {
    wasmMemory: WebAssembly.Memory;
    instantiateWasm(
      imports: WebAssembly.Imports,
      receive: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
    ): void;
  }): Promise<import('../generated/module.js').MainModule>;
}
