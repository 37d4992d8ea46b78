// Builds NumPy's less usual files, and checks what they load as.
const { zipSync } = require('fflate');
const { inspect, load } = require('flattensor');

const { usage } = require('../checks/expect.cjs');
const { streamOf } = require('./files.cjs');
const { bytes, npyFile, u16, u32 } = require('./foreign-files.cjs');
const { mapValues } = require('./foreign-tensors.cjs');

const zipOf = (members, level = 6) => bytes(zipSync(members, { level, mtime: '2000-01-01' }));

/** A .npy file whose `descr` is any Python literal. */
function npyOf(descr, shape, data, { isFortran, version } = {}) {
  const header = `{'descr': ${descr}, 'fortran_order': ${isFortran ? 'True' : 'False'}, 'shape': ${shape}}\n`;
  return npyFile('', '', data, { header, version });
}

/** Python's pickle of None. */
const PICKLE = bytes(0x80, 4, 'N.');

/** One array of each unusual kind, as the members of an archive. Joined, they are one file. */
const NUMPY_SAMPLES = {
  'records.npy': npyOf(
    `[(('t', 'a'), '>u2'), ('', '|V1'), ('b', [('c', 'S1'), ('d', 'B', (2,))], (2,))]`,
    '(2, 1)',
    Buffer.alloc(18, 'ab'),
    { isFortran: true },
  ),
  commas: npyOf(`u'<f,(2,)?,' "M8[s]"`, '(1L,)', Buffer.alloc(14, 1)),
  'dates.npy': npyFile('<M8[D]', '(1,)', u32(1, 0)),
  'twice.npy': bytes(npyFile('half', '(2,)', u16(1, 2)), npyFile('c', '()', 'a')),
  'objects.npy': npyFile('|O', '()', PICKLE),
};

/**
 * From bytes and from a stream, or else from `sources`, the file must give these values in this order, and skip these
 * names for reasons that match. `inspect` must agree, each name must load alone, and nothing may leak.
 */
async function expectArrays(file, values, reasons = {}, sources = [() => file, () => streamOf(file, 5)]) {
  const before = usage();
  const skipped = Object.entries(reasons).map(([name, reason]) => ({ name, reason: expect.stringMatching(reason) }));
  const read = async (source, options) => {
    const loaded = await load(source, options);
    const tensors = Object.entries(loaded.tensors).map(([name, { dtype, shape }]) => ({ name, dtype, shape }));
    const found = Object.entries(mapValues(loaded.tensors, (x) => x.toArray()));
    loaded.dispose();
    return { found, listed: { tensors, skipped: loaded.skipped } };
  };
  for (const source of sources) {
    const { found, listed } = await read(source());
    expect([found, listed.skipped ?? []]).toEqual([Object.entries(values), skipped]);
    expect(await inspect(source())).toEqual({ format: expect.any(String), metadata: {}, ...listed });
    for (const entry of found) expect((await read(source(), { names: [entry[0]] })).found).toEqual([entry]);
  }
  expect(usage()).toEqual(before);
}

module.exports = { expectArrays, npyOf, NUMPY_SAMPLES, PICKLE, zipOf };
