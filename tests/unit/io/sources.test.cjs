const { createReadStream, renameSync, utimesSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { PassThrough } = require('node:stream');
const { pathToFileURL } = require('node:url');

const { inspect, load, loadTensor, tensor, tidy, zeros } = require('flattensor');

const { usage } = require('../../support/checks/expect.cjs');
const {
  contentsOf,
  expectLoaded,
  expectRejection,
  sampleFile,
  saved,
  streamOf,
  useFolders,
} = require('../../support/files/files.cjs');

const newFolder = useFolders();

describe.each(['ften', 'safetensors'])('%s', (format) => {
  let body, values, path, other;
  beforeAll(async () => {
    ({ body, values } = await sampleFile({ format, count: 3, size: 600_001 }));
    other = await sampleFile({ format, count: 3, size: 600_001, seed: 2 });
    path = join(newFolder(), 'poids modèle #1?.NPY');
    writeFileSync(path, body);
  });
  const within = (buffer) => {
    new Uint8Array(buffer).set(body, 3);
    return new DataView(buffer, 3, body.length);
  };

  test.each([
    ['an ArrayBuffer', () => body.buffer],
    ['a view at an odd offset', () => within(new ArrayBuffer(body.length + 9))],
    ['shared memory', () => within(new SharedArrayBuffer(body.length + 9))],
    ['a path with spaces, accents and a wrong extension', () => path],
    ['a file URL', () => pathToFileURL(path)],
    ['a file URL as text', () => pathToFileURL(path).href],
    ['a Blob', () => new Blob([body])],
    ['a Response', () => new Response(body)],
    ['a web stream', () => streamOf(body, 65_537)],
    ['a Node stream', () => createReadStream(path)],
  ])('loads from %s, in whole or in part', async (_, source) => {
    const reports = [];
    await expectLoaded(source(), values, { onProgress: (report) => reports.push(report) });
    expect(reports.at(-1)).toEqual({ loaded: body.length, total: body.length });
    await expectLoaded(source(), values, { names: ['t2', 't0'] });
    expect((await inspect(source())).tensors.map(({ name }) => name)).toEqual(['t0', 't1', 't2']);
  });

  test('one tensor of a path is read without the others', async () => {
    const reports = [];
    (await loadTensor(path, { name: 't1', onProgress: (report) => reports.push(report) })).dispose();
    expect(reports.at(-1).loaded).toBeLessThan(values.t1.byteLength + 2 ** 15);
  });

  describe('a path that changes during the load', () => {
    /** Every version has the same size and mtime. */
    function write(target, bytes, flag) {
      writeFileSync(target, bytes, { flag });
      utimesSync(target, 1, 1);
    }
    let changing;
    beforeEach(() => write((changing = join(newFolder(), 'file')), body));
    const onceUnderWay = (act) => {
      const first = jest.fn().mockImplementationOnce(act);
      return ({ loaded }) => loaded > 2 ** 20 && first();
    };

    test.each([{}, { names: ['t0', 't2'] }])('is read again if it was overwritten (%j)', async (options) => {
      const onProgress = onceUnderWay(() => write(changing, other.body, 'r+'));
      await expectLoaded(changing, other.values, { ...options, onProgress });
    });

    test('is read to its end if another took its name', async () => {
      write(`${changing}.new`, other.body);
      await expectLoaded(changing, values, { onProgress: onceUnderWay(() => renameSync(`${changing}.new`, changing)) });
    });

    test('is an error if it never rests', async () => {
      let seconds = 1;
      // The signal is consulted before every read.
      const signal = new AbortController().signal;
      signal.throwIfAborted = () => utimesSync(changing, ++seconds, seconds);
      await expectRejection(() => load(changing, { signal }), 'IO', /changed while it was read/);
    });
  });

  test('bytes that change after the call give their old values, or for .ften an error', async () => {
    const bytes = body.slice();
    const overwriting = (loading) => (bytes.set(other.body), loading);
    if (format === 'ften') await expectRejection(() => overwriting(load(bytes)), 'FORMAT', /checksum/);
    else await overwriting(expectLoaded(bytes, values));
    const listing = inspect(bytes);
    bytes.fill(0);
    expect((await listing).tensors).toHaveLength(3);
  });

  test('bytes that are transferred after the call give their values, or for .ften an error', async () => {
    const bytes = body.slice();
    const transferring = (loading) => (structuredClone(bytes.buffer, { transfer: [bytes.buffer] }), loading);
    if (format === 'ften') await expectRejection(() => transferring(load(bytes)), 'IO', /transferred/);
    else await transferring(expectLoaded(bytes, values));
  });

  test('a stream may fill one buffer again and again', async () => {
    async function* reusing() {
      const buffer = new Uint8Array(10_000);
      for (let offset = 0; offset < body.length; offset += buffer.length) {
        const part = body.subarray(offset, offset + buffer.length);
        buffer.set(part);
        yield buffer.subarray(0, part.length);
      }
    }
    await expectLoaded(reusing(), values);
  });

  test('a File that changes during its last read is an error', async () => {
    let isChanged = false;
    // As in a browser, only a read that starts after the change fails.
    class OnDisk extends Blob {
      slice(start, end) {
        if (isChanged) throw new Error('it has changed');
        isChanged = end >= this.size;
        return super.slice(start, end);
      }
    }
    await expectRejection(() => load(new OnDisk([body])), 'IO', /it has changed/);
  });

  test('names and metadata are only text', async () => {
    const names = ['__proto__', 'constructor', '../x', '\u001b[2J', '', 'é ✓', '\ufeffa', 'a\0b'];
    const record = (make) => Object.fromEntries(names.map((name, index) => [name, make(index)]));
    const bytes = await saved(() => record((index) => tensor(index)), { format, metadata: record(String) });
    const file = await load(Buffer.from(bytes));
    expect(Object.getPrototypeOf(file.tensors)).toBe(null);
    expect(names.map((name) => [file.tensors[name].item(), file.metadata[name]])).toEqual(
      names.map((_, index) => [index, String(index)]),
    );
    file.dispose();
    const error = await expectRejection(
      () => loadTensor(bytes, { name: 'toString' }),
      'ARGUMENT',
      /no tensor is named/,
    );
    expect(error.message).not.toContain('\u001b');
  });

  test('an abort or a throw from onProgress frees everything', async () => {
    const [before, reason, controller] = [usage(), new Error('stop'), new AbortController()];
    const halfway =
      (act) =>
      ({ loaded }) =>
        loaded > body.length / 2 && act();
    const fail = () => {
      throw reason;
    };
    await expect(load(path, { onProgress: halfway(fail) })).rejects.toBe(reason);
    const onProgress = halfway(() => controller.abort(reason));
    await expect(load(body, { onProgress, signal: controller.signal })).rejects.toBe(reason);
    expect(usage()).toEqual(before);
  });

  test('a tidy that starts a load, or runs during one, leaves its tensors alone', async () => {
    let loading;
    tidy(() => void (loading = expectLoaded(path, values, { onProgress: () => tidy(() => void zeros([3])) })));
    await loading;
  });

  test('a stream that breaks is named, with how much it gave', async () => {
    async function* breaking() {
      yield body.subarray(0, 3_000_000);
      throw new Error('disk on fire');
    }
    await expectRejection(() => load(breaking()), 'IO', /cut off: got 3000000 bytes \(disk on fire\)/);
  });
});

test('an abort ends the wait for a stream that has stalled, and cancels it', async () => {
  const [cancel, nodeStream] = [jest.fn(), new PassThrough()];
  for (const stream of [new ReadableStream({ cancel }), nodeStream]) {
    await expect(load(stream, { signal: AbortSignal.timeout(10) })).rejects.toMatchObject({ name: 'TimeoutError' });
  }
  expect([cancel.mock.calls.length, nodeStream.destroyed]).toEqual([1, true]);
});

test('the result is disposable as a whole, and a data URL loads', async () => {
  const bytes = await saved(() => ({ a: tensor([1]), b: tensor([2]) }));
  const url = `data:;base64,${Buffer.from(bytes).toString('base64')}`;
  expect((await contentsOf(url, { names: ['b'] })).tensors.b.values).toEqual([2]);
  const file = await load(bytes);
  expect(Object.keys(file)).toEqual(['tensors', 'metadata', 'format']);
  file[Symbol.dispose ?? Symbol.for('Symbol.dispose')]();
  expect([file.tensors.a.isDisposed, file.tensors.b.isDisposed]).toEqual([true, true]);
});

test('mistakes are named', async () => {
  const bytes = await saved(() => ({ a: tensor([1]), b: tensor([2]) }));
  const locked = streamOf(bytes);
  locked.getReader();
  for (const [start, code, message] of [
    [() => loadTensor(bytes), 'ARGUMENT', /has "a", "b"; pick one with \{ name \}/],
    [() => load(bytes, { format: 'safetensors' }), 'FORMAT', /in the ften format, not safetensors/],
    [() => load(bytes, { format: 'hdf5' }), 'ARGUMENT', /format must be one of/],
    [() => load(bytes, { name: 'a' }), 'ARGUMENT', /unknown option "name"/],
    [() => load(bytes, { names: 'a' }), 'ARGUMENT', /array of strings/],
    [() => load(bytes, { maxBytes: NaN }), 'ARGUMENT', /maxBytes/],
    [() => load(bytes, { timeout: 0 }), 'ARGUMENT', /timeout must be/],
    [() => load(bytes, { signal: {} }), 'ARGUMENT', /AbortSignal/],
    [() => load(), 'ARGUMENT', /got undefined/],
    [() => load(Promise.resolve(bytes)), 'ARGUMENT', /await it first/],
    [() => load(locked), 'ARGUMENT', /locked/],
    [() => load(streamOf({ length: 1, subarray: () => 'text' })), 'ARGUMENT', /must give bytes/],
    [() => load(join(newFolder(), 'missing')), 'IO', /missing": cannot read it: ENOENT/],
    [() => load(newFolder()), 'IO', /EISDIR/],
    [() => load(Buffer.alloc(40, 0xfe)), 'FORMAT', /^load: it is in none of the formats/],
  ]) {
    await expectRejection(start, code, message);
  }
});
