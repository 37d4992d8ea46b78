import { init } from '../runtime/init.js';

/** The type of {@link env}. Settings other than `wasm.numThreads` are accepted, and have no effect. */
export interface Env {
  readonly wasm: {
    /** Read by the first session, which then writes how many there are. By default, one for each core, up to 8. */
    numThreads?: number;
    [setting: string]: unknown;
  };
  readonly webgl: Record<string, unknown>;
  readonly webgpu: Record<string, unknown>;
  /** It has no `web`, on seeing which transformers.js would download onnxruntime's binary. */
  readonly versions: Record<string, string>;
  logLevel?: 'verbose' | 'info' | 'warning' | 'error' | 'fatal';
  debug?: boolean;
  trace?: boolean;
}

/** Settings for all sessions. */
export const env: Env = { wasm: {}, webgl: {}, webgpu: {}, versions: {}, logLevel: 'warning' };

/** @internal An earlier `init` keeps its threads. */
export async function start(): Promise<void> {
  const { numThreads = 0 } = env.wasm;
  const threads = Number.isInteger(numThreads) && numThreads > 0 ? numThreads : 'auto';
  env.wasm.numThreads = (await init({ threads })).threads;
}
