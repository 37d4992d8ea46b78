/* global flattensor, graphpipe */
const { createHash } = require('node:crypto');

const { init, tidy } = require('flattensor');

const { browserName, describeInBrowser } = require('../support/browsers.cjs');
const { useFileServers } = require('../support/file-server.cjs');
const { sampleFile } = require('../support/files.cjs');
const { ANY_ORIGIN, useSites } = require('../support/library-site.cjs');
const { useModelServers } = require('../support/model-server.cjs');

const TENSOR_BYTES = 2 ** 18;
/** Keeps the browser's own cache from answering in the server's place. */
const NO_STORE = { 'cache-control': 'no-store' };

const digestOf = (values) => createHash('sha256').update(values).digest('hex');
const digestsOf = ({ values }, names = Object.keys(values)) =>
  Object.fromEntries(names.map((name) => [name, digestOf(values[name])]));

/** Loads in the page, and gives a digest of each tensor, or else the error. */
const loadIn = (page, url, options = {}) =>
  page.evaluate(
    async ({ url, options }) => {
      try {
        const digests = {};
        for (const [name, tensor] of Object.entries((await flattensor.load(url, options)).tensors)) {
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

const cachedIn = (page) =>
  page.evaluate(async () => (await (await caches.open('flattensor')).keys()).map(({ url }) => new URL(url).pathname));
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
    expect(scripts().filter((url) => /safetensors|np[yz]|cntk|spago|unmarked/.test(url))).toEqual([]);
    await loadIn(page, '/input.npy');
    expect(scripts()).toContainEqual(expect.stringContaining('/npy-'));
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

  describe('the cache', () => {
    const cache = true;

    test('is revalidated, replaced when the file changes, and used when the server fails', async () => {
      let plan = { body: sample.body, etag: '"1"' };
      const site = await serveSite({ file: () => ({ ...plan, headers: NO_STORE }) });
      const page = await open(site.origin);
      expect(await loadIn(page, '/file', { cache })).toEqual(digestsOf(sample));
      expect(await loadIn(page, '/file', { cache })).toEqual(digestsOf(sample));
      expect(await loadIn(page, '/file', { cache, names: ['t5'] })).toEqual(digestsOf(sample, ['t5']));
      plan = { body: newer.body, etag: '"2"' };
      expect(await loadIn(page, '/file', { cache })).toEqual(digestsOf(newer));
      plan = { status: 503 };
      expect(await loadIn(page, '/file', { cache })).toEqual(digestsOf(newer));
      expect(fileRequests(site).map(({ status }) => status)).toEqual([200, 304, 304, 200, 503]);
    });

    test('keeps only a file that was asked to be kept, and that parsed', async () => {
      let body;
      const page = await openSite({ file: () => ({ body, headers: NO_STORE }) });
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
      const page = await openSite({ file: { body: sample.body, etag: '"1"', headers: NO_STORE } });
      await page.evaluate(async () => {
        const damaged = new Response('<!doctype html>', { headers: { etag: '"1"' } });
        await (await caches.open('flattensor')).put('/file', damaged);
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
        if (config) throw new Error(`no such setting: ${config}`);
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
