/* global flattensor, runJob, violations */
const { browserName, describeInBrowser, whenIsolated } = require('../support/browser/browsers.cjs');
const { ANY_ORIGIN, ISOLATED, STRICT, useSites } = require('../support/browser/library-site.cjs');
const { expectJobDone } = require('../support/browser/main-job.cjs');

describeInBrowser('the runtime', (open) => {
  const serveSite = useSites();
  const openSite = async (options) => open((await serveSite(options)).origin);
  const jobOn = (page, options) => page.evaluate((options) => runJob(options), options);
  const binariesFrom = ({ requests }) => requests.map(({ url }) => url).filter((url) => url.endsWith('.wasm'));

  test('the main job runs on the baseline binary', async () => {
    const site = await serveSite();
    expectJobDone(await jobOn(await open(site.origin), { simd: 'baseline' }), { simd: 'baseline', threads: 1 });
    expect(binariesFrom(site)).toEqual(['/dist/browser/flattensor.wasm']);
  });

  test('by default it runs on the relaxed binary, if the engine can compile that', async () => {
    const site = await serveSite();
    const page = await open(site.origin);
    const result = await jobOn(page, {});
    const fetched = binariesFrom(site);
    const isValid = await page.evaluate(async () =>
      WebAssembly.validate(await (await fetch('/dist/browser/flattensor-relaxed.wasm')).arrayBuffer()),
    );
    expectJobDone(result, { simd: isValid ? 'relaxed' : 'baseline', threads: 1 });
    expect(fetched).toEqual([isValid ? '/dist/browser/flattensor-relaxed.wasm' : '/dist/browser/flattensor.wasm']);
  });

  test('data, and views made from it, keep their values through a tidy', async () => {
    const page = await openSite();
    const result = await page.evaluate(async () => {
      const { init, memory, tensor, tidy } = flattensor;
      await init();
      const arrays = tidy(() => {
        const { data } = tensor([1, 2, 3]).mul(2);
        return [data, data.subarray(1), new Float32Array(data.buffer, data.byteOffset, 1)];
      });
      return { values: arrays.map((array) => [...array]), tensors: memory().tensors };
    });
    expect(result).toEqual({ values: [[2, 4, 6], [4, 6], [2]], tensors: 0 });
  });

  test('a held .data reads and writes its tensor after memory grows by 400 MB, without isolation', async () => {
    const page = await openSite();
    const { grown, ...result } = await page.evaluate(async () => {
      const { init, memory, ones, tensor } = flattensor;
      await init();
      const held = tensor([1, 2, 3]);
      const { data } = held;
      const before = memory().heapBytes;
      ones([101e6]);
      data[0] = 10;
      held.set([2], 30);
      const grown = memory().heapBytes - before;
      return { grown, isIsolated: crossOriginIsolated, data: [...data], sum: held.sum().item() };
    });
    expect(grown).toBeGreaterThan(400e6);
    expect(result).toEqual({ isIsolated: false, data: [10, 2, 30], sum: 42 });
  });

  test('the binary may be served with a wrong MIME type', async () => {
    expectJobDone(await jobOn(await openSite({ wasmType: 'text/plain' }), {}), { threads: 1 });
  });

  test('a binary that is missing, or is a web page, is an error after which init can be tried again', async () => {
    const page = await openSite();
    const failureOf = (wasm) =>
      page.evaluate((wasm) => flattensor.init({ wasm }).catch(({ code, message }) => `${code} ${message}`), wasm);
    expect(await failureOf('/missing.wasm')).toMatch(/^HTTP .*missing\.wasm gave status 404/);
    expect(await failureOf('/')).toMatch(/^NOT_INITIALIZED .*if it is not the wasm binary/s);
    expectJobDone(await jobOn(page, {}), { threads: 1 });
  });

  test('a strict Content-Security-Policy is never violated, with threads too', async () => {
    const page = await openSite({ headers: { ...STRICT, ...ISOLATED } });
    expectJobDone(await jobOn(page, { threads: 2 }), whenIsolated({ threads: 2 }));
    const total = await page.evaluate(() => flattensor.fuse((x) => x.mul(3).sub(1).sum().item())(flattensor.ones(1e6)));
    expect(total).toBe(2e6);
    expect(await page.evaluate(() => violations)).toEqual([]);
  });

  test("a policy without 'wasm-unsafe-eval' is an error that says so", async () => {
    const page = await openSite({ headers: { 'content-security-policy': "script-src 'self'" } });
    const failure = await page.evaluate(() => flattensor.init().catch(({ code, message }) => `${code} ${message}`));
    expect(failure).toMatch(/^NOT_INITIALIZED .*(CSP|Content.Security.Policy)/is);
  });

  test.each(['baseline', 'relaxed'])('threads run on an isolated page, with simd %s', async (simd) => {
    expectJobDone(
      await jobOn(await openSite({ headers: ISOLATED }), { simd, threads: 3 }),
      whenIsolated({ threads: 3 }),
    );
  });

  /** Multiplies with the default threads until their workers have all answered or failed, and once more. */
  const multiplyByDefault = (page) =>
    page.evaluate(async () => {
      Object.defineProperty(navigator, 'hardwareConcurrency', { value: 3 });
      const seen = { made: 0, answered: 0, rejections: 0 };
      addEventListener('unhandledrejection', () => ++seen.rejections);
      globalThis.Worker = class extends Worker {
        constructor(...args) {
          super(...args);
          ++seen.made;
          this.addEventListener('message', () => ++seen.answered);
        }
      };
      const { init, ones } = flattensor;
      const planned = await init();
      const madeAtStart = seen.made;
      const x = ones([700, 700]);
      const multiply = () => x.matmul(x).min().item();
      const corners = [multiply()];
      while ((await init()).threads > seen.answered + 1) await new Promise((resolve) => setTimeout(resolve, 5));
      corners.push(multiply());
      return {
        ...seen,
        madeAtStart,
        corners,
        planned: planned.threads,
        reason: planned.threadsReason,
        threads: (await init()).threads,
      };
    });
  const QUIET = { madeAtStart: 0, rejections: 0, corners: [700, 700], reason: undefined };
  const ALONE = { ...QUIET, made: 0, answered: 0, planned: 1, threads: 1 };

  test('by default workers start for the first large op, and only on an isolated page', async () => {
    expect(await multiplyByDefault(await openSite({ headers: { ...STRICT, ...ISOLATED } }))).toEqual(
      browserName === 'webkit' ? ALONE : { ...QUIET, made: 2, answered: 2, planned: 3, threads: 3 },
    );
    expect(await multiplyByDefault(await openSite())).toEqual(ALONE);
  });

  test('by default a policy that forbids workers leaves one thread, after one try of each kind of script', async () => {
    const page = await openSite({ headers: { ...ISOLATED, 'content-security-policy': "worker-src 'none'" } });
    const { made, ...seen } = await multiplyByDefault(page);
    expect(made).toBeLessThanOrEqual(4);
    expect(seen).toEqual({ ...QUIET, answered: 0, planned: browserName === 'webkit' ? 1 : 3, threads: 1 });
  });

  test('threads run inside a worker', async () => {
    const page = await openSite({ headers: ISOLATED });
    const result = await page.evaluate(() => {
      const worker = new Worker('/page.js', { type: 'module' });
      worker.postMessage({ threads: 2 });
      return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
    });
    expectJobDone(result, whenIsolated({ threads: 2 }));
  });

  test('without COOP and COEP there is one thread, and init says why', async () => {
    const threadsReason = expect.stringMatching(/Cross-Origin-Opener-Policy.*Cross-Origin-Embedder-Policy/);
    expectJobDone(await jobOn(await openSite(), { threads: 2 }), { threads: 1, threadsReason });
  });

  test('threads run with the package on another origin', async () => {
    const { origin } = await serveSite({ headers: ANY_ORIGIN });
    const page = await openSite({ headers: ISOLATED, scriptOrigin: origin });
    expectJobDone(await jobOn(page, { threads: 2 }), whenIsolated({ threads: 2 }));
  });

  test('if a policy then forbids blob: workers there is one thread, and init says why', async () => {
    const { origin } = await serveSite({ headers: ANY_ORIGIN });
    const policy = { 'content-security-policy': `script-src ${origin} 'wasm-unsafe-eval'` };
    const page = await openSite({ headers: { ...ISOLATED, ...policy }, scriptOrigin: origin });
    const threadsReason = expect.stringContaining('a worker could not start');
    expectJobDone(await jobOn(page, { threads: 2 }), whenIsolated({ threads: 1, threadsReason }));
  });
});
