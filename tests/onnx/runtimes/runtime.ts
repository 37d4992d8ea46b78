// What the tests ask of a runtime, so that flattensor and onnxruntime-web take the same ones.
import type { Value } from '../values.js';

export type Values = Record<string, Value>;

export interface Runtime {
  /** Loads a model once, and runs it on each set of inputs in turn. */
  run: (path: string, inputSets: Values[]) => Promise<Values[]>;
  isRefusal: (error: unknown) => boolean;
}

export const PEER = 'onnxruntime-web';

/** Each binary of ours, or the peer. */
export type RuntimeName = 'baseline' | 'relaxed' | typeof PEER;

export async function startRuntime(name: RuntimeName): Promise<Runtime> {
  return name === PEER ? import('./onnxruntime.js') : (await import('./flattensor.js')).start(name);
}
