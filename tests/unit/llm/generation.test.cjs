const { grad, memory, tensor, tidy } = require('flattensor');
const { loadLanguageModel } = require('flattensor/llm');

const { expectError, usage } = require('../../support/checks/expect.cjs');
const { expectRejection } = require('../../support/files/files.cjs');
const { bigramModel, bytesOf, collect, randomModel, recitingModel, TOKENS } = require('../../support/llm/models.cjs');
const { ggufOf, useModels } = require('../../support/llm/sources.cjs');

const open = useModels();
const reciting = (text, options) => open(ggufOf(recitingModel(bytesOf(text))), options);
/** It has no end token, so it goes on for as long as it may. */
const ENDLESS = ggufOf(randomModel(), {
  'tokenizer.ggml.eos_token_id': undefined,
  'tokenizer.ggml.tokens': ['a', 'b'],
});
const GREEDY = { temperature: 0, maxTokens: 8 };
const promptOf = (length, step = 7) => Array.from({ length }, (_, index) => (index * step) % 250);

describe('pieces', () => {
  test('each token is a piece, no character is split, and the last piece alone says why it ends', async () => {
    const { pieces, texts, tokens } = await collect((await reciting('aé中🙂!')).generate('?'));
    expect(texts).toEqual(['a', '', 'é', '', '', '中', '', '', '', '🙂', '!', '']);
    expect(tokens).toEqual([...bytesOf('aé中🙂!'), TOKENS.end]);
    expect(pieces.filter((piece) => 'finishReason' in piece)).toEqual([
      { text: '', token: TOKENS.end, finishReason: 'stop' },
    ]);
  });

  test('bytes that make no character are given as they would be detokenised', async () => {
    const tokens = [0xe4, 0x61, 0x80, 0x81, 0xf0, 0x9f, 263, 0x99, 0x82, 0xc3];
    const model = await open(ggufOf(recitingModel(tokens)));
    expect((await collect(model.generate('?'))).text).toBe('\ufffda\ufffd\ufffd🙂\ufffd');
    expect(model.detokenize(tokens)).toBe('\ufffda\ufffd\ufffd🙂\ufffd');
  });

  test.each([
    [{ maxTokens: 3 }, ['a', 'b', 'c'], 'length'],
    [{ stop: 'cd' }, ['a', 'b', '', ''], 'stop'],
    [{ stop: ['d', 'bcd'] }, ['a', '', '', ''], 'stop'],
    [{ stop: ['bcx', 'é'] }, ['a', '', '', 'bcd', '', ''], 'stop'],
    [{ stop: ['bcx'], maxTokens: 3 }, ['a', '', 'bc'], 'length'],
    [{ stop: 'c', maxTokens: 3 }, ['a', 'b', ''], 'stop'],
    [{ stop: ['é!'] }, ['a', 'b', 'c', 'd', '', '', 'é'], 'stop'],
  ])('with %j they are %j, and end for %s', async (options, texts, finishReason) => {
    expect(await collect((await reciting('abcdé')).generate('?', options))).toMatchObject({ texts, finishReason });
  });

  test('the context ends a generation, and a longer prompt is refused with both numbers', async () => {
    const model = await reciting('abcdef', { context: 5 });
    expect(await collect(model.generate('??'))).toMatchObject({ text: 'abc', finishReason: 'context' });
    expect(await collect(model.generate('?????'))).toMatchObject({ text: 'a', finishReason: 'context' });
    await expectRejection(() => collect(model.generate('???????')), 'LIMIT', 'has 7 tokens, but the context is 5');
    expectError(() => model.logits(promptOf(6)), 'LIMIT', /6 tokens.* 5/);
  });
});

