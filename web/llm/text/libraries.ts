// The libraries for text, with the types of what is used. Only loading a model fetches this file.
import * as tokenizers from '@huggingface/tokenizers';

export { Template } from '@huggingface/jinja';

/** @internal */
export interface AddedToken {
  readonly id: number;
  readonly content: string;
  readonly special?: boolean;
  readonly normalized?: boolean;
}

/** @internal The package's own declarations import without file extensions, which Node's resolution cannot follow. */
export interface Tokenizer {
  pre_tokenizer: ((text: string, options: unknown) => string[]) | null;
  readonly model: {
    readonly vocab: readonly (string | undefined)[];
    /** By a pair of pieces in JSON. The lowest merges first. */
    bpe_ranks?: { get(pair: string): number | undefined };
  };
  readonly decoder: (((pieces: string[]) => string) & { decoders?: { text_decoder?: TextDecoder }[] }) | null;
  encode(text: string, options: { add_special_tokens: boolean }): { ids: (number | undefined)[] };
  token_to_id(token: string): number | undefined;
}

/** @internal */
export const { Tokenizer } = tokenizers as { Tokenizer: new (definition: object, settings: object) => Tokenizer };
