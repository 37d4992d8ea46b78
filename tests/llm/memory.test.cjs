const { statSync } = require('node:fs');

const { inFreshProcess } = require('../support/runtime/fresh-process.cjs');
const { report, smolGguf } = require('./support.cjs');

const CONTEXT = 512;
/** SmolLM2 has 30 layers, with keys and values of 192 numbers each. */
const CACHE_NUMBERS = CONTEXT * 30 * 2 * 192;
/** For each of 128 tokens, a layer makes at most 12 rows of 576 float32 and two of 1,536. */
const PIECE_BYTES = 128 * (12 * 576 + 2 * 1536) * 4;

async function peakOf({ memory }, _, { file, context }) {
  const model = await require('flattensor/llm').loadLanguageModel(file, { context });
  // The second prompt makes the cache grow.
  for (const length of [200, context - 4]) {
    const ids = Array.from({ length }, (_, index) => 100 + index);
    for await (const piece of model.generate(ids, { maxTokens: 4, seed: 1 })) void piece;
  }
  return memory().heapBytes;
}

test.each([
  ['Q4_0', 2],
  ['Q4_K_M', 2],
  ['Q8_0', 2],
  ['F16', 4],
])('%s peaks under 1.25 times its size, plus the cache and the activations of a piece', (recipe, cacheBytes) => {
  const file = smolGguf(recipe);
  const peak = inFreshProcess(peakOf, { file, context: CONTEXT });
  const ratio = (peak - CACHE_NUMBERS * cacheBytes - PIECE_BYTES) / statSync(file).size;
  report(
    `${recipe}: WASM memory peaks at ${(peak / 1e6).toFixed(1)} MB; less those, ${ratio.toFixed(2)} times the file`,
  );
  expect(ratio).toBeLessThan(1.25);
});
