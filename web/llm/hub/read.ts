// A model in a folder as transformers saves it.
import { readSampling } from '../sampling.js';
import { either, FLAG, listOf, NUMBER, Settings } from '../settings.js';
import type { Builder } from '../source.js';
import { describeConfig } from './design.js';
import type { Folder, Json } from './folder.js';
import { readVocabulary } from './vocabulary.js';

const IDS = either(NUMBER, listOf(NUMBER));

/** The ways to decode that `generate` lacks. */
const FOREIGN_DECODING = /^(no_repeat_ngram_size|bad_words_ids|(begin_)?suppress_tokens|sequence_bias|forced_\w+)$/;

export async function readHub<T extends object>(folder: Folder, config: Json, build: Builder<T>): Promise<T> {
  const { design, layoutOf } = describeConfig(config);

  const generation = new Settings((await folder.optionalJson('generation_config.json')) ?? {});
  const sampling = readSampling(generation, 'temperature', 'repetition_penalty');
  if (generation.find('do_sample', FLAG) === false) sampling.temperature = 0;
  const ends = [generation.find('eos_token_id', IDS) ?? new Settings(config).find('eos_token_id', IDS) ?? []].flat();
  generation.allow('num_beams', 1);
  generation.refuseUnread(FOREIGN_DECODING);

  const vocabulary = { ...(await readVocabulary(folder)), ends };
  return folder.withTensors((entries) => {
    const layout = layoutOf(new Set(entries.map(({ name }) => name)));
    return build({ design, layout, vocabulary, sampling }, entries);
  });
}
