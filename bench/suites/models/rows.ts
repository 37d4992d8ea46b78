// The models' jobs, and the inputs that both libraries get.
import type { Precision as AnyPrecision } from '../../../demo/models/catalog.js';

export type ModelName = 'minilm' | 'resnet' | 'gpt2';
export type Precision = Extract<AnyPrecision, 'float32' | 'int8'>;

export interface Row {
  name: string;
  model: ModelName;
  /** The length of the sentence, or of the text before the generated token. */
  tokens: number;
}

export const ROWS: Row[] = [
  { name: 'MiniLM, 16 tokens', model: 'minilm', tokens: 16 },
  { name: 'MiniLM, 128 tokens', model: 'minilm', tokens: 128 },
  { name: 'ResNet-18', model: 'resnet', tokens: 0 },
  { name: 'distilgpt2, a token', model: 'gpt2', tokens: 64 },
];

/** What each library's page exports. */
export interface ModelPage {
  /** Loads the model at `url`, and gives its answer for the row. */
  prepare: (row: Row, precision: Precision, url: string, threads: number) => Promise<number[]>;
  time: (count: number) => Promise<number>;
}

export const IMAGE_SHAPE = [1, 3, 224, 224];

export const image = (): Float32Array =>
  Float32Array.from({ length: 3 * 224 * 224 }, (_, index) => Math.sin(index / 37) + Math.cos(index / 2900));

/** Ids of common words, in either vocabulary. */
export const tokenIds = (count: number): number[] =>
  Array.from({ length: count }, (_, index) => 2000 + ((index * 37) % 1000));
