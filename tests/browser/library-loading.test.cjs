/* global flattensor, graphpipe */
const { createHash } = require('node:crypto');
const { gzipSync } = require('node:zlib');

const { init, TensorError, tidy } = require('flattensor');

const { browserName, describeInBrowser } = require('../support/browser/browsers.cjs');
const { ANY_ORIGIN, useSites } = require('../support/browser/library-site.cjs');
const { idxFile } = require('../support/files/every-format.cjs');
const { sampleFile } = require('../support/files/files.cjs');
const { serveFiles } = require('../support/files/folders.cjs');
const { mapValues } = require('../support/files/foreign-tensors.cjs');
const { sampleOf, splitGguf } = require('../support/files/gguf-files.cjs');
const { tensorOf, torchFile } = require('../support/files/torch-files.cjs');
const { external, onnxModel } = require('../support/onnx/writer.cjs');
const { useFileServers } = require('../support/servers/file-server.cjs');
const { useModelServers } = require('../support/servers/model-server.cjs');

const TENSOR_BYTES = 2 ** 18;
/** Keeps the browser's own cache from answering in the server's place. */
const NO_STORE = { 'cache-control': 'no-store' };
const LONG_AGO = 'Wed, 21 Oct 2015 07:28:00 GMT';
const FOR_AN_HOUR = { 'cache-control': 'max-age=3600' };

const digestOf = (values) => createHash('sha256').update(values).digest('hex');
const digestsOf = ({ values }, names = Object.keys(values)) =>
  Object.fromEntries(names.map((name) => [name, digestOf(values[name])]));

/**
 * Loads in the page, and gives a digest of each tensor, or else the error. `request` has the settings of a Request,
 * and `token` is an Authorization that a custom fetch adds.
 */
const loadIn = (page, url, options = {}) =>
  page.evaluate(
    async ({ url, options: { request, token, ...options } }) => {
      const source = request ? new Request(url, request) : url;
      if (token)
        options.fetch = (input, init) => fetch(input, { ...init, headers: { ...init.headers, authorization: token } });
      try {
        const digests = {};
        for (const [name, tensor] of Object.entries((await flattensor.load(source, options)).tensors)) {
          const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', tensor.toTypedArray()));
          digests[name] = Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('');
        }
        return digests;
      } catch ({ code, message }) {
        return `${code} ${message}`;
      }
    },
    { url, options },
  );

const keysIn = (page) =>
  page.evaluate(async () => (await (await caches.open('flattensor')).keys()).map(({ url }) => url));
const cachedIn = async (page) => (await keysIn(page)).map((url) => new URL(url).pathname);
const fileRequests = ({ requests }) => requests.filter(({ url }) => url === '/file');
const fileBytesSent = (server) => fileRequests(server).reduce((sum, { sent }) => sum + sent, 0);

/** Only Chromium's driver can set a quota. Elsewhere the failure that a full one gives is staged. */
async function exhaustQuota(page, origin) {
  if (browserName === 'chromium') {
    const session = await page.context().newCDPSession(page);
    await session.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: TENSOR_BYTES });
    return;
  }
  await page.evaluate(() => {
    Cache.prototype.put = () => Promise.reject(new DOMException('full', 'QuotaExceededError'));
  });
}

