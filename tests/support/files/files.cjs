const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const { load, save, tensor, TensorError, tidy } = require('flattensor');

const { seededValues, usage } = require('../checks/expect.cjs');

/** `start()` must reject with a TensorError of this code, and leak nothing. Returns the error. */
async function expectRejection(start, code, message = '') {
  const before = usage();
  const error = await start().then(
    () => 'no error',
    (reason) => reason,
  );
  expect(error).toBeInstanceOf(TensorError);
  expect({ code: error.code, message: error.message }).toEqual({ code, message: expect.stringMatching(message) });
  expect(usage()).toEqual(before);
  return error;
}

/** Saves the tensors that `make` returns, and frees them. */
function saved(make, options) {
  let saving;
  tidy(() => void (saving = save(make(), options)));
  return saving;
}

/** A file of float32 tensors named t0, t1 and so on, and the values in it. */
async function sampleFile({ count = 4, size = 2 ** 16, format = 'ften', seed = 1 } = {}) {
  const values = {};
  for (let index = 0; index < count; index++) values[`t${index}`] = seededValues(size, 1000 * seed + index);
  const make = () => Object.fromEntries(Object.entries(values).map(([name, array]) => [name, tensor(array)]));
  return { values, body: await saved(make, { format }) };
}

/** Loading must give exactly these typed arrays, or those that `options.names` picks, and leak nothing. */
async function expectLoaded(source, values, options) {
  const before = usage();
  const file = await load(source, options);
  const names = options?.names ?? Object.keys(values);
  expect(Object.keys(file.tensors).sort()).toEqual([...names].sort());
  const differing = names.filter(
    (name) => !Buffer.from(file.tensors[name].toTypedArray().buffer).equals(Buffer.from(values[name].buffer)),
  );
  expect(differing).toEqual([]);
  file.dispose();
  expect(usage()).toEqual(before);
}

/** Returns a function that makes folders, which are removed after the tests. */
function useFolders() {
  const folders = [];
  afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));
  return () => folders[folders.push(mkdtempSync(join(tmpdir(), 'flattensor-'))) - 1];
}

/** What a file holds, as plain data. Strings are given as their bytes. */
async function contentsOf(source, options) {
  const file = await load(source, options);
  const tensors = Object.entries(file.tensors).map(([name, each]) => {
    const values = tidy(() => each.reshape([each.size]).toArray({ raw: true }));
    return [name, { dtype: each.dtype, shape: each.shape, requiresGrad: each.requiresGrad, values }];
  });
  file.dispose();
  return { format: file.format, metadata: file.metadata, tensors: Object.fromEntries(tensors) };
}

const row = (dtype, values, shape = [values.length], requiresGrad = false) => [
  dtype,
  { dtype, shape, requiresGrad, values },
];

/** A tensor of each dtype, at the ends of its range, in the form that `contentsOf` gives. */
const EVERY_DTYPE = Object.fromEntries([
  row('bool', [true, false, true]),
  row('int8', [-128, 127]),
  row('uint8', [], [0, 3]),
  row('int16', [-32768], []),
  row('uint16', [0, 65535]),
  row('int32', [-(2 ** 31), 2 ** 31 - 1]),
  row('uint32', [1, 2 ** 32 - 1]),
  row('int64', [-(2n ** 63n), 2n ** 63n - 1n]),
  row('uint64', [1n, 2n ** 64n - 1n]),
  row('float16', [65504, -(2 ** -24)]),
  row('bfloat16', [2 ** 127, -1.5]),
  row('float32', [1.5, -0, NaN, Infinity, -Infinity, 2 ** -149], [2, 3], true),
  row('float64', [Math.PI, Number.MAX_VALUE, 5e-324, -1, 0.1]),
  row(
    'string',
    [[0xc3, 0xa9], [], [0, 0xff, 0], [0x61]].map((bytes) => Uint8Array.from(bytes)),
    [2, 2],
  ),
]);

/** The reverse of `contentsOf`, for its `tensors`. */
const tensorsOf = (described) =>
  Object.fromEntries(
    Object.entries(described).map(([name, { values, ...options }]) => [name, tensor(values, options)]),
  );

/** A stream of unknown length that gives the bytes in pieces of one size. */
function streamOf(bytes, pieceBytes = bytes.length) {
  let position = 0;
  return new ReadableStream({
    pull(controller) {
      if (position >= bytes.length) controller.close();
      else controller.enqueue(bytes.subarray(position, (position += pieceBytes)));
    },
  });
}

module.exports = {
  contentsOf,
  EVERY_DTYPE,
  expectLoaded,
  expectRejection,
  sampleFile,
  saved,
  streamOf,
  tensorsOf,
  useFolders,
};
