// What the decoder needs to know of a model, whichever kind of source described it.
import { refuse } from '../io/format.js';
import type { Activation } from '../nn/linear.js';
import { range } from '../shapes.js';
import type { Rotation } from './rotation.js';
import { COUNT, type Settings } from './settings.js';

interface Family {
  readonly activation: Activation;
  /** Whether each head of the queries and keys is normalised. */
  readonly hasHeadNorms?: boolean;
  /** Whether each block's result is normalised, as well as its input. */
  readonly hasResultNorms?: boolean;
  /** Whether embeddings are multiplied by the root of their width. */
  readonly scalesEmbeddings?: boolean;
}

/** How the architectures differ, by their names in GGUF. */
export const FAMILIES = {
  llama: { activation: 'silu' },
  qwen2: { activation: 'silu' },
  qwen3: { activation: 'silu', hasHeadNorms: true },
  gemma3: { activation: 'geluTanh', hasHeadNorms: true, hasResultNorms: true, scalesEmbeddings: true },
} as const satisfies Record<string, Family>;

/** Of each so many layers of Gemma 3, the last sees all tokens and the others a window. */
export const GEMMA_PERIOD = 6;
export const GEMMA_LOCAL_BASE = 10_000;

const MAX_LAYERS = 1024;

/** How a layer attends. */
export interface Reach {
  /** How many tokens each one sees, itself included. */
  readonly window: number;
  readonly rotation: Rotation;
}

export interface Design extends Family {
  readonly width: number;
  readonly innerWidth: number;
  readonly heads: number;
  readonly keyHeads: number;
  readonly depth: number;
  /** The length that the model was trained for. */
  readonly context: number;
  readonly eps: number;
  /** Scores are divided by its root. */
  readonly scoreDivisor: number;
  /** Logits are squeezed under it. */
  readonly logitCap: number | undefined;
  /** Whether neighbouring features turn together, and not the two halves of a head. */
  readonly isInterleaved: boolean;
  readonly layers: readonly Reach[];
}

/** The layers' indices. */
export function readLayers(settings: Settings, key: string): number[] {
  const count = settings.get(key, COUNT);
  if (count > MAX_LAYERS) refuse('LIMIT', `it has ${String(count)} layers; the limit is ${String(MAX_LAYERS)}`);
  return range(count);
}

export function checkHeads({ heads, keyHeads, depth }: Design): void {
  if (heads % keyHeads !== 0)
    refuse('FORMAT', `its ${String(heads)} heads cannot share ${String(keyHeads)} heads of keys evenly`);
  if (depth % 2 !== 0 || depth === 0) refuse('FORMAT', `its heads need an even size, got ${String(depth)}`);
}
