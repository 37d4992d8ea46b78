const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const { load, save, tensor, TensorError, tidy } = require('flattensor');

const { seededValues, usage } = require('./expect.cjs');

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

/** A safetensors file from a header, as an object or as text, and its data. */
function safetensorsFile(header, data = []) {
  const json = Buffer.from(typeof header === 'string' ? header : JSON.stringify(header));
  const prefix = Buffer.alloc(8);
  prefix.writeBigUInt64LE(BigInt(json.length));
  return Buffer.concat([prefix, json, Buffer.from(data)]);
}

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

module.exports = { expectLoaded, expectRejection, safetensorsFile, sampleFile, saved, streamOf, useFolders };
