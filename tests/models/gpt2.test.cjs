const { describeModel, largestDifference, note, readAnswers } = require('./support.cjs');

const { cases, passage } = readAnswers('gpt2');

/** Reads the passage a token at a time, as generation does. */
function scorePassage({ library, model }) {
  let [loss, agreed] = [0, 0];
  for (const [position, next] of passage.ids.slice(1).entries()) {
    library.tidy(() => {
      const logits = model.logits([passage.ids[position]], position);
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
    file: 'bench/suites/models/ports/gpt2.ts',
    className: 'Gpt2',
    activationBytes: 4 * 6 * 2 * 1024 * 768,
    infer: ({ model }) => model.logits(passage.ids, 0),
    inferSmall: ({ model }) => model.logits([464], 0),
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

    test.each(cases)("continues $prompt with PyTorch's 32 greedy tokens", ({ ids, greedy }) => {
      const { library, model } = subject;
      const choose = (unread, start) => library.tidy(() => model.logits(unread, start).argmax().item());
      const actual = [choose(ids, 0)];
      while (actual.length < 32) actual.push(choose(actual.slice(-1), ids.length + actual.length - 1));
      expect(actual).toEqual(greedy);
    });

    test("has PyTorch's logits after a long prompt", () => {
      const actual = subject.library.tidy(() => subject.model.logits(passage.ids, 0).toArray());
      expect(largestDifference(actual, subject.expected.tensors.passageLogits.toArray())).toBeLessThan(1e-2);
    });
  },
);
