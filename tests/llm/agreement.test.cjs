const { tidy } = require('flattensor');

const { useModels } = require('../support/llm/sources.cjs');
const { prose, report, smolFolder } = require('./support.cjs');

const WINDOW = 1024;
const STARTS = [0, 1, 2, 3].map((index) => index * WINDOW);

const open = useModels();

/** The published weights are bfloat16, which widens to float32 exactly. */
async function likeliestTokens(weights) {
  const model = await open(smolFolder(), { weights });
  const ids = model.tokenize(prose());
  return STARTS.flatMap((start) =>
    tidy(() =>
      model
        .logits(ids.slice(start, start + WINDOW))
        .argmax(1)
        .toArray(),
    ),
  );
}

test('int8 agrees with float32 on 94% of the likeliest tokens, over the first 4,096 of Moby Dick', async () => {
  const exact = await likeliestTokens();
  const shares = {};
  for (const weights of ['int8', 'int4']) {
    shares[weights] = (await likeliestTokens(weights)).filter((token, index) => token === exact[index]).length / 4096;
    report(`${weights} agrees on ${(100 * shares[weights]).toFixed(1)}%`);
  }
  expect(shares.int8).toBeGreaterThanOrEqual(0.94);
}, 600_000);
