const { collect } = require('../support/llm/models.cjs');
const { useModels } = require('../support/llm/sources.cjs');
const { readJson, smolFolder, smolGguf, smolReference } = require('./support.cjs');

const open = useModels();

test.each([
  ['its folder', smolFolder()],
  ['a float16 GGUF file', smolGguf('F16')],
])("SmolLM2 gives transformers' greedy tokens from %s", async (_, source) => {
  const model = await open(source);
  for (const { prompt, options, tokens, text } of readJson(smolReference()).replies) {
    expect(await collect(model.generate(prompt, { ...options, temperature: 0 }))).toMatchObject({ tokens, text });
  }
});
