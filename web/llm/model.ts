/// <reference lib="esnext.disposable" preserve="true" />
import { describe, fail } from '../errors.js';
import { empty } from '../functions/create.js';
import { makeOpaque } from '../opaque.js';
import { isList } from '../options.js';
import type { Device } from '../runtime/devices.js';
import { DISPOSE, tidy } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import { isTypedArray } from '../typed-arrays.js';
import { Caches } from './caches.js';
import { PIECE_TOKENS, type Decoder } from './decoder.js';
import { checkRequest, generate, type GenerateOptions, type Piece } from './generation.js';
import type { Sampling } from './sampling.js';
import { TextStream } from './text/stream.js';
import type { Message } from './text/template.js';
import type { Vocabulary } from './text/vocabulary.js';
import type { Weights } from './weights.js';

/** Text or token ids, which are continued as they are, or messages, which go through the model's chat template. */
export type Prompt = string | ArrayLike<number> | readonly Message[];

/** @internal */
export interface Loaded {
  readonly weights: Weights;
  readonly decoder: Decoder;
  readonly vocabulary: Vocabulary;
  readonly sampling: Sampling;
  readonly context: number;
}

const isChat = (prompt: unknown): prompt is readonly Message[] => isList(prompt) && typeof prompt[0] === 'object';

/** A language model with its tokeniser, from {@link loadLanguageModel}. It belongs to no `tidy`. */
export class LanguageModel {
  /** The most tokens that a prompt and its continuation can have together. */
  readonly context: number;
  /** The number of logits for each token. */
  readonly vocabularySize: number;
  /** Where its weights, its cache and the result of `logits` are. */
  readonly device: Device;
  #loaded: (Loaded & { caches: Caches }) | undefined;

  /** @internal */
  constructor(loaded: Loaded) {
    const { decoder, context } = loaded;
    this.context = context;
    this.vocabularySize = decoder.vocabularySize;
    this.device = decoder.device;
    this.#loaded = { ...loaded, caches: new Caches(() => decoder.newCache(context)) };
    makeOpaque(this, 'load it again from its source');
  }

  /** @internal With a tag, Vue does not wrap this in a proxy, which would have no private fields. */
  get [Symbol.toStringTag](): string {
    return 'LanguageModel';
  }

  /**
   * Continues the prompt, one token at a time. What it has in common with the last prompt and its continuation is not
   * read again. A prompt with more tokens than the context is a `LIMIT` error.
   */
  async *generate(prompt: Prompt, options?: GenerateOptions): AsyncGenerator<Piece, void, undefined> {
    const op = 'generate';
    const { vocabulary, sampling, caches } = this.#open(op);
    const request = checkRequest(options, sampling);
    request.signal?.throwIfAborted();
    const isReply = isChat(prompt);
    const tokens = this.#checkPrompt(op, isReply || typeof prompt === 'string' ? this.#tokenize(op, prompt) : prompt);
    const lease = caches.lease();
    try {
      yield* generate({
        ...request,
        tokens,
        context: this.context,
        ends: isReply ? vocabulary.replyEnds : vocabulary.ends,
        stream: new TextStream(vocabulary, request.stops, isReply),
        lease,
        decoder: () => this.#open(op).decoder,
      });
    } finally {
      lease.end();
    }
  }

  /**
   * The ids that `generate` would read for this prompt. Text starts with the model's first token, if it has one, and
   * the names of special tokens in it become those tokens. In messages they stay text.
   */
  tokenize(prompt: string | readonly Message[]): number[] {
    return this.#tokenize('tokenize', prompt);
  }

  /** The text of these ids, special tokens included, but without a first token that `tokenize` would add. */
  detokenize(ids: ArrayLike<number>): string {
    const { vocabulary } = this.#open('detokenize');
    return vocabulary.decode(checkIds('detokenize', ids, Math.max(vocabulary.size, this.vocabularySize)));
  }

  /** The scores of the token that follows each of these, from an empty context: `[ids.length, vocabularySize]`. */
  logits(ids: ArrayLike<number>): Tensor<'float32'> {
    const { decoder } = this.#open('logits');
    const tokens = this.#checkPrompt('logits', ids);
    const cache = decoder.newCache(tokens.length);
    try {
      cache.reserve(tokens.length);
      return tidy(() => {
        const logits = empty([tokens.length, this.vocabularySize], { device: decoder.device });
        for (let start = 0; start < tokens.length; start += PIECE_TOKENS) {
          const rows = [start, start + PIECE_TOKENS] as const;
          tidy(() => void logits.slice(rows).copyFrom(decoder.logitsOf(decoder.read(cache, tokens.slice(...rows)))));
        }
        return logits;
      });
    } finally {
      cache.dispose();
    }
  }

  /** Frees the weights and the cache. A generation that is under way then throws `DISPOSED`. A second call does nothing. */
  dispose(): void {
    const loaded = this.#loaded;
    this.#loaded = undefined;
    if (loaded) for (const owner of [loaded.caches, loaded.decoder, loaded.weights]) owner.dispose();
  }

  /** Lets `using` dispose this. */
  declare [Symbol.dispose]: () => void;

  /** @internal */
  [DISPOSE](): void {
    this.dispose();
  }

  #open(op: string): Loaded & { caches: Caches } {
    return this.#loaded ?? fail('DISPOSED', op, 'the model was disposed');
  }

  #tokenize(op: string, prompt: unknown): number[] {
    const { vocabulary } = this.#open(op);
    if (typeof prompt === 'string') return vocabulary.encode(prompt);
    if (!isChat(prompt)) fail('ARGUMENT', op, `needs a string or one or more messages, got ${describe(prompt)}`);
    return vocabulary.encodeChat(op, prompt);
  }

  #checkPrompt(op: string, ids: unknown): number[] {
    const tokens = checkIds(op, ids, this.vocabularySize);
    if (tokens.length === 0) fail('ARGUMENT', op, 'the prompt needs at least one token');
    if (tokens.length > this.context)
      fail('LIMIT', op, `the prompt has ${String(tokens.length)} tokens, but the context is ${String(this.context)}`);
    return tokens;
  }
}

function checkIds(op: string, ids: unknown, size: number): number[] {
  if (!isList(ids) && !isTypedArray(ids))
    fail(
      'ARGUMENT',
      op,
      `needs an array${op === 'generate' ? ' of messages, a string or an array' : ''} of token ids, got ${describe(ids)}`,
    );
  return Array.from(ids as ArrayLike<unknown>, (id) => {
    if (typeof id !== 'bigint' && !Number.isInteger(id))
      fail('ARGUMENT', op, `a token id must be an integer, got ${describe(id)}`);
    const token = Number(id);
    if (token < 0 || token >= size)
      fail('INDEX', op, `token ${String(token)} is not in a vocabulary of ${String(size)}`);
    return token;
  });
}
