// What a GGUF file and a Hub folder each give.
import type { Entry } from '../io/format.js';
import type { Design } from './design.js';
import type { Sampling } from './sampling.js';
import type { VocabularyDefinition } from './text/vocabulary.js';
import type { Layout } from './weights.js';

export interface Description {
  readonly design: Design;
  readonly layout: Layout;
  readonly vocabulary: VocabularyDefinition;
  readonly sampling: Sampling;
}

/** Reads the entries. If a file changes meanwhile, it is interrupted by an error and called again. */
export type Builder<T> = (description: Description, entries: readonly Entry[]) => Promise<T>;
