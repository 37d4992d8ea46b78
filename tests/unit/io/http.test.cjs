const { createHash } = require('node:crypto');
const { brotliCompressSync, constants, gzipSync } = require('node:zlib');

const { inspect, load, loadTensor } = require('flattensor');

const { usage } = require('../../support/checks/expect.cjs');
const { expectLoaded, expectRejection, sampleFile } = require('../../support/files/files.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');

const serve = useFileServers();
const brotli = (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } });
const GZIP = { encode: gzipSync, headers: { 'content-encoding': 'gzip' } };
const LONG_AGO = 'Wed, 21 Oct 2015 07:28:00 GMT';
/** A file that was written in the second of its response. */
const JUST_WRITTEN = { lastModified: LONG_AGO, headers: { date: LONG_AGO } };

function expectHonest(reports) {
  expect(reports.length).toBeGreaterThan(0);
  reports.forEach(({ loaded, total = Infinity }, index) => {
    expect(loaded).toBeGreaterThanOrEqual(reports[index - 1]?.loaded ?? 0);
    expect(loaded).toBeLessThanOrEqual(total);
  });
  expect(reports.at(-1).loaded).toBe(reports.at(-1).total);
}

describe('what is not a tensor file', () => {
  test.each([
    ['<!DOCTYPE html><html><body>App</body></html>', /HTML page/],
    ['\ufeff\n  <html lang="en">', /HTML page/],
    ['<?xml version="1.0"?><Error><Code>NoSuchKey</Code></Error>', /XML/],
    ['version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n', /Git LFS pointer/],
    ['{"error":"Entry not found"}', /JSON.*Entry not found/],
    [gzipSync('abc'), /text, "abc"/],
    [gzipSync(gzipSync('abc')), /gzip file/],
    ['Invalid username or password.\n', /text, "Invalid username/],
    ['', /empty/],
  ])('is named, with the URL (%#)', async (text, message) => {
    const server = await serve({ body: Buffer.from(text) });
    for (const start of [load, inspect, (url) => load(url, { format: 'safetensors' })]) {
      const error = await expectRejection(() => start(server.url), 'FORMAT', message);
      expect(error.message).toContain(server.url);
    }
  });
});

describe.each(['ften', 'safetensors'])('%s', (format) => {
  let file, other, many;
  beforeAll(async () => {
    file = await sampleFile({ format });
    other = await sampleFile({ format, seed: 2 });
    many = await sampleFile({ format, count: 100, size: 2 ** 13 });
  });
  const cutAt60 = () => ({ cutAfter: Math.floor(0.6 * file.body.length) });

  test.each([
    ['plain', {}],
    ['chunked', { isChunked: true }],
    ['gzip', GZIP],
    ['chunked gzip', { ...GZIP, isChunked: true }],
    ['brotli', { encode: brotli, headers: { 'content-encoding': 'br' } }],
  ])('a %s body loads in one request, with honest progress', async (_, plan) => {
    const server = await serve({ body: file.body, ...plan });
    const reports = [];
    await expectLoaded(server.url, file.values, { onProgress: (report) => reports.push(report) });
    expectHonest(reports);
    expect(reports.length).toBeGreaterThan(2);
    expect(reports.slice(-2).map(({ total }) => total)).toEqual([file.body.length, file.body.length]);
    expect(server.requests.map(({ headers }) => headers.range)).toEqual([undefined]);
  });

  test.each([false, true])('a cut-off file gives both sizes (chunked: %s)', async (isChunked) => {
    const server = await serve({ body: file.body.subarray(0, 500_000), isChunked });
    await expectRejection(() => load(server.url), 'FORMAT', `expected ${file.body.length} bytes, got 500000`);
  });

  test.each([false, true])('bytes past the end are refused (chunked: %s)', async (isChunked) => {
    const server = await serve({ body: Buffer.concat([file.body, Buffer.from('x')]), isChunked });
    await expectRejection(() => load(server.url), 'FORMAT', `should end after ${file.body.length} bytes`);
  });

  test('names fetches little more than its tensors, and neighbours share a request', async () => {
    const server = await serve({ body: many.body, etag: '"1"' });
    const reports = [];
    const names = ['t41', 't42', 't43', 't97'];
    await expectLoaded(server.url, many.values, { names, onProgress: (report) => reports.push(report) });
    expect(server.requests.map(({ status }) => status)).toEqual([206, 206, 206]);
    expect(server.sent()).toBeLessThanOrEqual(4 * 2 ** 15 + 2 ** 16 + 128);
    expectHonest(reports);
    expect(reports.at(-1).total).toBeGreaterThan(4 * 2 ** 15);
    expect(reports.at(-1).total).toBeLessThanOrEqual(server.sent());
  });

  test('inspect makes one small request', async () => {
    const server = await serve({ body: many.body });
    const { tensors } = await inspect(server.url);
    expect(tensors).toHaveLength(100);
    expect(tensors[0]).toEqual({ name: 't0', dtype: 'float32', shape: [2 ** 13] });
    expect([server.requests.length, server.sent()]).toEqual([1, 2 ** 16]);
  });

  test.each([
    ['ignores Range', () => ({ ignoresRange: true })],
    ['hides Content-Range', () => ({ hidesContentRange: true })],
    ['hides Content-Range and the length', () => ({ hidesContentRange: true, isChunked: true })],
    ['caps ranges', () => ({ maxRange: 10_000 })],
    ['refuses Range', ({ headers }) => (headers.range ? { status: 400 } : {})],
    ['honours only the first Range', (_, index) => ({ ignoresRange: index > 0 })],
    ['compresses ranges', () => GZIP],
  ])('some tensors come from a server that %s', async (_, planFor) => {
    const server = await serve((request, index) => ({ body: many.body, etag: '"1"', ...planFor(request, index) }));
    const reports = [];
    await expectLoaded(server.url, many.values, { names: ['t50', 't99'], onProgress: (each) => reports.push(each) });
    expectHonest(reports);
    expect((await inspect(server.url)).tensors).toHaveLength(100);
    expect(server.requests.every(({ method }) => method === 'GET')).toBe(true);
  });

  test('an index larger than the first request is read whole', async () => {
    const wide = await sampleFile({ format, count: 3000, size: 3 });
    for (const plan of [{}, { hidesContentRange: true }]) {
      await expectLoaded((await serve({ body: wide.body, etag: '"1"', ...plan })).url, wide.values, {
        names: ['t2999', 't7'],
      });
    }
  });

  test.each([
    ['an ETag', { etag: '"1"' }],
    ['a date', { lastModified: 'Wed, 21 Oct 2015 07:28:00 GMT' }],
    ['a weak ETag and a date', { etag: 'W/"1"', lastModified: 'Wed, 21 Oct 2015 07:28:00 GMT' }],
    ['an ETag and no length', { etag: '"1"', isChunked: true }],
  ])('a cut download with %s asks for the rest only', async (_, plan) => {
    const server = await serve((_, index) => ({ body: file.body, ...plan, ...(index === 0 && cutAt60()) }));
    await expectLoaded(server.url, file.values);
    expect(server.requests).toHaveLength(2);
    expect(server.requests[1].headers).toMatchObject({
      range: `bytes=${cutAt60().cutAfter}-`,
      'if-range': plan.lastModified ?? plan.etag,
    });
  });

  test.each([
    ['a new ETag', { etag: '"1"' }, { etag: '"2"' }],
    ['a new ETag, on a server that ignores If-Range', { etag: '"1"' }, { etag: '"2"', ignoresIfRange: true }],
    ['a weak ETag', { etag: 'W/"1"' }, { etag: 'W/"1"', ignoresIfRange: true }],
    ['no validator', {}, {}],
    [
      'a weak ETag that outlasts its date',
      { etag: 'W/"1"', lastModified: LONG_AGO },
      { etag: 'W/"1"', lastModified: new Date().toUTCString(), ignoresIfRange: true },
    ],
    ['compression', { etag: '"1"', ...GZIP }, { etag: '"1"' }],
  ])('a cut download with %s starts again, and is never spliced', async (_, first, later) => {
    const server = await serve((_, index) =>
      index === 0 ? { body: file.body, ...first, ...cutAt60() } : { body: other.body, ...later },
    );
    const reports = [];
    await expectLoaded(server.url, other.values, { onProgress: (report) => reports.push(report) });
    expectHonest(reports);
  });

  test('a file that changes between two ranges is read again', async () => {
    const server = await serve((_, index) => (index < 2 ? { ...file, etag: '"1"' } : { ...other, etag: '"2"' }));
    await expectLoaded(server.url, other.values, { names: ['t0', 't3'] });
  });

  test.each([
    ['no validator', {}],
    ['a weak ETag', { etag: 'W/"1"' }],
    ['the date of its response', JUST_WRITTEN],
    ["nginx's ETag for that date", { ...JUST_WRITTEN, etag: '"56273e80-100000"' }],
  ])('ranges of a file with %s never join two versions', async (_, plan) => {
    const server = await serve((_, index) => ({ ...(index === 0 ? file : other), ...plan }));
    await expectLoaded(server.url, other.values, { names: ['t0', 't3'] });
  });

  test('an old date is enough for ranges, and so are checksums', async () => {
    const server = await serve({ ...many, ...(format !== 'ften' && { lastModified: LONG_AGO }) });
    await expectLoaded(server.url, many.values, { names: ['t97'] });
    expect(server.requests.map(({ status }) => status)).toEqual([206, 206]);
  });

  test('an abort at 30% rejects with its reason, closes the connection and frees everything', async () => {
    const server = await serve({ body: file.body, stallAfter: Math.ceil(0.3 * file.body.length) });
    const [controller, reason, before] = [new AbortController(), new Error('enough'), usage()];
    const onProgress = ({ loaded, total }) => loaded >= 0.3 * total && setTimeout(() => controller.abort(reason));
    await expect(load(server.url, { signal: controller.signal, onProgress })).rejects.toBe(reason);
    await server.requests[0].closed;
    expect([usage(), server.requests.length]).toEqual([before, 1]);
  });

  test('maxBytes refuses a larger file, with or without a length, and allows part of it', async () => {
    const maxBytes = file.body.length - 1;
    for (const isChunked of [false, true]) {
      const server = await serve({ body: file.body, isChunked, stallAfter: 1000 });
      await expectRejection(() => load(server.url, { maxBytes }), 'LIMIT', `maxBytes is ${maxBytes}`);
      await server.requests[0].closed;
    }
    const { url } = await serve(file);
    await expectLoaded(url, file.values, { maxBytes: maxBytes + 1 });
    await expectLoaded(url, file.values, { maxBytes, names: ['t2'] });
    await expectLoaded((await serve({ ...many, etag: '"1"' })).url, many.values, { maxBytes: 2 ** 15, names: ['t50'] });
    await expectRejection(() => load(url, { maxBytes: 1000, names: ['t2'] }), 'LIMIT');
  });
});

describe('requests', () => {
  let file;
  beforeAll(async () => (file = await sampleFile({ count: 1 })));

  test('a 404 is named, and not retried', async () => {
    const server = await serve({ status: 404, body: Buffer.from('<html>') });
    const url = `${server.origin}/npm/@scope/name@1/file`;
    const error = await expectRejection(() => load(url), 'HTTP');
    expect(error.message).toBe(`load: "${url}": the server answered HTTP 404 Not Found`);
    expect(server.requests).toHaveLength(1);
  });

  test('429, 5xx and a dropped connection are retried, not sooner than Retry-After', async () => {
    const plans = [{ status: 429, headers: { 'retry-after': '1' } }, { status: 503 }, { hangsUp: true }, file];
    const server = await serve((_, index) => plans[index]);
    await expectLoaded(server.url, file.values);
    expect(server.requests[1].time - server.requests[0].time).toBeGreaterThan(950);
  });

  test('retries end, and a long Retry-After is not waited for', async () => {
    const broken = await serve({ status: 500 });
    const later = new Date(Date.now() + 3_600_000).toUTCString();
    const closed = await serve({ status: 503, headers: { 'retry-after': later } });
    await expectRejection(() => load(broken.url), 'HTTP', /HTTP 500/);
    await expectRejection(() => load(closed.url), 'HTTP', /HTTP 503/);
    expect([broken.requests.length, closed.requests.length]).toEqual([4, 1]);
  });

  test.each([{}, { etag: '"1"', ignoresRange: true }])(
    'a download that is always cut gives both sizes',
    async (plan) => {
      const server = await serve({ ...file, ...plan, cutAfter: 1000 });
      await expectRejection(() => load(server.url), 'HTTP', `expected ${file.body.length} bytes, got 1000`);
    },
  );

  test('a download that is cut often ends, as long as it advances', async () => {
    const server = await serve({ ...file, etag: '"1"', cutAfter: 50_000 });
    await expectLoaded(server.url, file.values);
    expect(server.sent()).toBe(file.body.length);
  });

  test('an abort ends the wait for a retry, and an aborted signal makes no request', async () => {
    const controller = new AbortController();
    const server = await serve(() => {
      setTimeout(() => controller.abort('stop'), 50);
      return { status: 503, headers: { 'retry-after': '59' } };
    });
    await expect(load(server.url, { signal: controller.signal })).rejects.toBe('stop');
    await expect(load(new Request(server.url, { signal: controller.signal }))).rejects.toBe('stop');
    expect(server.requests).toHaveLength(1);
  });

  test('a redirect to another origin keeps Range and drops Authorization', async () => {
    const store = await serve(file);
    const hub = await serve({ status: 302, headers: { location: store.url } });
    await expectLoaded(hub.url, file.values, { names: ['t0'], headers: { Authorization: 'Bearer token' } });
    expect(hub.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer token', 'Bearer token']);
    expect(store.requests.map(({ status, headers }) => [status, headers.authorization])).toEqual([
      [206, undefined],
      [206, undefined],
    ]);
  });

  test('credentials in a URL are sent, and kept out of messages', async () => {
    const server = await serve({ status: 403 });
    const url = `${server.url.replace('//', '//ann:s%C3%A9cret@')}?token=sesame`;
    const error = await expectRejection(() => load(url), 'HTTP', server.url);
    expect(server.requests[0].url).toBe('/file?token=sesame');
    expect(server.requests[0].headers.authorization).toBe(`Basic ${Buffer.from('ann:sécret').toString('base64')}`);
    const invalid = await expectRejection(() => load('http://ann:se/cret@[?token=sesame'), 'ARGUMENT', /valid URL/);
    const header = await expectRejection(() => load(server.url, { headers: { a: 'sesame\n1' } }), 'ARGUMENT');
    const fetch = (address) => Promise.reject(new Error(`no route to ${address}`));
    const echoed = await expectRejection(() => load(url, { fetch }), 'HTTP', /no route to \S+\/file\?…/);
    const firstLines = [error, invalid, header, echoed].map(({ stack }) => stack.split('\n')[0]);
    expect(firstLines.join()).not.toMatch(/ann|cret|sesame/);
  });

  test('a Request, a Response, a URL object and a custom fetch all work', async () => {
    const server = await serve(file);
    await expectLoaded(new Request(server.url, { headers: { a: '1' } }), file.values, { headers: [['b', '2']] });
    expect(server.requests[0].headers).toMatchObject({ a: '1', b: '2' });
    await expectLoaded(new Request(server.url, { method: 'POST', body: 'x' }), file.values, { names: ['t0'] });
    await expectLoaded(await fetch(server.url), file.values);
    await expectLoaded(new URL(`${server.origin}/A b/é.NPY?x=1#y`), file.values, { cache: true });
    const custom = jest.fn(async () => new Response(file.body));
    (await loadTensor('store://bucket/w', { fetch: custom })).dispose();
    expect(custom.mock.calls.map(([url]) => url)).toEqual(['store://bucket/w']);
    await expectRejection(() => load(server.url, { fetch() {} }), 'ARGUMENT', /must give a Response/);
    await expectRejection(() => load(new Response('', { status: 404 })), 'HTTP', /404/);
  });
});

test('an .npz with no validator comes from one response', async () => {
  const [file, other] = [await sampleFile({ format: 'npz' }), await sampleFile({ format: 'npz', seed: 2 })];
  const server = await serve((_, index) => (index % 2 === 0 ? file : other));
  await expectLoaded(server.url, other.values, { names: ['t0', 't3'] });
});

describe("a Request's settings", () => {
  let file;
  beforeAll(async () => (file = await sampleFile({ format: 'safetensors' })));
  const hashOf = (kind, body) => `${kind}-${createHash(kind).update(body).digest('base64')}`;

  test('hold for retries, ranges and resumes', async () => {
    const plans = [{ status: 503 }, {}, { cutAfter: 1000 }];
    const server = await serve((_, index) => ({ ...file, etag: '"1"', ...plans[index] }));
    const request = new Request(server.url, { referrer: `${server.origin}/private`, referrerPolicy: 'origin' });
    await expectLoaded(request, file.values, { names: ['t3'] });
    expect(server.requests.map(({ headers }) => headers.referer)).toEqual(Array(4).fill(`${server.origin}/`));
  });

  test('integrity covers a partial load and a resumed one', async () => {
    const server = await serve((_, index) => ({ ...file, etag: '"1"', ...(index === 0 && { cutAfter: 1000 }) }));
    const request = new Request(server.url, { integrity: `${hashOf('sha384', 'x')} ${hashOf('sha384', file.body)}` });
    await expectLoaded(request, file.values, { names: ['t3'] });
    expect(server.sent()).toBe(file.body.length);
    expect((await inspect(request)).tensors).toHaveLength(4);
  });

  test('integrity goes by the strongest hash', async () => {
    const { url } = await serve(file);
    const integrity = `${hashOf('sha256', file.body)} ${hashOf('sha512', 'x')}`;
    for (const start of [load, inspect])
      await expectRejection(() => start(new Request(url, { integrity })), 'HTTP', /not match the request's integrity/);
  });
});

describe('timeout', () => {
  const timeout = 400;
  let file;
  beforeAll(async () => (file = await sampleFile({ count: 1 })));

  test.each([
    ['before its headers', { isSilent: true }],
    ['in mid-body', { stallAfter: 1000 }],
    ['in mid-body, with an ETag', { stallAfter: 0, etag: '"1"' }],
  ])('a server that stalls %s is asked three times', async (_, plan) => {
    const recovering = await serve((_, index) => ({ ...file, etag: plan.etag, ...(index < 2 && plan) }));
    await expectLoaded(recovering.url, file.values, { timeout });
    const stalled = await serve({ ...file, ...plan });
    await expectRejection(() => load(stalled.url, { timeout }), 'HTTP', /stalled 3 times.*timeout of 400 ms/);
    expect(await Promise.all(stalled.requests.map(({ closed }) => closed))).toHaveLength(3);
  });

  test('a download that stalls often ends, as long as it advances', async () => {
    const server = await serve({ ...file, etag: '"1"', stallAfter: 60_000 });
    await expectLoaded(server.url, file.values, { timeout });
    expect(server.sent()).toBe(file.body.length);
  });

  test('a slow server and a busy thread are no silence', async () => {
    const server = await serve({ ...file, pauseMs: 50 });
    const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2 * timeout);
    const onProgress = jest
      .fn()
      .mockImplementationOnce(() => setImmediate(block))
      .mockImplementationOnce(block);
    await expectLoaded(server.url, file.values, { timeout, onProgress });
    expect(server.requests).toHaveLength(1);
  });

  test('a Response has one, and a stream when it is given one', async () => {
    const { url } = await serve({ ...file, stallAfter: 1000 });
    await expectRejection(async () => load(await fetch(url), { timeout }), 'HTTP', /got 1000 bytes.*timeout/);
    await expectRejection(async () => load((await fetch(url)).body, { timeout }), 'IO', /got 1000 bytes.*timeout/);
  });

  test('is on by default, and Infinity switches it off', async () => {
    jest.useFakeTimers();
    try {
      const fetch = () => new Promise(() => {});
      const [byDefault, endless] = [jest.fn(), jest.fn()];
      load('mock://file', { fetch }).catch(byDefault);
      for (const timeout of [Infinity, 2 ** 40]) load('mock://file', { fetch, timeout }).catch(endless);
      await jest.advanceTimersByTimeAsync(100_000);
      expect(byDefault.mock.calls).toMatchObject([[{ code: 'HTTP' }]]);
      expect([endless.mock.calls.length, jest.getTimerCount()]).toEqual([0, 0]);
    } finally {
      jest.useRealTimers();
    }
  });

  test('leaves no timer behind', () => {
    const resources = inFreshProcess(async ({ load, save, tensor }, start) => {
      await start();
      const body = await save(tensor([1]));
      await load('mock://file', { fetch: async () => new Response(body) });
      const stalled = { fetch: () => new Promise(() => {}), signal: AbortSignal.timeout(10) };
      await load('mock://file', stalled).catch(() => {});
      await new Promise(setImmediate);
      return process.getActiveResourcesInfo();
    });
    expect(resources).not.toContain('Timeout');
  });
});
