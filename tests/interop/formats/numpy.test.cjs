// Unusual NumPy files, with np.load as the judge.
const { load } = require('flattensor');

const { streamOf } = require('../../support/files/files.cjs');
const { bitsOf, mapValues } = require('../../support/files/foreign-tensors.cjs');
const { python } = require('./programs.cjs');

async function outcomeOf(source) {
  try {
    const file = await load(source);
    const outcome = { tensors: mapValues(file.tensors, bitsOf), skipped: file.skipped?.map(({ name }) => name) ?? [] };
    file.dispose();
    return outcome;
  } catch (error) {
    if (error.code !== 'FORMAT') throw error;
    // np.load refuses pickles too.
    return /cannot be read/.test(error.message) && !/pickle/.test(error.message) ? 'no dtype' : 'refused';
  }
}

/** A lone array that NumPy reads and no tensor holds must be refused for that, and not as damaged. */
function wantedOf({ tensors, skipped }) {
  if (Object.keys(tensors).length > 0) return { tensors, skipped };
  return skipped.length > 0 ? 'no dtype' : 'refused';
}

test('a spelling of a dtype loads if np.load takes it, with the same bits', async () => {
  const cases = await python('numpy_files.py', 'spellings');
  expect(cases.filter((each) => wantedOf(each).tensors).length).toBeGreaterThan(400);
  for (const each of cases)
    expect([each.label, await outcomeOf(Buffer.from(each.hex, 'hex'))]).toEqual([each.label, wantedOf(each)]);
});

test('records, several arrays in a file and mixed archives load with the same bits', async () => {
  const cases = await python('numpy_files.py', 'contents');
  expect(cases.length).toBeGreaterThan(60);
  for (const { label, hex, tensors, skipped } of cases) {
    const file = Buffer.from(hex, 'hex');
    for (const source of [file, streamOf(file, 101)])
      expect([label, await outcomeOf(source)]).toEqual([label, { tensors, skipped }]);
  }
});
