const { HOSTILE, run, UNSAFE } = require('../../support/files/command-line.cjs');
const { useFolders } = require('../../support/files/files.cjs');
const { fillFolder } = require('../../support/files/folders.cjs');
const { bytesOf, collect, randomModel, recitingModel } = require('../../support/llm/models.cjs');
const { ggufOf, useModels } = require('../../support/llm/sources.cjs');

const newFolder = useFolders();
const open = useModels();
const HI = ggufOf(recitingModel(bytesOf('Hi!')));

const chat = (file, input, ...args) =>
  run(fillFolder(newFolder(), { 'model.gguf': file }), ['chat', 'model.gguf', '--threads', '1', ...args], {
    prepare: ({ stdin }) => stdin.end(input),
  });

test('each line is a turn of one conversation', async () => {
  // Its replies are letters, which depend on all that came before.
  const letters = randomModel();
  letters.weights['lm_head.weight'].values.fill(0, 0, 97 * 32).fill(0, 123 * 32);
  const model = await open(ggufOf(letters));
  const messages = [{ role: 'system', content: 'Be brief.' }];
  for (const content of ['One', 'Two']) {
    const { text } = await collect(
      model.generate([...messages, { role: 'user', content }], { temperature: 0, maxTokens: 9 }),
    );
    messages.push({ role: 'user', content }, { role: 'assistant', content: text });
  }
  const options = ['--system', 'Be brief.', '--temperature', '0', '--max-tokens', '9'];
  expect(await chat(ggufOf(letters), '\ufeffOne\r\n\r\nTwo', ...options)).toEqual({
    code: 0,
    out: `${messages[2].content}\n${messages[4].content}\n`,
    error: 'The reply was cut off at --max-tokens.\n'.repeat(2),
  });
});

test('a reply cannot steer the terminal', async () => {
  const { out } = await chat(ggufOf(recitingModel([...new Set(bytesOf(`${HOSTILE.trimEnd()}\r`))])), 'Hello\n');
  expect(out).toMatch(/^\\u001b\]0;tile\\u0007\\u009b\\u202e\\u000d\n$/);
  expect(out).not.toMatch(UNSAFE);
});

test('old turns make room for new ones, and a message that cannot fit is an error', async () => {
  expect(await chat(HI, 'a\nb\nc\n', '--context', '64')).toEqual({
    code: 0,
    out: 'Hi!\n'.repeat(3),
    error: 'The earliest turns were dropped, to make room.\n',
  });
  expect(await chat(HI, 'x'.repeat(100), '--context', '64')).toEqual({
    code: 1,
    out: '',
    error: 'flattensor: generate: the prompt has 119 tokens, but the context is 64\n',
  });
});

test.each([['--context', 'many'], ['--temperature', ''], ['--max-tokens', '0'], ['--weights', 'int3'], ['--json']])(
  '%s %s is a wrong command line',
  async (...args) => {
    expect(await chat(HI, '', ...args)).toMatchObject({ code: 2, error: expect.stringContaining(args[0]) });
  },
);
