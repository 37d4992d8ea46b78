// A folder's tokeniser and chat template.
import { isPlainObject } from '../../options.js';
import { either, listOf, RECORD, Settings, TEXT } from '../settings.js';
import type { AddedToken } from '../text/libraries.js';
import { GPT2_WORDS, splitting } from '../text/splitters.js';
import type { VocabularyDefinition } from '../text/vocabulary.js';
import type { Folder } from './folder.js';

const NAMED_TOKENS = ['bos_token', 'eos_token', 'unk_token', 'pad_token'];

/** The library's own patterns for these steps know only ASCII's digits and JavaScript's spaces, unlike transformers'. */
function withUnicodeClasses(step: unknown): unknown {
  if (!isPlainObject(step)) return step;
  const { type, pretokenizers } = step;
  if (Array.isArray(pretokenizers)) return { ...step, pretokenizers: pretokenizers.map(withUnicodeClasses) };
  if (type === 'Digits') return splitting([step.individual_digits ? '\\p{N}' : '\\p{N}+'], false);
  return type === 'ByteLevel' && step.use_regex !== false && !step.add_prefix_space ? splitting([GPT2_WORDS]) : step;
}

function templateOf(settings: Settings): string | undefined {
  const templates = settings.find('chat_template', either(TEXT, listOf(RECORD))) ?? [];
  if (typeof templates === 'string') return templates;
  return new Settings(templates.find(({ name }) => name === 'default') ?? {}).find('template', TEXT);
}

/** tokenizer_config.json lists them too, by id, and may have more. */
function addedTokensOf(definition: Settings, settings: Settings): AddedToken[] {
  const listed = Object.entries(settings.find('added_tokens_decoder', RECORD) ?? {});
  const others = listed.map(([id, token]) => ({ ...(token as object), id: Number(id) }));
  const tokens = [...others, ...(definition.find('added_tokens', listOf(RECORD)) ?? [])] as AddedToken[];
  return [...new Map(tokens.map((token) => [token.id, token])).values()];
}

export async function readVocabulary(folder: Folder): Promise<Omit<VocabularyDefinition, 'ends'>> {
  const definition = await folder.json('tokenizer.json');
  const settings = new Settings((await folder.optionalJson('tokenizer_config.json')) ?? {});
  const named = NAMED_TOKENS.flatMap((name) => {
    const token = settings.find(name, either(TEXT, RECORD));
    if (token === undefined) return [];
    return [[name, typeof token === 'string' ? token : new Settings(token, `${name}.`).get('content', TEXT)] as const];
  });
  return {
    tokenizer: {
      normalizer: null,
      post_processor: null,
      ...definition,
      pre_tokenizer: withUnicodeClasses(definition.pre_tokenizer ?? null),
      added_tokens: addedTokensOf(new Settings(definition), settings),
    },
    template: (await folder.optionalText('chat_template.jinja')) ?? templateOf(settings),
    named: Object.fromEntries(named),
  };
}
