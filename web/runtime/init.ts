import createModule from '#glue';
import { compileWasm } from '#platform';

import { describe, fail, messageOf, TensorError } from '../errors.js';
import { INITIAL_MEMORY_BYTES } from '../generated/constants.js';
import { checkChoice, checkOptions } from '../options.js';
import { bytesOf } from '../typed-arrays.js';
import { liveTensorCount } from './handle.js';
import { runtime, setRuntime, type NativeModule } from './native.js';
import { startWorkers } from './threads.js';

/** Options of {@link init}. */
export interface InitOptions {
  /** Threads to compute on, the caller's included; `'auto'` is one for each core, up to 8. The default is 1. */
  threads?: number | 'auto';
  /** `'baseline'` gives the same bits on every CPU. The default is `'relaxed'` where the engine has it. */
  simd?: 'relaxed' | 'baseline';
  /** The most bytes that WASM memory may grow to. The default is 4 GiB, or what the device allows. */
  maxMemory?: number;
  /** The binary to run, as a URL, bytes or a compiled `WebAssembly.Module`. The default is the package's own. */
  wasm?: string | { href: string } | ArrayBuffer | ArrayBufferView | object;
}

/** What {@link init} got. */
export interface RuntimeInfo {
  readonly simd: 'relaxed' | 'baseline';
  readonly threads: number;
  /** Why there are fewer threads than were asked for. */
  readonly threadsReason?: string;
}

/** What {@link memory} tells. */
export interface MemoryInfo {
  /** Tensors that have not been freed, views included. */
  tensors: number;
  /** The size of their storage. */
  bytes: number;
  /** The size of WASM memory, which never shrinks. */
  heapBytes: number;
}

const PAGE_BYTES = 2 ** 16;
const MAX_MEMORY_BYTES = 2 ** 32;

/** A module of one function, which runs i8x16.relaxed_swizzle. */
// prettier-ignore
const RELAXED_SIMD_PROBE = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 123, 1, 123, 3, 2, 1, 0, 10, 11, 1, 9, 0, 32, 0, 32, 0, 253, 128, 2, 11,
];

/** Phones refuse to reserve a large maximum, so smaller ones are tried. */
function createMemory(maxBytes: number): WebAssembly.Memory {
  const initial = INITIAL_MEMORY_BYTES / PAGE_BYTES;
  for (let maximum = Math.floor(maxBytes / PAGE_BYTES); ; maximum = Math.max(maximum >> 1, initial)) {
    try {
      return new WebAssembly.Memory({ initial, maximum, shared: true });
    } catch (cause) {
      if (maximum === initial)
        fail('OUT_OF_MEMORY', 'init', `cannot create WASM memory: ${messageOf(cause)}`, { cause });
    }
  }
}

async function compile(wasm: InitOptions['wasm'], isRelaxed: boolean): Promise<WebAssembly.Module> {
  if (Object.prototype.toString.call(wasm) === '[object WebAssembly.Module]') return wasm as WebAssembly.Module;
  const bytes = bytesOf(wasm);
  if (bytes) return WebAssembly.compile(bytes as Uint8Array<ArrayBuffer>);
  const location = typeof wasm === 'string' ? wasm : (wasm as { href?: unknown } | null | undefined)?.href;
  if (wasm !== undefined && typeof location !== 'string') {
    fail('ARGUMENT', 'init', `wasm must be a URL, bytes or a WebAssembly.Module, got ${describe(wasm)}`);
  }
  return compileWasm(location as string | undefined, isRelaxed);
}

/** The glue sets itself up while the binary is still on its way. */
function instantiate(compiling: Promise<WebAssembly.Module>, wasmMemory: WebAssembly.Memory): Promise<NativeModule> {
  return new Promise((resolve, reject) => {
    createModule({
      wasmMemory,
      instantiateWasm(imports, receive) {
        compiling
          .then(async (compiled) => {
            receive(await WebAssembly.instantiate(compiled, imports), compiled);
          })
          .catch(reject);
      },
    }).then(resolve, reject);
  });
}

async function start({ threads = 1, simd, maxMemory = MAX_MEMORY_BYTES, wasm }: InitOptions): Promise<RuntimeInfo> {
  const isRelaxed = simd !== 'baseline' && WebAssembly.validate(new Uint8Array(RELAXED_SIMD_PROBE));
  const memory = createMemory(Math.min(maxMemory, MAX_MEMORY_BYTES));
  let compiled: WebAssembly.Module;
  let module: NativeModule;
  try {
    const compiling = compile(wasm, isRelaxed);
    [compiled, module] = await Promise.all([compiling, instantiate(compiling, memory)]);
  } catch (cause) {
    if (cause instanceof TensorError) throw cause;
    fail('NOT_INITIALIZED', 'init', `cannot start the wasm binary: ${messageOf(cause)}`, { cause });
  }
  if (simd === 'baseline' && module.isRelaxed())
    fail('ARGUMENT', 'init', "simd is 'baseline', but wasm is the relaxed binary");
  setRuntime({ module, memory });
  const workers = await startWorkers(threads, module, compiled, memory);
  return Object.freeze({ simd: module.isRelaxed() ? 'relaxed' : 'baseline', ...workers });
}

let starting: Promise<RuntimeInfo> | undefined;

/**
 * Loads and starts the WebAssembly module. The first call's options hold: later calls resolve to the
 * same result. The loaders call this themselves, so call it before them to set options.
 */
export async function init(options?: InitOptions): Promise<RuntimeInfo> {
  const checked = checkOptions('init', options, ['threads', 'simd', 'maxMemory', 'wasm']);
  const { threads = 1, simd = 'relaxed', maxMemory = MAX_MEMORY_BYTES } = checked;
  checkChoice('init', 'simd', simd, ['relaxed', 'baseline']);
  if (threads !== 'auto' && !(Number.isInteger(threads) && threads >= 1)) {
    fail('ARGUMENT', 'init', `threads must be a positive integer or "auto", got ${describe(threads)}`);
  }
  if (typeof maxMemory !== 'number' || !(maxMemory >= INITIAL_MEMORY_BYTES)) {
    fail(
      'ARGUMENT',
      'init',
      `maxMemory must be at least ${String(INITIAL_MEMORY_BYTES)} bytes, got ${describe(maxMemory)}`,
    );
  }
  starting ??= start(checked).catch((error: unknown) => {
    starting = undefined;
    throw error;
  });
  return starting;
}

/** How many tensors are alive, and how much memory they and the module take. */
export function memory(): MemoryInfo {
  const started = runtime('memory');
  return {
    tensors: liveTensorCount(),
    bytes: started.module.bytesInUse(),
    heapBytes: started.memory.buffer.byteLength,
  };
}