describe('sampling', () => {
  const SHARES = [0.4, 0.3, 0.2, 0.1];
  const FOUR = bigramModel(() => SHARES.map(Math.log));
  const normalised = (shares) => shares.map((share) => share / shares.reduce((sum, each) => sum + each));

  test.each([
    [{ temperature: 1 }, SHARES],
    [{ temperature: 0.5 }, SHARES.map((share) => share ** 2)],
    [{}, SHARES.map((share) => share ** 1.25)],
    [{ temperature: 1, topK: 2 }, [4, 3, 0, 0]],
    [{ temperature: 1, topP: 0.75 }, [4, 3, 2, 0]],
    [{ temperature: 1, topK: 3, topP: 0.75 }, [4, 3, 0, 0]],
    [{ temperature: 1, topK: 1e6, topP: 0 }, [1, 0, 0, 0]],
    [{ temperature: 1e-300 }, [1, 0, 0, 0]],
  ])('%j draws in the proportions %j', async (options, proportions) => {
    const { tokens } = await collect(
      (await open(ggufOf(FOUR))).generate([0], { seed: 1, maxTokens: 1000, ...options }),
    );
    for (const [token, share] of normalised(proportions).entries()) {
      const found = tokens.filter((each) => each === token).length / 1000;
      expect(Math.abs(found - share)).toBeLessThanOrEqual(3.5 * Math.sqrt((share * (1 - share)) / 1000));
    }
  });

  test('topP finds a nucleus of many tokens', async () => {
    const model = await open(ggufOf(bigramModel(() => Array.from({ length: 200 }, (_, token) => -token * 1e-5))));
    const { tokens } = await collect(model.generate([0], { topP: 0.4975, seed: 1, maxTokens: 1000 }));
    expect(Math.max(...tokens)).toBe(99);
  });

  test('a seed repeats its choices', async () => {
    const model = await open(ggufOf(FOUR));
    const draw = async (seed) => (await collect(model.generate([0], { seed, maxTokens: 40 }))).tokens;
    expect(await draw(5)).toEqual(await draw(5n));
    expect(await draw(5)).not.toEqual(await draw(6));
    expect(await draw()).not.toEqual(await draw());
  });

  test.each([
    [
      [6, 5, 4, 1],
      [1, 2, 0, 0],
    ],
    [
      [-2, -2.5, -3, -7],
      [1, 2, 0, 0],
    ],
  ])('a penalty lowers each of the logits %j once, also for the prompt', async (logits, tokens) => {
    const model = await open(ggufOf(bigramModel(() => logits)));
    const options = { temperature: 0, repetitionPenalty: 2, maxTokens: 4 };
    expect((await collect(model.generate([0, 0], options))).tokens).toEqual(tokens);
  });

  test("the file's own advice is the default", async () => {
    const model = await open(ggufOf(FOUR, { 'general.sampling.top_k': 2 }));
    const drawn = async (topK) =>
      new Set((await collect(model.generate([0], { topK, seed: 1, maxTokens: 200 }))).tokens);
    expect([(await drawn(undefined)).size, (await drawn(0)).size]).toEqual([2, 4]);
  });

  test('a logit that is no number is an error', async () => {
    const model = await open(ggufOf(bigramModel(() => [0, NaN])));
    await expect(collect(model.generate([0], GREEDY))).rejects.toMatchObject({ code: 'FORMAT' });
  });
});

