// A GGUF file's vocabulary, as a tokenizer.json that cuts text where llama.cpp does.
import { refuse } from '../../io/format.js';
import { FLAG, INDEX, listOf, NUMBER, rowOf, TEXT, type Settings } from '../settings.js';
import { GPT2_WORDS, splitting } from '../text/splitters.js';
import type { VocabularyDefinition } from '../text/vocabulary.js';

const TYPES = { unknown: 2, control: 3, user: 4, unused: 5 };

/** Files name one or two of the tokens that end a text, and llama.cpp knows the others by these names. */
const END = /^<(\|(eot_id|eom_id|im_end|end|endoftext|end_of_text)\||end_of_turn|EOT|｜end▁of▁sentence｜)>$/;

interface Splitter {
  readonly patterns: readonly string[];
  /** Whether a word that is a token is taken whole, whatever the merges would make of it. Such models start with BOS. */
  readonly prefersWholeWords?: boolean;
}

const LEAD = String.raw`[^\r\n\p{L}\p{N}]?`;
const SPACES = String.raw`\s*[\r\n]+|\s+(?!\S)|\s+`;
// llama.cpp knows the case of ASCII's letters alone.
const UPPER = String.raw`[^\P{L}a-z]`;
const LOWER = String.raw`[^\P{L}A-Z]`;
const wordsWith = (digits: string): string =>
  String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|${LEAD}\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|${SPACES}`;

const LLAMA3 = { patterns: [wordsWith(String.raw`\p{N}{1,3}`)], prefersWholeWords: true };
const QWEN2 = { patterns: [wordsWith(String.raw`\p{N}`)] };
const SMOLLM = { patterns: [String.raw`\p{N}`, GPT2_WORDS] };
const TEKKEN = {
  patterns: [
    String.raw`${LEAD}${UPPER}*${LOWER}+|${LEAD}${UPPER}+${LOWER}*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|${SPACES}`,
  ],
  prefersWholeWords: true,
};

/** By the value of `tokenizer.ggml.pre`. */
const SPLITTERS: Record<string, Splitter> = {
  default: { patterns: [String.raw`[\p{P}$+<=>^~|]+`, GPT2_WORDS, String.raw`\p{N}+`, '[0-9][0-9][0-9]'] },
  'gpt-2': { patterns: [GPT2_WORDS] },
  'llama-bpe': LLAMA3,
  llama3: LLAMA3,
  'llama-v3': LLAMA3,
  'smaug-bpe': { patterns: LLAMA3.patterns },
  qwen2: QWEN2,
  'deepseek-r1-qwen': QWEN2,
  smollm: SMOLLM,
  starcoder: SMOLLM,
  refact: SMOLLM,
  tekken: TEKKEN,
};

/** What differs between the kinds of vocabulary. */
interface Scheme extends Pick<VocabularyDefinition, 'ranks'> {
  readonly steps: Record<'normalizer' | 'pre_tokenizer' | 'decoder', object | null>;
  readonly model: object;
  /** The defaults of keys that a file lacks. */
  readonly addsFirst: boolean;
  readonly ids?: Partial<Record<string, number>>;
}

function bytePairs(settings: Settings): Scheme {
  const { patterns, prefersWholeWords = false } = rowOf(
    SPLITTERS,
    'the pre-tokeniser',
    settings.find('pre', TEXT) ?? 'default',
  );
  return {
    steps: { normalizer: null, pre_tokenizer: splitting(patterns), decoder: { type: 'ByteLevel' } },
    model: { merges: settings.get('merges', listOf(TEXT)), ignore_merges: prefersWholeWords },
    addsFirst: prefersWholeWords,
  };
}

function sentencePiece(settings: Settings, pieces: readonly string[]): Scheme {
  const scores = settings.find('scores', listOf(NUMBER)) ?? [];
  // Equal scores need equal ranks, so that the leftmost pair wins.
  const rankOf = new Map([...new Set([0, ...scores])].sort((a, b) => b - a).map((score, rank) => [score, rank]));
  const hasPrefix = settings.find('add_space_prefix', FLAG) ?? true;
  const replace = (String: string, content: string) => ({ type: 'Replace', pattern: { String }, content });
  const prefix = hasPrefix ? [{ type: 'Prepend', prepend: ' ' }] : [];
  const strip = hasPrefix ? [{ type: 'Strip', content: ' ', start: 1 }] : [];
  return {
    steps: {
      normalizer: { type: 'Sequence', normalizers: [...prefix, replace(' ', '▁')] },
      pre_tokenizer: null,
      decoder: {
        type: 'Sequence',
        decoders: [replace('▁', ' '), { type: 'ByteFallback' }, { type: 'Fuse' }, ...strip],
      },
    },
    model: { merges: [], byte_fallback: true },
    ranks: new Map(pieces.map((piece, id) => [piece, rankOf.get(scores[id] ?? 0) ?? 0])),
    addsFirst: true,
    ids: { unknown: 0, bos: 1, eos: 2 },
  };
}

export function vocabularyOf(settings: Settings, template: string | undefined): VocabularyDefinition {
  const schemeOf = rowOf({ gpt2: bytePairs, llama: sentencePiece }, 'the tokeniser', settings.get('model', TEXT));
  const pieces = settings.get('tokens', listOf(TEXT));
  const types = settings.find('token_type', listOf(INDEX)) ?? [];
  const { steps, model, ranks, addsFirst, ids } = schemeOf(settings, pieces);
  settings.allow('remove_extra_whitespaces', false);

  const idOf = (name: string): number | undefined => {
    const id = settings.find(`${name}_token_id`, NUMBER) ?? ids?.[name];
    return id !== undefined && id in pieces ? id : undefined;
  };
  const [bos, eos, unknown, padding] = ['bos', 'eos', 'unknown', 'padding'].map((name) => pieces[idOf(name) ?? -1]);
  const added = pieces.flatMap((content, id) => {
    const special = types[id] === TYPES.control || types[id] === TYPES.unknown || END.test(content);
    return special || types[id] === TYPES.user ? { id, content, special, normalized: false } : [];
  });
  const frame = (key: string, isUsual: boolean, piece: string | undefined): object[] => {
    if (!(settings.find(key, FLAG) ?? isUsual)) return [];
    return [{ SpecialToken: { id: piece ?? refuse('FORMAT', `it has no token for the setting ${key}`) } }];
  };
  const single = [
    ...frame('add_bos_token', addsFirst, bos),
    { Sequence: { id: 'A' } },
    ...frame('add_eos_token', false, eos),
  ];
  const vocab = Object.fromEntries(
    pieces.flatMap((piece, id) => (types[id] === TYPES.unused && !ranks ? [] : [[piece, id]])),
  );
  const named = Object.entries({ bos_token: bos, eos_token: eos, unk_token: unknown, pad_token: padding });
  return {
    tokenizer: {
      ...steps,
      added_tokens: added,
      model: { type: 'BPE', vocab, unk_token: ranks && unknown, ...model },
      post_processor: { type: 'TemplateProcessing', single },
    },
    ranks,
    template,
    named: Object.fromEntries(named.filter((entry): entry is [string, string] => entry[1] !== undefined)),
    ends: [
      ...['eos', 'eot', 'eom'].flatMap((name) => idOf(name) ?? []),
      ...added.filter(({ content }) => END.test(content)).map(({ id }) => id),
    ],
  };
}
