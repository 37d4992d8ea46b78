// A model in a GGUF file.
import type { Metadata } from '../../io/format.js';
import { withFile } from '../../io/open.js';
import type { FileSource, LoadOptions } from '../../io/types.js';
import { FAMILIES } from '../design.js';
import { readSampling } from '../sampling.js';
import { rowOf, Settings, TEXT } from '../settings.js';
import type { Builder } from '../source.js';
import { designOf, layoutOf } from './design.js';
import { vocabularyOf } from './vocabulary.js';

/** Metadata holds strings as they are, and all else as JSON. */
function settingsUnder(metadata: Metadata, prefix: string): Settings {
  const entries = Object.entries(metadata).filter(([key]) => key.startsWith(prefix));
  const values = Object.fromEntries(entries.map(([key, text]) => [key.slice(prefix.length), text]));
  return new Settings(values, prefix, (text, kind) => {
    try {
      return kind === TEXT ? text : (JSON.parse(text as string) as unknown);
    } catch {
      return text;
    }
  });
}

/** `onOpen` is told when the source has turned out to be such a file. */
export function readGguf<T>(
  op: string,
  source: FileSource,
  options: LoadOptions,
  build: Builder<T>,
  onOpen?: () => void,
): Promise<T> {
  return withFile(op, source, { ...options, format: 'gguf' }, 'all', ({ metadata, entries }) => {
    onOpen?.();
    const general = settingsUnder(metadata, 'general.');
    const architecture = general.get('architecture', TEXT);
    rowOf(FAMILIES, 'the architecture', architecture);
    general.allow('type', 'model');
    const description = {
      design: designOf(architecture as keyof typeof FAMILIES, settingsUnder(metadata, `${architecture}.`)),
      layout: layoutOf(new Set(entries.map(({ name }) => name))),
      vocabulary: vocabularyOf(settingsUnder(metadata, 'tokenizer.ggml.'), metadata['tokenizer.chat_template']),
      sampling: readSampling(settingsUnder(metadata, 'general.sampling.'), 'temp', 'penalty_repeat'),
    };
    return build(description, entries);
  });
}