describeInBrowser('loading', (open) => {
  const [serveSite, serve, serveModel] = [useSites(), useFileServers(), useModelServers()];
  const openSite = async (options) => open((await serveSite(options)).origin);
  let sample, newer;

  beforeAll(async () => {
    await init();
    [sample, newer] = [await sampleFile({ count: 20 }), await sampleFile({ seed: 2 })];
  });

  test('a page that reads only .ften fetches no more code', async () => {
    const site = await serveSite({ file: { body: sample.body } });
    const page = await open(site.origin);
    const scripts = () => site.requests.map(({ url }) => url).filter((url) => url.endsWith('.js'));
    expect(await loadIn(page, '/file')).toEqual(digestsOf(sample));
    expect(
      scripts().filter((url) => /gguf|safetensors|np[yz]|cntk|spago|unmarked|torch|idx|zip|identify/.test(url)),
    ).toEqual([]);
    await loadIn(page, '/input.npy');
    expect(scripts()).toContainEqual(expect.stringContaining('/npy-'));
  });

  test("a page fetches a reader when it first meets that reader's format", async () => {
    const { t0 } = sample.values;
    const files = [
      ['gzip', gzipSync(sample.body), digestsOf(sample)],
      ['idx', idxFile(t0), { '': digestOf(t0) }],
      ['torch', torchFile({ t0: tensorOf(t0) }), { t0: digestOf(t0) }],
    ];
    const file = { headers: NO_STORE };
    const site = await serveSite({ file });
    const page = await open(site.origin);
    for (const [reader, body, digests] of files) {
      const before = site.requests.length;
      file.body = body;
      expect(await loadIn(page, '/file')).toEqual(digests);
      const scripts = site.requests.slice(before).flatMap(({ url }) => /([\w-]+)-\w+\.js$/.exec(url)?.[1] ?? []);
      expect(scripts.filter((name) => name !== 'chunk')).toEqual([reader]);
    }
  });

  test('a gzip file gives all its values or an error', async () => {
    const { body, values } = await sampleFile({ format: 'safetensors' });
    const [packed, digests] = [gzipSync(body), digestsOf({ values })];
    const file = { body: packed, headers: NO_STORE };
    const page = await openSite({ file });
    expect(await loadIn(page, '/file', { names: ['t2'] })).toEqual(digestsOf({ values }, ['t2']));
    const refusal = expect.stringMatching(/^FORMAT .*gzip data is cut off or damaged/);
    for (file.body of [packed.subarray(0, -1), packed.with(-5, ~packed.at(-5))])
      expect(await loadIn(page, '/file')).toEqual(refusal);
    const members = [body.subarray(0, 70_000), body.subarray(70_000)].map((part) => gzipSync(part));
    for (file.body of [Buffer.concat(members), Buffer.concat([packed, Buffer.alloc(512)])]) {
      const result = await loadIn(page, '/file');
      expect(result).toEqual(typeof result === 'string' ? refusal : digests);
    }
  });

  test('a page saves every format, and loads it from a Blob', async () => {
    const formats = ['ften', 'safetensors', 'npz', 'cntk', 'graphpipe', 'npy', 'spago'];
    const page = await openSite();
    const results = await page.evaluate(async (formats) => {
      const { init, load, save, tensor } = flattensor;
      await init();
      const matrix = tensor([1, 2, 3, 4], { shape: [2, 2] });
      const roundTrip = async (format) => {
        const bytes = await save(['npy', 'spago'].includes(format) ? matrix : { matrix }, { format });
        const file = await load(new Blob([bytes]));
        return { format: file.format, values: Object.values(file.tensors).map((each) => [...each.data]) };
      };
      return Promise.all(formats.map(roundTrip));
    }, formats);
    expect(results).toEqual(formats.map((format) => ({ format, values: [[1, 2, 3, 4]] })));
  });

  test("an ONNX model's external data is cached with it, and both serve when their server is down", async () => {
    const { t0 } = sample.values;
    const files = {
      '/repo/model.onnx': onnxModel({ initializers: { t0: external('float32', [t0.length], { location: 'data' }) } }),
      '/repo/data': Buffer.from(t0.buffer),
    };
    let isDown = false;
    const server = await serve(({ url }) =>
      isDown ? { status: 503, headers: ANY_ORIGIN } : { body: files[url], lastModified: LONG_AGO, headers: ANY_ORIGIN },
    );
    const page = await openSite();
    const loadModel = () => loadIn(page, `${server.origin}/repo/model.onnx`, { cache: true });
    expect(await loadModel()).toEqual(digestsOf(sample, ['t0']));
    expect((await cachedIn(page)).sort()).toEqual(Object.keys(files).sort());
    isDown = true;
    expect(await loadModel()).toEqual(digestsOf(sample, ['t0']));
  });

  test('a GGUF file in more parts than a browser has connections is cached, and serves when its server is down', async () => {
    const groups = Array.from({ length: 8 }, (_, index) => ({
      [`t${index}`]: sampleOf('Q8_0', [256, 512], index + 1),
    }));
    const values = mapValues(Object.assign({}, ...groups), (each) => each.values);
    let status;
    const { url } = await serveFiles(serve, splitGguf(groups), () => ({
      status,
      lastModified: LONG_AGO,
      headers: ANY_ORIGIN,
    }));
    const page = await openSite();
    expect(await loadIn(page, url, { names: ['t6'] })).toEqual(digestsOf({ values }, ['t6']));
    expect(await loadIn(page, url, { cache: true })).toEqual(digestsOf({ values }));
    expect(await cachedIn(page)).toHaveLength(8);
    status = 503;
    expect(await loadIn(page, url, { cache: true })).toEqual(digestsOf({ values }));
  });

  describe('part of a file', () => {
    const names = ['t3', 't19'];
    const expectOnlyRanges = (server) => {
      expect(new Set(fileRequests(server).map(({ status }) => status))).toEqual(new Set([206]));
      expect(fileBytesSent(server)).toBeLessThan(3 * TENSOR_BYTES);
    };

    test('comes by Range', async () => {
      const site = await serveSite({ file: { body: sample.body, etag: '"1"', headers: NO_STORE } });
      expect(await loadIn(await open(site.origin), '/file', { names })).toEqual(digestsOf(sample, names));
      expectOnlyRanges(site);
    });

    test.each([
      ['shows', { 'access-control-expose-headers': 'content-range, etag' }],
      ['hides', {}],
    ])('comes by Range from another origin that %s Content-Range', async (_, exposed) => {
      const headers = { ...NO_STORE, ...ANY_ORIGIN, ...exposed };
      const other = await serve({ body: sample.body, etag: '"1"', headers });
      expect(await loadIn(await openSite(), other.url, { names })).toEqual(digestsOf(sample, names));
      expectOnlyRanges(other);
    });

    test('comes by Range through a redirect to another origin', async () => {
      const other = await serve({ body: sample.body, headers: { ...NO_STORE, ...ANY_ORIGIN } });
      const page = await openSite({ file: { status: 302, headers: { location: other.url } } });
      expect(await loadIn(page, '/file', { names })).toEqual(digestsOf(sample, names));
      expectOnlyRanges(other);
    });

    test('comes from a server that ignores Range', async () => {
      const page = await openSite({ file: { body: sample.body, ignoresRange: true } });
      expect(await loadIn(page, '/file', { names })).toEqual(digestsOf(sample, names));
    });
  });

  test('another origin without CORS headers is an error that names them', async () => {
    const other = await serve({ body: sample.body });
    expect(await loadIn(await openSite(), other.url)).toMatch(/^HTTP .*CORS headers/);
  });

  describe("another origin's file", () => {
    const stored = () => ({ body: gzipSync(sample.body), headers: { ...ANY_ORIGIN, 'content-encoding': 'gzip' } });

    test.each([
      ['midway', 0.5],
      ['near its end', 0.99],
    ])('starts again if it is stored in gzip and cut %s', async (_, share) => {
      const plan = { ...stored(), lastModified: LONG_AGO };
      const cutAfter = Math.floor(share * plan.body.length);
      const other = await serve((_, index) => ({ ...plan, ...(index === 0 && { cutAfter }) }));
      expect(await loadIn(await openSite(), other.url)).toEqual(digestsOf(sample));
    });

    test('loads in part if it is stored in gzip', async () => {
      const other = await serve({ ...stored(), lastModified: LONG_AGO });
      expect(await loadIn(await openSite(), other.url, { names: ['t19'] })).toEqual(digestsOf(sample, ['t19']));
    });

    test('resumes if it is plain', async () => {
      const plan = { body: sample.body, lastModified: LONG_AGO, headers: { ...NO_STORE, ...ANY_ORIGIN } };
      const other = await serve((_, index) => ({ ...plan, ...(index === 0 && { cutAfter: sample.body.length >> 1 }) }));
      expect(await loadIn(await openSite(), other.url)).toEqual(digestsOf(sample));
      expect(other.requests.at(-1).status).toBe(206);
    });

    test('is one version, though it changed within the second of its date', async () => {
      const [first, second] = await Promise.all([1, 2].map((seed) => sampleFile({ format: 'safetensors', seed })));
      const plan = { lastModified: new Date().toUTCString(), headers: { ...NO_STORE, ...ANY_ORIGIN } };
      const other = await serve((_, index) => ({ ...plan, ...(index === 0 ? first : second) }));
      expect(await loadIn(await openSite(), other.url, { names: ['t0'] })).toEqual(digestsOf(second, ['t0']));
    });
  });

  describe('two users', () => {
    const cache = true;
    /** Ann's file or Bob's, wherever the request names them, until `state.isDown`. */
    async function openPrivateSite(plan) {
      const state = { isDown: false };
      const file = ({ headers: { authorization = '', cookie, 'x-key': key } }) => {
        const user = `${authorization.replace(/^Basic (.*)/, (_, text) => atob(text))} ${cookie} ${key}`;
        const body = [sample, newer][['ann', 'bob'].findIndex((name) => user.includes(name))]?.body;
        if (state.isDown) return { status: 503, headers: { 'retry-after': '3600' } };
        return body ? { body, ...plan } : { status: 403 };
      };
      const site = await serveSite({ file });
      return { state, origin: site.origin, page: await open(site.origin) };
    }
    const BY_HEADER = {
      Authorization: (page, _, user) => loadIn(page, '/file', { cache, headers: { authorization: user } }),
      'a custom header': (page, _, user) => loadIn(page, '/file', { cache, headers: { 'x-key': user } }),
      "a URL's password": (page, origin, user) =>
        loadIn(page, `${origin.replace('//', `//:${user}@`)}/file`, { cache }),
    };
    const UNSEEN = {
      'a custom fetch': (page, _, token) => loadIn(page, '/file', { cache, token }),
      async 'a cookie'(page, _, user) {
        await page.evaluate((user) => void (document.cookie = `user=${user}`), user);
        const result = await loadIn(page, '/file', { cache });
        await page.evaluate(() => void (document.cookie = 'user=; max-age=0'));
        return result;
      },
    };

    test.each(Object.entries(BY_HEADER))('who differ in %s each have their own copy', async (_, loadAs) => {
      const { state, origin, page } = await openPrivateSite({ etag: '"1"', headers: FOR_AN_HOUR });
      for (state.isDown of [false, true]) {
        expect(await loadAs(page, origin, 'ann')).toEqual(digestsOf(sample));
        expect(await loadAs(page, origin, 'bob')).toEqual(digestsOf(newer));
      }
      expect(await loadAs(page, origin, 'eve')).toMatch(/^HTTP .*503/);
      expect(await loadIn(page, '/file', { cache })).toMatch(/^HTTP .*503/);
    });

    describe.each(Object.entries(UNSEEN))('who differ in %s', (_, loadAs) => {
      test.each([
        ['Vary', { etag: '"1"', headers: { vary: 'Cookie, Authorization' } }],
        ['no-store', { etag: '"1"', headers: NO_STORE }],
        ['one date', { lastModified: LONG_AGO, headers: FOR_AN_HOUR }],
      ])('share no copy of a file with %s', async (_, plan) => {
        const { origin, page } = await openPrivateSite(plan);
        expect(await loadAs(page, origin, 'ann')).toEqual(digestsOf(sample));
        expect(await loadAs(page, origin, 'bob')).toEqual(digestsOf(newer));
        expect(await cachedIn(page)).toEqual([]);
      });

      test("have a copy only on the server's word", async () => {
        const { state, origin, page } = await openPrivateSite({ etag: '"ann"' });
        await loadAs(page, origin, 'ann');
        expect(await cachedIn(page)).toEqual(['/file']);
        state.isDown = true;
        expect(await loadAs(page, origin, 'bob')).toMatch(/^HTTP .*503/);
      });
    });

    test("are not mixed up by the browser's own cache", async () => {
      const { page } = await openPrivateSite({ headers: FOR_AN_HOUR });
      await loadIn(page, '/file', { headers: { authorization: 'ann' } });
      expect(await loadIn(page, '/file', { headers: { authorization: 'bob' } })).toEqual(digestsOf(newer));
    });

    test('get no copy that lies under the bare URL', async () => {
      const { state, page } = await openPrivateSite({});
      await page.evaluate(async () => {
        await (await caches.open('flattensor')).add(new Request('/file', { headers: { authorization: 'ann' } }));
      });
      state.isDown = true;
      expect(await loadIn(page, '/file', { cache })).toMatch(/^HTTP .*503/);
      expect(await cachedIn(page)).toEqual([]);
    });

    test('leave no secret in a key, and few copies', async () => {
      const other = await serve({
        body: newer.body,
        etag: '"1"',
        headers: { ...ANY_ORIGIN, 'access-control-allow-headers': 'x-key' },
      });
      const page = await openSite();
      for (const key of 'abcde')
        await loadIn(page, `${other.url}?sesame`, { cache, headers: { 'x-key': `sesame-${key}` } });
      expect(await keysIn(page)).toEqual(Array(3).fill(expect.not.stringContaining('sesame')));
    });
  });

  describe('the cache', () => {
    const cache = true;

    test('is revalidated, replaced when the file changes, and used when the server fails', async () => {
      let plan = { body: sample.body, etag: '"1"' };
      const site = await serveSite({ file: () => ({ ...plan, headers: FOR_AN_HOUR }) });
      const page = await open(site.origin);
      expect(await loadIn(page, '/file', { cache })).toEqual(digestsOf(sample));
      expect(await loadIn(page, '/file', { cache })).toEqual(digestsOf(sample));
      expect(await loadIn(page, '/file', { cache, names: ['t5'] })).toEqual(digestsOf(sample, ['t5']));
      plan = { body: newer.body, etag: '"2"' };
      expect(await loadIn(page, '/file', { cache })).toEqual(digestsOf(newer));
      plan = { status: 503 };
      expect(await loadIn(page, '/file', { cache })).toEqual(digestsOf(newer));
      // Each download is followed by the same question without cookies.
      expect(fileRequests(site).map(({ status }) => status)).toEqual([200, 304, 304, 304, 200, 304, 503]);
    });

    test.each([
      ['a hidden ETag', (version) => ({ etag: `"${version}"` }), {}],
      ['a hidden ETag and a fixed date', (version) => ({ etag: `"${version}"`, lastModified: LONG_AGO }), {}],
      ['an ETag', (version) => ({ etag: `"${version}"` }), { 'access-control-expose-headers': 'etag' }],
      ['a date', (version) => ({ lastModified: new Date(version * 1000).toUTCString() }), {}],
    ])(
      'follows a file with %s on an origin that sends max-age and refuses preflights',
      async (_, validator, exposed) => {
        let plan = { body: sample.body, ...validator(1) };
        const headers = { ...ANY_ORIGIN, ...FOR_AN_HOUR, ...exposed };
        const other = await serve(({ method }) => (method === 'OPTIONS' ? { status: 403 } : { ...plan, headers }));
        const page = await openSite();
        await loadIn(page, other.url, { cache });
        expect(await loadIn(page, other.url, { cache })).toEqual(digestsOf(sample));
        // WebKit adds no condition of its own here, and downloads the file again.
        expect(other.requests.at(-1).status).toBe(browserName === 'webkit' ? 200 : 304);
        plan = { body: newer.body, ...validator(2) };
        expect(await loadIn(page, other.url, { cache, names: ['t1'] })).toEqual(digestsOf(newer, ['t1']));
        expect(await loadIn(page, other.url, { cache })).toEqual(digestsOf(newer));
      },
    );

    test.each(['this', 'another'])('follows a file on %s origin that is replaced within a second', async (which) => {
      const now = new Date().toUTCString();
      const plan = { body: sample.body, lastModified: now, headers: { ...ANY_ORIGIN, ...FOR_AN_HOUR, date: now } };
      const [page, other] = [await openSite({ file: plan }), await serve(plan)];
      const url = which === 'this' ? '/file' : other.url;
      await loadIn(page, url, { cache });
      plan.body = newer.body;
      expect(await loadIn(page, url, { cache })).toEqual(digestsOf(newer));
    });

    test.each([{ etag: '"1"' }, { lastModified: LONG_AGO }, {}])(
      'stands in for a server that stalls (%j)',
      async (validator) => {
        const plan = { body: sample.body, ...validator };
        const page = await openSite({ file: plan });
        await loadIn(page, '/file', { cache });
        plan.isSilent = true;
        expect(await loadIn(page, '/file', { cache, timeout: 500 })).toEqual(digestsOf(sample));
      },
    );

    test("checks its copy against a Request's integrity", async () => {
      const site = await serveSite({ file: { body: sample.body, etag: '"1"' } });
      const page = await open(site.origin);
      const pinning = ({ body }) => ({
        cache,
        request: { integrity: `sha256-${createHash('sha256').update(body).digest('base64')}` },
      });
      await loadIn(page, '/file', { cache });
      expect(await loadIn(page, '/file', pinning(sample))).toEqual(digestsOf(sample));
      expect(fileBytesSent(site)).toBe(sample.body.length);
      expect(await loadIn(page, '/file', pinning(newer))).toMatch(/^HTTP .*integrity/);
    });

    test("follows a Request's referrer policy and cache mode", async () => {
      const site = await serveSite({ file: { body: newer.body, etag: '"1"' } });
      const page = await open(site.origin);
      async function statusesIn(mode) {
        const before = fileRequests(site).length;
        const request = { cache: mode, credentials: 'omit', referrerPolicy: 'no-referrer' };
        expect(await loadIn(page, '/file', { cache, request })).toEqual(digestsOf(newer));
        return fileRequests(site)
          .slice(before)
          .map(({ status }) => status);
      }
      expect([await statusesIn('no-store'), await cachedIn(page)]).toEqual([[200], []]);
      expect([await statusesIn('default'), await statusesIn('default')]).toEqual([[200], [304]]);
      expect([await statusesIn('reload'), await statusesIn('force-cache')]).toEqual([[200], []]);
      expect(fileRequests(site).filter(({ headers }) => headers.referer)).toEqual([]);
    });

    test('keeps only a file that was asked to be kept, and that parsed', async () => {
      let body;
      const page = await openSite({ file: () => ({ body }) });
      for (body of [Buffer.from('<!doctype html><title>Home</title>'), sample.body.subarray(0, -100)]) {
        expect(await loadIn(page, '/file', { cache })).toMatch(/^FORMAT /);
      }
      body = sample.body;
      expect(await loadIn(page, '/file')).toEqual(digestsOf(sample));
      expect(await cachedIn(page)).toEqual([]);
      await loadIn(page, '/file', { cache });
      expect(await cachedIn(page)).toEqual(['/file']);
    });

    test('gives way to the server when its copy is damaged', async () => {
      const page = await openSite({ file: { body: sample.body, etag: '"1"' } });
      await loadIn(page, '/file', { cache });
      await page.evaluate(async () => {
        const store = await caches.open('flattensor');
        const [key] = await store.keys();
        await store.put(key, new Response('<!doctype html>', await store.match(key)));
      });
      expect(await loadIn(page, '/file', { cache })).toEqual(digestsOf(sample));
    });

    test('keeps nothing when the quota is full, and the load succeeds', async () => {
      const { origin } = await serveSite({ file: { body: sample.body } });
      const page = await open(origin);
      await exhaustQuota(page, origin);
      expect(await loadIn(page, '/file', { cache })).toEqual(digestsOf(sample));
      expect(await cachedIn(page)).toEqual([]);
    });
  });

  test('GraphPipeClient calls a model on another origin', async () => {
    const url = await serveModel({
      cors: true,
      metadata: { name: 'doubler' },
      infer: ([x], { config }) => {
        if (config) throw new TensorError('ARGUMENT', `no such setting: ${config}`);
        return tidy(() => x.mul(2));
      },
    });
    const result = await (
      await openSite()
    ).evaluate(async (url) => {
      await flattensor.init();
      const [client, x] = [new graphpipe.GraphPipeClient(url), flattensor.tensor([1, -2.5])];
      return {
        name: (await client.metadata()).name,
        outputs: (await client.infer({ x })).map((output) => output.toArray()),
        failure: await client.infer(x, { config: 'fast' }).catch(({ code, message }) => `${code} ${message}`),
      };
    }, url);
    const failure = expect.stringMatching(/^REMOTE .*no such setting: fast/);
    expect(result).toEqual({ name: 'doubler', outputs: [[2, -5]], failure });
  });
});
