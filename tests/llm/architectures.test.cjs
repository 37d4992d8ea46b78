const { readdirSync } = require('node:fs');
const { join, parse } = require('node:path');

const { load, tidy } = require('flattensor');

const { useModels } = require('../support/llm/sources.cjs');
const { smallModels } = require('./support.cjs');

const open = useModels();
const folder = smallModels();
const SOURCES = readdirSync(folder).filter((name) => /^[^.]+(\.gguf)?$/.test(name) && name !== 'splitters');

test.each(SOURCES)("%s gives transformers' logits, within 1e-4 of the largest", async (source) => {
  const { ids, logits } = (await load(join(folder, `${parse(source).name}.safetensors`))).tensors;
  const model = await open(join(folder, source));
  const error = tidy(() => model.logits(ids.toArray()).sub(logits).abs().max().div(logits.abs().max()).item());
  expect(error).toBeLessThan(1e-4);
});
