const { readdirSync } = require('node:fs');
const { join } = require('node:path');

const { useModels } = require('../support/llm/sources.cjs');
const { llama, prose, readJson, smallModels, smolFolder, smolGguf, smolReference } = require('./support.cjs');
const TEXTS = require('./texts.json');

const open = useModels();
const small = (...parts) => join(smallModels(), ...parts);

describe.each([
  ['SmolLM2', smolGguf('Q4_0')],
  ['SentencePiece', small('mistral.gguf')],
  ['SentencePiece with no first space', small('gemma3.gguf')],
  ...readdirSync(small('splitters')).map((name) => [`byte pairs, cut as in ${name}`, small('splitters', name)]),
])('%s', (name, file) => {
  test("gives llama.cpp's ids", async () => {
    const model = await open(file);
    const specials = '<s>a</s> b<|im_start|>user\n c <|im_end|><|endoftext|>';
    // llama.cpp is slow to start with a large vocabulary.
    const short = name === 'SmolLM2' ? [TEXTS.join('<|im_end|>')] : TEXTS;
    for (const text of [...short, specials, TEXTS.join('') + prose()]) {
      const { stdout } = llama('tokenize', ['--model', file, '--stdin', '--ids', '--no-escape', '--log-disable'], text);
      expect(model.tokenize(text)).toEqual(JSON.parse(stdout));
    }
  });
});

test.each([
  ['SmolLM2', smolFolder(), smolReference()],
  ...['qwen2', 'mistral', 'gemma3'].map((name) => [name, small(name), small(`${name}.json`)]),
])("the folder of %s gives transformers' ids, for texts and for a chat", async (_, folder, reference) => {
  const [model, { texts, messages, chat }] = [await open(folder), readJson(reference)];
  expect(TEXTS.map((text) => model.tokenize(text))).toEqual(texts);
  expect(model.tokenize(messages)).toEqual(chat);
});
