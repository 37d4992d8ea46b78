// What the standard's own cases for text leave out.
const { tensor } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { expectRejection } = require('../../support/files/files.cjs');
const { outputsOf } = require('../../support/onnx/run-model.cjs');
const { node, onnxModel } = require('../../support/onnx/writer.cjs');

const modelOf = (op, attributes, outputs = ['y']) =>
  onnxModel({ inputs: ['x'], outputs, nodes: [node(op, ['x'], outputs, attributes)] });
const apply = (op, attributes, x, outputs) => outputsOf(modelOf(op, attributes, outputs), () => ({ x: tensor(x) }));

test.each([
  ['a.c', ['a\rc', 'a\u2028c', 'a🙂c'], ['a\nc', 'abcd']],
  ['\\s|x\\S', [' ', '\f', 'x\v', 'x\u00a0'], ['\v', '\u00a0', 'x ']],
  ['[^\\s.]\\-\\@', ['a-@', '\u00a0-@'], ['.-@', ' -@']],
  ['a|ab$', ['a', 'ab'], ['ab\n', 'aa']],
])('the pattern %s has the meaning that RE2 gives it', async (pattern, matching, others) => {
  const { y } = await apply('RegexFullMatch', { pattern }, [...matching, ...others]);
  expect(y).toEqual([...matching.map(() => true), ...others.map(() => false)]);
});

test.each(['(?i)a', '(a)\\1', '(?=a)a', '[[:alpha:]]', '[]a]', '\\pL', '\\Qa\\E', 'a{01}', 'a)(b', '[\\s-x]'])(
  'the pattern %s is refused',
  (pattern) =>
    expectRejection(
      () => loadOnnx(modelOf('RegexFullMatch', { pattern })),
      'UNSUPPORTED',
      'RegexFullMatch with the pattern',
    ),
);

test('StringSplit keeps the gaps in what is left after maxsplit', async () => {
  expect(await apply('StringSplit', { maxsplit: 1 }, ['\ta \n b  c ', ' '], ['y', 'counts'])).toEqual({
    y: [
      ['a', 'b  c'],
      ['', ''],
    ],
    counts: [2n, 0n],
  });
});

test('StringNormalizer changes case letter by letter, and refuses a locale with rules of its own', async () => {
  const attributes = { case_change_action: 'UPPER', stopwords: ['ÉTÉ'], locale: 'de_DE' };
  expect(await apply('StringNormalizer', attributes, ['Grüße', 'été'])).toEqual({ y: ['GRÜßE'] });
  await expectRejection(() => apply('StringNormalizer', { locale: 'tr_TR' }, ['i']), 'UNSUPPORTED', 'tr_TR');
  await expectRejection(() => apply('StringNormalizer', {}, [['a'], ['b']]), 'SHAPE', 'needs one row');
  await expectRejection(() => apply('StringNormalizer', {}, [1]), 'DTYPE', 'needs strings, got float32');
});

test('TfIdfVectorizer weighs the n-grams of text, and refuses a pool that its indexes do not cover', async () => {
  const lengths = { min_gram_length: 1, max_gram_length: 2, max_skip_count: 1, ngram_counts: [0, 1] };
  const attributes = { ...lengths, pool_strings: ['a', 'a', 'b'], ngram_indexes: [0, 1], weights: [0.5, 10] };
  const x = [
    ['a', 'a', 'b'],
    ['b', 'c', 'a'],
  ];
  expect(await apply('TfIdfVectorizer', { ...attributes, mode: 'TFIDF' }, x)).toEqual({
    y: [
      [1, 20],
      [0.5, 0],
    ],
  });
  expect(await apply('TfIdfVectorizer', { ...attributes, mode: 'IDF' }, x)).toEqual({
    y: [
      [0.5, 10],
      [0.5, 0],
    ],
  });
  await expectRejection(
    () => apply('TfIdfVectorizer', { ...attributes, ngram_indexes: [0] }, x),
    'FORMAT',
    'ngram_indexes',
  );
});
