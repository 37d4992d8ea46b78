const { join } = require('node:path');

const { tensor, tidy } = require('flattensor');
const { crossEntropy } = require('flattensor/nn');

const { useModels } = require('../support/llm/sources.cjs');
const { llama, prose, proseFile, report, smallModels, smolGguf } = require('./support.cjs');

const CONTEXT = 512;
const CHUNKS = 4;

const open = useModels();

/** As llama-perplexity: each chunk starts with the model's first token, if it has one, and its second half is scored. */
function perplexityOf(model) {
  const [ids, first] = [model.tokenize(prose()), model.tokenize('')];
  let sum = 0;
  for (let start = 0; start < CHUNKS * CONTEXT; start += CONTEXT) {
    const chunk = [...first, ...ids.slice(start + first.length, start + CONTEXT)];
    const targets = chunk.slice(CONTEXT / 2 + 1);
    sum += tidy(() =>
      crossEntropy(model.logits(chunk).slice([CONTEXT / 2, -1]), tensor(targets, { dtype: 'int32' })).item(),
    );
  }
  return Math.exp(sum / CHUNKS);
}

// The small models show that llama.cpp reads each architecture's file as we do.
const FILES = [
  ...['llama', 'mistral', 'qwen2', 'qwen3', 'gemma3'].map((name) => [name, 0.02, join(smallModels(), `${name}.gguf`)]),
  ...['Q8_0', 'Q4_0', 'Q4_K_M'].map((recipe) => [recipe, 1, smolGguf(recipe)]),
];

test.each(FILES)("%s is within %f%% of llama.cpp's", async (name, percent, file) => {
  const sizes = ['--ctx-size', CONTEXT, '--batch-size', CONTEXT, '--chunks', CHUNKS, '--threads', 1].map(String);
  const { stdout, stderr } = llama('perplexity', ['--model', file, '--file', proseFile(), ...sizes]);
  const theirs = Number(/Final estimate: PPL = ([\d.]+)/.exec(stdout + stderr)[1]);
  const ours = perplexityOf(await open(file));
  report(`${name}: a perplexity of ${ours.toFixed(3)}, and in llama.cpp ${theirs.toFixed(3)}`);
  expect(Math.abs(ours / theirs - 1)).toBeLessThan(percent / 100);
});
