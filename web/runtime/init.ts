import createModule from '#glue';
import { compileWasm } from '#platform';

import { describe, fail, messageOf, TensorError } from '../errors.js';
import { INITIAL_MEMORY_BYTES } from '../generated/constants.js';
import type { MainModule } from '../generated/module.js';
import { checkChoice, checkOptions, hrefOf } from '../options.js';
import { bytesOf } from '../typed-arrays.js';
import { gpuService } from './devices.js';
import { liveTensorCount } from './handle.js';
import { runtime, setRuntime } from './native.js';
import { probeMultiplyAdd } from './relaxed-simd.js';
import { type AskForThreads, manageThreads } from './threads.js';

/** Options of {@link init}. */
export interface InitOptions {
  /**
   * Threads to compute on, the caller's included, which `init` then waits for; `'auto'` is one for each core, up to 8.
   * The default is one for each core, up to 4, which start in the background when work first deserves them.
   */
  threads?: number | 'auto';
  /**
   * `'baseline'` gives the same bits on every CPU, but for the sign of a NaN. The default is `'relaxed'` where the engine
   * has it and the CPU has a fused multiply-add.
   */
  simd?: 'relaxed' | 'baseline';
  /** The most bytes that WASM memory may grow to. The default is 4 GiB, or what the device allows. */
  maxMemory?: number;
  /** The binary to run, as a URL, bytes or a compiled `WebAssembly.Module`. The default is the package's own. */
  wasm?: string | { href: string } | ArrayBuffer | ArrayBufferView | object;
}

/** What {@link init} got. */
export interface RuntimeInfo {
  readonly simd: 'relaxed' | 'baseline';
  /** The threads that a large op uses. With the default, they may not have started yet. */
  readonly threads: number;
  /** Why there are not as many threads as were asked for. */
  readonly threadsReason?: string;
  /** The most bytes that WASM memory can grow to, which a device may have made fewer than were asked for. */
  readonly maxMemory: number;
}

/** What {@link memory} tells. */
export interface MemoryInfo {
  /** Tensors that have not been freed, views included. */
  tensors: number;
  /** The size of their storage, on every device. */
  bytes: number;
  /** The size of WASM memory, which never shrinks. */
  heapBytes: number;
  /** After `initGpu`, the part of `bytes` that is on the GPU. */
  gpuBytes?: number;
  /** After `initGpu`, the size of all its buffers, of which the idle ones are soon given back. */
  gpuHeapBytes?: number;
}

const PAGE_BYTES = 2 ** 16;
const MAX_MEMORY_BYTES = 2 ** 32;

const pagesIn = (bytes: number): number => Math.floor(Math.min(bytes, MAX_MEMORY_BYTES) / PAGE_BYTES);

/** Phones refuse to reserve a large maximum, so smaller ones are tried. */
function createMemory(maxBytes: number): { memory: WebAssembly.Memory; maxMemory: number } {
  const initial = INITIAL_MEMORY_BYTES / PAGE_BYTES;
  for (let maximum = pagesIn(maxBytes); ; maximum = Math.max(maximum >> 1, initial)) {
    try {
      return { memory: new WebAssembly.Memory({ initial, maximum, shared: true }), maxMemory: maximum * PAGE_BYTES };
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
  const location = hrefOf(wasm);
  if (wasm !== undefined && typeof location !== 'string') {
    fail('ARGUMENT', 'init', `wasm must be a URL, bytes or a WebAssembly.Module, got ${describe(wasm)}`);
  }
  return compileWasm(location as string | undefined, isRelaxed);
}

/** The glue sets itself up while the binary is still on its way. */
function instantiate(compiling: Promise<WebAssembly.Module>, wasmMemory: WebAssembly.Memory): Promise<MainModule> {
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

interface Started {
  /** The last answer, which is given again while it holds. */
  info: RuntimeInfo;
  askForThreads: AskForThreads;
}

async function start({ simd, maxMemory: asked = Infinity, wasm }: InitOptions): Promise<Started> {
  const multiplyAdd = probeMultiplyAdd();
  const isRelaxed = simd !== 'baseline' && multiplyAdd === 'fused';
  const { memory, maxMemory } = createMemory(asked);
  let compiled: WebAssembly.Module;
  let module: MainModule;
  try {
    const compiling = compile(wasm, isRelaxed);
    [compiled, module] = await Promise.all([compiling, instantiate(compiling, memory)]);
  } catch (cause) {
    if (cause instanceof TensorError) throw cause;
    fail('NOT_INITIALIZED', 'init', `cannot start the wasm binary: ${messageOf(cause)}`, { cause });
  }
  if (simd === 'baseline' && module.isRelaxed())
    fail('ARGUMENT', 'init', "simd is 'baseline', but wasm is the relaxed binary");
  if (multiplyAdd === 'unfused' && module.isRelaxed())
    fail(
      'ARGUMENT',
      'init',
      'wasm is the relaxed binary, which can give wrong results on this CPU; use flattensor.wasm',
    );
  setRuntime({ module, memory });
  return {
    info: { simd: module.isRelaxed() ? 'relaxed' : 'baseline', threads: 0, maxMemory },
    askForThreads: manageThreads(module, { module: compiled, memory }, maxMemory),
  };
}

/** The first call's options hold, but no later one's is ignored without a word. */
function checkLate(late: InitOptions, first: InitOptions, got: RuntimeInfo): void {
  const refuse = (option: string, outcome: string): never =>
    fail(
      'ARGUMENT',
      'init',
      `${option} came too late: an earlier init() or loader started flattensor with ${outcome}; call init() first`,
    );
  const { simd, maxMemory = got.maxMemory, wasm } = late;
  if (simd === 'baseline' && got.simd !== simd) refuse('simd', 'relaxed SIMD');
  if (![first.maxMemory ?? Infinity, got.maxMemory].map(pagesIn).includes(pagesIn(maxMemory)))
    refuse('maxMemory', `a limit of ${String(got.maxMemory)} bytes`);
  if (wasm !== undefined && (first.wasm === undefined || hrefOf(wasm) !== hrefOf(first.wasm)))
    refuse('wasm', 'another binary');
}

async function answer(started: Started, asked: InitOptions['threads']): Promise<RuntimeInfo> {
  const [threads, threadsReason] = await started.askForThreads(asked);
  const { simd, maxMemory, ...last } = started.info;
  if (threads !== last.threads || threadsReason !== last.threadsReason)
    started.info = Object.freeze({ simd, threads, ...(threadsReason && { threadsReason }), maxMemory });
  return started.info;
}

let first: { options: InitOptions; starting: Promise<Started> } | undefined;

/**
 * Loads and starts the WebAssembly module. The loaders call this themselves, so call it before them to set options.
 * In a later call, a `simd`, `maxMemory` or `wasm` that cannot be honoured is an error. Its `threads` replace the
 * default, or raise a count that was asked for.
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
  const { options: firstOptions, starting } = (first ??= {
    options: { ...checked },
    starting: start(checked).catch((error: unknown) => {
      first = undefined;
      throw error;
    }),
  });
  const started = await starting;
  checkLate(checked, firstOptions, started.info);
  return answer(started, checked.threads);
}

/** How many tensors are alive, and how much memory they and the module take. */
export function memory(): MemoryInfo {
  const started = runtime('memory');
  const ofGpu = gpuService?.memory();
  return {
    tensors: liveTensorCount(),
    bytes: started.module.bytesInUse() + (ofGpu?.gpuBytes ?? 0),
    heapBytes: started.memory.buffer.byteLength,
    ...ofGpu,
  };
}
