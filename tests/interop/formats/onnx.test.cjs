const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

const fc = require('fast-check');
const { init, tensor } = require('flattensor');

const { useFolders } = require('../../support/files/files.cjs');
const { bitsOf, loadAs } = require('../../support/files/foreign-tensors.cjs');
const { outputsOf } = require('../../support/onnx/run-model.cjs');
const { floats, node, onnxModel, type } = require('../../support/onnx/writer.cjs');
const { onnxPython } = require('./programs.cjs');

const newFolder = useFolders();
beforeAll(() => init());

test('the tensors of models by the onnx package load with the same bits', async () => {
  const folder = newFolder();
  const files = Object.entries(await onnxPython('onnx_files.py', folder));
  expect(files).toHaveLength(5);
  for (const [name, wanted] of files) expect([name, await loadAs(bitsOf, join(folder, name))]).toEqual([name, wanted]);
});

/** Each case is a node's attributes and its input. Gives those that we accept, once they agree with onnxruntime. */
async function expectAgreement(op, dtype, cases) {
  const folder = newFolder();
  const models = cases.map(([attributes, x], index) => {
    const signature = { inputs: { x: type('string') }, outputs: { y: type(dtype) } };
    const results = op === 'StringSplit' ? ['y', 'counts'] : ['y'];
    const model = onnxModel({ ...signature, nodes: [node(op, ['x'], results, attributes)] });
    writeFileSync(join(folder, `${index}.onnx`), model);
    writeFileSync(join(folder, `${index}.json`), JSON.stringify(x));
    return model;
  });
  const accepted = [];
  for (const [index, wanted] of (await onnxPython('onnx_strings.py', folder)).entries()) {
    const [attributes, x] = cases[index];
    const refused = (error) => (error.code === 'UNSUPPORTED' ? undefined : Promise.reject(error));
    const outputs = await outputsOf(models[index], () => ({ x: tensor(x, { dtype: 'string' }) })).catch(refused);
    if (!outputs || !wanted) continue;
    expect({ attributes, x, y: outputs.y }).toEqual({ attributes, x, y: wanted[0] });
    accepted.push(outputs.y);
  }
  return accepted;
}

const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: 1, numRuns });
const joined = (pieces, maxLength, minLength = 0) =>
  fc.array(fc.constantFrom(...pieces), { minLength, maxLength }).map((each) => each.join(''));

test('a pattern that we accept matches what it does in RE2', async () => {
  const pieces = String.raw`a b . - é 🙂 ^ $ | * + ? {2} {01} {,1} ( (?: ) [ [^ ] [a-] [\s] [^.] \s \S \w \W \d \b \B \. \- \] \n \v \x61 \pL \p{Ll} \1 \z`;
  const letters = ['', 'a', 'b', '1', '.', '-', ']', ' ', '\n', '\r', '\v', '\u00a0', '\u2028', 'é', '🙂'];
  const texts = letters.flatMap((first) => letters.map((second) => first + second));
  const cases = sample(joined(pieces.split(' '), 5, 1), 1500).map((pattern) => [{ pattern }, texts]);
  const accepted = await expectAgreement('RegexFullMatch', 'bool', cases);
  expect(accepted.filter((matches) => matches.includes(true)).length).toBeGreaterThan(150);
});

test('StringSplit splits as onnxruntime does', async () => {
  const attributes = fc.record(
    { delimiter: fc.constantFrom('', '-', '--'), maxsplit: fc.nat(3) },
    { requiredKeys: [] },
  );
  const texts = fc.array(joined(['a', 'é', '-', ' '], 8, 1), { minLength: 1, maxLength: 3 });
  const cases = sample(fc.tuple(attributes, texts), 200);
  expect(await expectAgreement('StringSplit', 'string', cases)).toHaveLength(cases.length);
});

test('TfIdfVectorizer counts and weighs as onnxruntime does', async () => {
  const pool = { pool_strings: [...'ababbaaaabaabb'], ngram_counts: [0, 2, 8], ngram_indexes: [3, 0, 6, 1, 5, 2, 4] };
  const attributes = fc.record({
    mode: fc.constantFrom('TF', 'IDF', 'TFIDF'),
    min_gram_length: fc.constantFrom(1, 2),
    max_gram_length: fc.constantFrom(2, 3),
    max_skip_count: fc.nat(3),
    weights: fc.constantFrom(undefined, floats([1, 2, 3, 4, 5, 6, 7])),
  });
  const row = fc.array(fc.constantFrom(...'abc'), { minLength: 7, maxLength: 7 });
  const cases = sample(
    fc.tuple(
      attributes.map((each) => ({ ...each, ...pool })),
      fc.oneof(row, fc.tuple(row, row)),
    ),
    100,
  );
  expect(await expectAgreement('TfIdfVectorizer', 'float32', cases)).toHaveLength(cases.length);
});
