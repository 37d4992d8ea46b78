// Search by meaning with all-MiniLM-L6-v2, for the page and the Node script alike.
import { onesLike, stack, type Tensor, tensor, tidy, zerosLike } from 'flattensor';
import { normalize } from 'flattensor/nn';
import { loadOnnx, type OnnxModel } from 'flattensor/onnx';

import { type Folder, loadOptionsOf, type ModelOptions } from '../models/folder.js';
import { passagesOf } from './passages.js';
import { readTokenizer, type Tokenizer } from './tokenizer.js';

export interface Match {
  text: string;
  /** The cosine between the passage and the query. */
  score: number;
}

/** The model was published with this limit, which only a query can pass. */
const MOST_TOKENS = 256;
/** An embedding is a mean, in which one sentence of many is lost. */
const PASSAGE_TOKENS = 64;
/** Text with more characters is split without being tokenised first. */
const PASSAGE_CHARACTERS = 1000;

export class Searcher {
  /** The passages of each line. */
  #passages = new Map<string, string[]>();
  readonly #vectors = new Map<string, Tensor>();

  private constructor(
    private readonly tokenizer: Tokenizer,
    private readonly model: OnnxModel,
  ) {}

  static async open(folder: Folder, options: ModelOptions): Promise<Searcher> {
    const tokenizer = await readTokenizer(folder);
    const file = await folder.locate(options.precision === 'int8' ? 'onnx/model_quantized.onnx' : 'onnx/model.onnx');
    return new Searcher(tokenizer, await loadOnnx(file, loadOptionsOf(options)));
  }

  get passageCount(): number {
    return this.#vectors.size;
  }

  /** Makes these the lines to search, embedding only what is new. `goesOn` hears the share that is done, and may stop it. */
  async index(lines: string[], goesOn?: (share: number) => Promise<boolean>): Promise<void> {
    const fits = (text: string) =>
      text.length <= PASSAGE_CHARACTERS && this.tokenizer.encode(text).ids.length <= PASSAGE_TOKENS;
    this.#passages = new Map(lines.map((line) => [line, this.#passages.get(line) ?? passagesOf(line, fits)]));
    const wanted = new Set([...this.#passages.values()].flat());
    for (const [text, vector] of this.#vectors) {
      if (wanted.has(text)) continue;
      vector.dispose();
      this.#vectors.delete(text);
    }
    for (const text of wanted) {
      if (this.#vectors.has(text)) continue;
      this.#vectors.set(text, await this.embed(text));
      if (goesOn && !(await goesOn(this.#vectors.size / wanted.size))) return;
    }
  }

  async search(query: string, count: number): Promise<Match[]> {
    if (this.#vectors.size === 0) return [];
    using direction = await this.embed(query);
    const texts = [...this.#vectors.keys()];
    return tidy(() => {
      const scores = stack([...this.#vectors.values()]).matmul(direction);
      const { values, indices } = scores.topk(Math.min(count, texts.length));
      return Array.from(indices.data, (index, rank) => ({ text: texts[index] ?? '', score: Number(values.get(rank)) }));
    });
  }

  /** A unit vector on the CPU. A text that is too long loses its end, but keeps the closing token. */
  async embed(text: string): Promise<Tensor> {
    const { ids } = this.tokenizer.encode(text);
    ids.splice(MOST_TOKENS - 1, Math.max(0, ids.length - MOST_TOKENS));
    using vector = tidy(() => {
      const tokens = tensor([ids], { dtype: 'int64' });
      const inputs = { input_ids: tokens, attention_mask: onesLike(tokens), token_type_ids: zerosLike(tokens) };
      const [states] = Object.values(this.model.run(inputs)) as [Tensor];
      return normalize(states.mean(1)).squeeze(0);
    });
    return await vector.cpu();
  }
}
