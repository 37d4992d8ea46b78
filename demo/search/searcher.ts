// Search by meaning, for the page and the Node script alike.
import { stack, type Tensor, tidy } from 'flattensor';

import { type Folder, type OnProgress, readWeights } from '../models/folder.js';
import { readTokenizer, type Tokenizer } from '../models/tokenizer.js';
import type { Precision } from '../models/weights.js';
import { MAX_TOKENS, MiniLM } from './minilm.js';

export interface Match {
  text: string;
  /** The cosine between the passage and the query. */
  score: number;
}

/** Each line that has any text, once. */
export function passagesOf(text: string): string[] {
  return [...new Set(text.split(/[\r\n]+/).map((line) => line.trim()))].filter(Boolean);
}

export class Searcher {
  readonly #tokenizer: Tokenizer;
  readonly model: MiniLM;
  readonly #vectors = new Map<string, Tensor>();

  private constructor(tokenizer: Tokenizer, model: MiniLM) {
    this.#tokenizer = tokenizer;
    this.model = model;
  }

  static async open(folder: Folder, precision: Precision, onProgress?: OnProgress): Promise<Searcher> {
    return new Searcher(await readTokenizer(folder), new MiniLM(await readWeights(folder, onProgress), precision));
  }

  /** A text that is too long loses its end, but keeps the closing token. */
  tokenize(text: string): number[] {
    const { ids } = this.#tokenizer.encode(text);
    return ids.length > MAX_TOKENS ? [...ids.slice(0, MAX_TOKENS - 1), ...ids.slice(-1)] : ids;
  }

  /** Makes these the passages to search, embedding only the new ones. Yields the number done after each. */
  *index(passages: string[]): Generator<number> {
    const wanted = new Set(passages);
    for (const [text, vector] of this.#vectors) {
      if (wanted.has(text)) continue;
      vector.dispose();
      this.#vectors.delete(text);
    }
    for (const text of wanted) {
      if (this.#vectors.has(text)) continue;
      this.#vectors.set(text, this.#embed(text));
      yield this.#vectors.size;
    }
  }

  search(query: string, count: number): Match[] {
    if (this.#vectors.size === 0) return [];
    const texts = [...this.#vectors.keys()];
    return tidy(() => {
      const scores = stack([...this.#vectors.values()]).matmul(this.#embed(query));
      const { values, indices } = scores.topk(Math.min(count, texts.length));
      return Array.from(indices.data, (index, rank) => ({ text: texts[index] ?? '', score: Number(values.get(rank)) }));
    });
  }

  #embed(text: string): Tensor {
    return tidy(() => this.model.embed([this.tokenize(text)]).squeeze(0));
  }
}
