// Text to tokens and back.
import { fail, messageOf, quote, TensorError } from '../../errors.js';
import { refuse } from '../../io/format.js';
import type * as Libraries from './libraries.js';
import { ChatTemplate } from './template.js';

/** @internal */
export interface VocabularyDefinition {
  /** As in a tokenizer.json. */
  readonly tokenizer: { readonly added_tokens: readonly Libraries.AddedToken[]; readonly [key: string]: unknown };
  /** SentencePiece has no list of merges: it joins any neighbours into the piece of lowest rank. */
  readonly ranks?: ReadonlyMap<string, number> | undefined;
  readonly template: string | undefined;
  /** The tokens that a template knows by name, such as `eos_token`. */
  readonly named: Readonly<Record<string, string>>;
  /** The tokens that end a generation. */
  readonly ends: readonly number[];
}

/** Some models' files do not mark these as special, though they delimit the turns. */
const DELIMITER = /^<([|｜].+[|｜]|(start|end)_of_turn)>$/;

/** A piece that every decoder leaves as it is. */
const NEUTRAL_PIECE = 'a';

/** @internal */
export class Vocabulary {
  readonly size: number;
  readonly ends: ReadonlySet<number>;
  /** A reply also ends at the token that the template closes a turn with. */
  readonly replyEnds: ReadonlySet<number>;
  readonly #tokenizer: Libraries.Tokenizer;
  readonly #template: ChatTemplate | undefined;
  /** What `encode` puts before any text. */
  readonly #first: number | undefined;
  /** The mark of the text that is being encoded. */
  #mark: string | undefined;

  static async of(definition: VocabularyDefinition): Promise<Vocabulary> {
    const libraries = await import('./libraries.js').catch((cause: unknown) => {
      throw new TensorError('IO', 'file: cannot fetch the code for tokenising', { cause });
    });
    try {
      return new Vocabulary(definition, libraries);
    } catch (error) {
      const message = messageOf(error);
      return refuse(
        /^Un(known|supported)/.test(message) ? 'UNSUPPORTED' : 'FORMAT',
        `its tokeniser: ${quote(message)}`,
      );
    }
  }

  private constructor(definition: VocabularyDefinition, { Tokenizer, Template }: typeof Libraries) {
    const { template, named, ends, ranks } = definition;
    const tokenizer = (this.#tokenizer = new Tokenizer(definition.tokenizer, {}));
    const names = new Set(Object.values(named));
    const specials = definition.tokenizer.added_tokens
      .filter(
        ({ id, content, special }) =>
          special === true || DELIMITER.test(content) || names.has(content) || ends.includes(id),
      )
      .map(({ content }) => content);
    this.#adjust(new Set(specials), ranks);

    this.size = tokenizer.model.vocab.length;
    this.ends = new Set(ends);
    const turnEnd = tokenizer.token_to_id(named.eos_token ?? '');
    this.replyEnds = turnEnd === undefined ? this.ends : new Set([...ends, turnEnd]);
    const [first] = this.encode('');
    this.#first = first === this.encode(NEUTRAL_PIECE)[0] ? first : undefined;
    const compile = (source: string) => {
      const compiled = new Template(source);
      return compiled.render.bind(compiled);
    };
    this.#template = template === undefined ? undefined : new ChatTemplate(template, compile, named, specials);
  }

  encode(text: string, mark?: string): number[] {
    this.#mark = mark;
    const { ids } = this.#tokenizer.encode(text, { add_special_tokens: mark === undefined });
    return ids.filter((id) => id !== undefined);
  }

  /** The template writes the first token itself. */
  encodeChat(op: string, messages: readonly unknown[]): number[] {
    const template =
      this.#template ?? fail('UNSUPPORTED', op, 'the model has no chat template, so it can only continue text');
    const { text, mark } = template.apply(op, messages);
    return this.encode(text, mark);
  }

  decode(ids: readonly number[]): string {
    return this.decodePart(ids[0] === this.#first ? ids.slice(1) : ids, true);
  }

  /** Ids that only pad the model's table have no text. */
  decodePart(ids: readonly number[], isAtStart: boolean): string {
    const { decoder, model } = this.#tokenizer;
    const pieces = ids.flatMap((id) => model.vocab[id] ?? []);
    const join = decoder ?? ((all: string[]) => all.join(' '));
    return isAtStart ? join(pieces) : join([NEUTRAL_PIECE, ...pieces]).slice(NEUTRAL_PIECE.length);
  }

  #adjust(specials: ReadonlySet<string>, ranks: VocabularyDefinition['ranks']): void {
    const tokenizer = this.#tokenizer;
    const { pre_tokenizer: split, model, decoder } = tokenizer;
    // By this step the special tokens have been found, so the marks have done their work.
    tokenizer.pre_tokenizer = (marked, options) => {
      const text = this.#mark === undefined ? marked : marked.replaceAll(this.#mark, '');
      return split ? split(text, options) : [text];
    };
    // Nor may plain text merge into one.
    const listed = model.bpe_ranks;
    model.bpe_ranks = {
      get(pair) {
        const piece = (JSON.parse(pair) as string[]).join('');
        return specials.has(piece) ? undefined : ranks ? ranks.get(piece) : listed?.get(pair);
      },
    };
    // It would drop a byte-order mark from the middle of a text.
    for (const step of decoder?.decoders ?? []) step.text_decoder &&= new TextDecoder('utf-8', { ignoreBOM: true });
  }
}
