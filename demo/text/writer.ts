// Continues a text, for the page and the Node script alike.
import { categorical, Rng, type Tensor, tidy } from 'flattensor';

import { type Folder, type OnProgress, readWeights } from '../models/folder.js';
import { readTokenizer, type Tokenizer } from '../models/tokenizer.js';
import type { Precision } from '../models/weights.js';
import { CONTEXT, END_OF_TEXT, Gpt2 } from './gpt2.js';

export interface Sampling {
  /** At 0 the likeliest token is always taken. */
  temperature: number;
  topK: number;
  seed: number;
  maxTokens: number;
}

export interface Written {
  /** All that follows the prompt so far. */
  text: string;
  tokens: number;
  /** Leaves out the first token, whose time goes to reading the prompt. It is 0 until there is a second. */
  tokensPerSecond: number;
}

function choose(logits: Tensor, { temperature, topK }: Sampling, rng: Rng): number {
  if (temperature === 0) return logits.argmax(-1).item();
  const { values, indices } = logits.topk(Math.min(topK, logits.size));
  return indices.get(categorical(values.div(temperature), { rng }).item());
}

export class Writer {
  readonly tokenizer: Tokenizer;
  readonly model: Gpt2;

  private constructor(tokenizer: Tokenizer, model: Gpt2) {
    this.tokenizer = tokenizer;
    this.model = model;
  }

  static async open(folder: Folder, precision: Precision, onProgress?: OnProgress): Promise<Writer> {
    return new Writer(await readTokenizer(folder), new Gpt2(await readWeights(folder, onProgress), precision));
  }

  /** Yields after each token, until the text ends, the context is full or `maxTokens` is reached. */
  *write(prompt: string, sampling: Sampling): Generator<Written> {
    const promptIds = prompt ? this.tokenizer.encode(prompt).ids : [END_OF_TEXT];
    const room = Math.max(1, CONTEXT + 1 - promptIds.length);
    const rng = new Rng(sampling.seed);
    const ids: number[] = [];
    let firstTokenTime = 0;
    while (ids.length < Math.min(sampling.maxTokens, room)) {
      const [unread, start] = ids.length === 0 ? [promptIds, 0] : [ids.slice(-1), promptIds.length + ids.length - 1];
      const id = tidy(() => choose(this.model.logits(unread, start), sampling, rng));
      if (id === END_OF_TEXT) return;
      const now = performance.now();
      if (ids.push(id) === 1) firstTokenTime = now;
      // A character may span tokens, so one that is still incomplete is held back.
      const text = this.tokenizer.decode(ids, { clean_up_tokenization_spaces: false }).replace(/\uFFFD+$/, '');
      const tokensPerSecond = ids.length > 1 ? ((ids.length - 1) * 1000) / (now - firstTokenTime) : 0;
      yield { text, tokens: ids.length, tokensPerSecond };
    }
  }
}
