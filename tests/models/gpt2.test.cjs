const { describeSite, openModel } = require('../support/browser/demo-site.cjs');
const { describeModel, largestDifference, note, readAnswers, runScript } = require('./support.cjs');

const { folder, cases, passage } = readAnswers('gpt2');

const textOf = (writing) => [...writing].at(-1)?.text ?? '';

/** Reads the passage a token at a time, as generation does. */
function scorePassage({ library, demo }) {
  let [loss, agreed] = [0, 0];
  for (const [position, next] of passage.ids.slice(1).entries()) {
    library.tidy(() => {
      const logits = demo.model.logits([passage.ids[position]], position);
      loss -= logits.logSoftmax().get(next);
      agreed += Number(logits.argmax().item() === passage.likeliest[position]);
    });
  }
  const count = passage.ids.length - 1;
  return { count, perplexity: Math.exp(loss / count), agreement: agreed / count };
}

describeModel(
  {
    name: 'gpt2',
    file: 'demo/text/writer.ts',
    className: 'Writer',
    activationBytes: 4 * 6 * 2 * 1024 * 768,
    infer: ({ demo }) => demo.model.logits(passage.ids, 0),
    inferSmall: ({ demo }) => demo.model.logits([464], 0),
  },
  (subject) => {
    test("has PyTorch's perplexity on a passage", () => {
      const { count, perplexity, agreement } = scorePassage(subject);
      note(`perplexity on ${count} tokens: ${perplexity.toFixed(2)}, and PyTorch's ${passage.perplexity.toFixed(2)}`);
      note(`the same likeliest token: ${(agreement * 100).toFixed(1)}%`);
      expect(Math.abs(perplexity / passage.perplexity - 1)).toBeLessThan(subject.precision === 'int8' ? 0.03 : 1e-3);
      expect(agreement).toBeGreaterThan(subject.precision === 'int8' ? 0.95 : 0.99);
    }, 120_000);

    if (subject.precision === 'int8') return;

    test.each(cases)("continues $prompt with PyTorch's 32 greedy tokens", ({ prompt, ids, greedy, text }) => {
      const { library, demo } = subject;
      expect(demo.tokenizer.encode(prompt).ids).toEqual(ids);
      const choose = (unread, start) => library.tidy(() => demo.model.logits(unread, start).argmax().item());
      const actual = [choose(ids, 0)];
      while (actual.length < 32) actual.push(choose(actual.slice(-1), ids.length + actual.length - 1));
      expect(actual).toEqual(greedy);
      expect(textOf(demo.write(prompt, { temperature: 0, topK: 1, seed: 0, maxTokens: 32 }))).toBe(text);
    });

    test("has PyTorch's logits after a long prompt", () => {
      const actual = subject.library.tidy(() => subject.demo.model.logits(passage.ids, 0).toArray());
      expect(largestDifference(actual, subject.expected.tensors.passageLogits.toArray())).toBeLessThan(1e-2);
    });

    test('samples the same text from the same seed, and another from another', () => {
      const sample = (seed) => textOf(subject.demo.write('The', { temperature: 1, topK: 40, seed, maxTokens: 12 }));
      expect(sample(1)).toBe(sample(1));
      expect(sample(1)).not.toBe(sample(2));
    });

    test('refuses a prompt that is longer than its context', () => {
      const writing = subject.demo.write(' word'.repeat(1025), { temperature: 0, topK: 1, seed: 0, maxTokens: 1 });
      expect(() => writing.next()).toThrow('1025 tokens');
    });
  },
);

test('the script continues a prompt', () => {
  const { prompt, text } = cases[1];
  const flags = ['--from', folder, '--temperature', '0', '--tokens', '32'];
  expect(runScript('demo/text/generate.ts', prompt, ...flags)).toBe(`${prompt}${text}\n`);
});

describeSite('the text page', { '/model/': folder }, (site) => {
  test("streams PyTorch's text, stops when told, and shows markup as text", async () => {
    const page = await openModel(site, 'text', { isolated: true });
    const finished = () => page.locator('#write:enabled').waitFor();
    await page.fill('#prompt', cases[1].prompt);
    await page.fill('#temperature', '0');
    await page.fill('#tokens', '32');
    await page.click('#write');
    await finished();
    expect(await page.textContent('#written')).toBe(cases[1].text);
    expect(await page.textContent('#timing')).toMatch(/^32 tokens, [\d.]+ a second$/);

    await page.fill('#prompt', `<b>${cases[1].prompt}`);
    await page.fill('#tokens', '900');
    await page.click('#write');
    await page.locator('#timing', { hasText: 'tokens' }).waitFor();
    await page.click('#stop');
    await finished();
    expect(Number.parseInt(await page.textContent('#timing'))).toBeLessThan(900);
    expect(await page.textContent('#echo')).toBe(`<b>${cases[1].prompt}`);
  }, 120_000);
});