describe('the cache', () => {
  const alone = async (prompt, options = GREEDY) =>
    (await collect((await open(ENDLESS)).generate(prompt, options))).tokens;

  async function run(model, prompt) {
    const reports = [];
    const { tokens } = await collect(
      model.generate(prompt, { ...GREEDY, onProgress: (report) => reports.push(report) }),
    );
    expect(new Set(reports.map(({ total }) => total))).toEqual(new Set([prompt.length]));
    expect(tokens).toEqual(await alone(prompt));
    return { tokens, loaded: reports.map(({ loaded }) => loaded) };
  }

  test('a prompt is read in pieces, and only from where it leaves the last one', async () => {
    const [model, prompt] = [await open(ENDLESS), promptOf(250)];
    const first = await run(model, prompt);
    expect(first.loaded).toEqual([0, 128, 250]);
    tidy(() => void model.logits([1, 2, 3]));
    expect((await run(model, [...prompt, ...first.tokens, ...promptOf(300, 3)])).loaded).toEqual([257, 385, 513, 558]);
    expect((await run(model, [...prompt.slice(0, 100), 1, 2])).loaded).toEqual([100, 102]);
    expect((await run(model, prompt.slice(0, 50))).loaded).toEqual([49, 50]);
  });

  test('it takes memory only as tokens arrive', async () => {
    const model = await open(ENDLESS, { context: 2 ** 30 });
    const before = usage();
    await collect(model.generate(promptOf(300), GREEDY));
    // Two layers of keys and values, each with two heads of eight float32.
    expect(usage()).toEqual({ tensors: before.tensors, bytes: before.bytes + 512 * 2 * 2 * 2 * 8 * 4 });
  });

  test('another task can abort between the pieces of a prompt, and what was read is kept', async () => {
    const [model, controller, prompt] = [await open(ENDLESS), new AbortController(), promptOf(1000)];
    const onProgress = ({ loaded }) => loaded === 128 && setImmediate(() => controller.abort('enough'));
    await expect(collect(model.generate(prompt, { signal: controller.signal, onProgress }))).rejects.toBe('enough');
    const [kept] = (await run(model, prompt)).loaded;
    expect(kept).toBeGreaterThanOrEqual(128);
    expect(kept).toBeLessThan(512);
    await expect(collect(model.generate(prompt, { signal: controller.signal }))).rejects.toBe('enough');
  });

  test('generations that run at once do not disturb each other, and leave nothing behind', async () => {
    const prompts = [promptOf(300), promptOf(280, 3), promptOf(5)];
    const expected = [await alone(prompts[0]), await alone(prompts[1]), await alone(prompts[2])];
    const model = await open(ENDLESS);
    const before = memory().tensors;
    const results = await Promise.all(prompts.map((prompt) => collect(model.generate(prompt, GREEDY))));
    expect(results.map(({ tokens }) => tokens)).toEqual(expected);
    expect(memory().tensors).toBe(before);
  });

  test('an abandoned generation holds nothing, and can still go on', async () => {
    const [model, expected] = [await open(ENDLESS), await alone([9, 8, 7])];
    const abandoned = model.generate([9, 8, 7], GREEDY);
    const { value } = await abandoned.next();
    const before = usage();
    await model.generate([1, 2], GREEDY).next();
    expect(usage()).toEqual(before);
    expect([value.token, ...(await collect(abandoned)).tokens]).toEqual(expected);
    expect(usage()).toEqual(before);
  });

  test('disposal frees everything, and ends the generations that are under way', async () => {
    const before = usage();
    const model = await loadLanguageModel(ENDLESS);
    const generations = [model.generate([1], GREEDY), model.generate([2], GREEDY)];
    for (const generation of [...generations, ...generations]) await generation.next();
    const reading = collect(model.generate(promptOf(400), GREEDY));
    model.dispose();
    model.dispose();
    const outcomes = await Promise.allSettled([reading, ...generations.map(collect)]);
    expect(outcomes.map(({ reason }) => reason.code)).toEqual(Array(3).fill('DISPOSED'));
    expectError(() => model.tokenize('a'), 'DISPOSED');
    expect(usage()).toEqual(before);
  });

  test("it belongs to no tidy, and nothing is recorded on a caller's tape", async () => {
    const [model, expected] = [await open(ENDLESS), await alone([4, 5])];
    const generation = model.generate([4, 5], GREEDY);
    let first;
    const slope = tidy(() =>
      grad((x) => {
        first = generation.next();
        return model.logits([4, 5]).slice(1, 0).mul(x);
      })(tensor(1)).item(),
    );
    expect(slope).toBe(tidy(() => model.logits([4, 5]).get(1, 0)));
    expect([(await first).value.token, ...(await collect(generation)).tokens]).toEqual(expected);
  });
});

test.each([
  [[], {}, 'ARGUMENT', 'at least one token'],
  ['', {}, 'ARGUMENT', 'at least one token'],
  [7, {}, 'ARGUMENT', 'got 7'],
  [[1.5], {}, 'ARGUMENT', 'must be an integer, got 1.5'],
  [[264], {}, 'INDEX', 'token 264 is not in a vocabulary of 264'],
  [[-1], {}, 'INDEX', 'token -1'],
  [[{ role: 'user' }], {}, 'ARGUMENT', 'strings for role and content'],
  [[{ role: 'user', content: '', tools: [] }], {}, 'ARGUMENT', '"tools"'],
  ['a', { max_tokens: 1 }, 'ARGUMENT', 'unknown option'],
  ...Object.entries({
    maxTokens: 0,
    temperature: -1,
    topK: 1.5,
    topP: 2,
    repetitionPenalty: 0,
    stop: [''],
    seed: NaN,
    signal: 1,
  }).map(([key, value]) => ['a', { [key]: value }, 'ARGUMENT', `generate: ${key} must be`]),
])('generate(%j, %j) is refused with %s', async (prompt, options, code, message) => {
  const model = await open(ENDLESS);
  await expectRejection(() => collect(model.generate(prompt, options)), code, message);
});
