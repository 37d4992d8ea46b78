// Each case has a process of its own, since `init` takes its options once.
const { availableParallelism } = require('node:os');

const { cpuFeatures } = require('../../support/runtime/cpu-features.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');
const { CPU, RUNTIME } = require('../../support/runtime/runtime-under-test.cjs');

test('an op before init says so, and init is idempotent', () => {
  const seen = inFreshProcess(async ({ init, zeros }, start) => {
    const code = await Promise.resolve(1)
      .then(zeros)
      .catch((error) => error.code);
    const [first, second] = await Promise.all([start(), init()]);
    return [code, first === second, zeros(1).item()];
  });
  expect(seen).toEqual(['NOT_INITIALIZED', true, 0]);
});

test('options that come after a loader has started the runtime are never ignored', () => {
  const [got, ...late] = inFreshProcess(async ({ init, load, save }) => {
    await load(await save({}));
    const options = [{ simd: 'baseline' }, { maxMemory: 2 ** 28 }, { wasm: 'other.wasm' }, { threads: 5 }];
    const outcomes = [await init()];
    for (const each of options) outcomes.push(await init(each).catch((error) => `${error.code} ${error.message}`));
    return outcomes;
  });
  const refusal = (name) => expect.stringMatching(`^ARGUMENT init: ${name} came too late`);
  expect(got).toEqual({ simd: expect.any(String), threads: Math.min(availableParallelism(), 4), maxMemory: 2 ** 32 });
  expect(late).toEqual([
    got.simd === 'baseline' ? got : refusal('simd'),
    refusal('maxMemory'),
    refusal('wasm'),
    { ...got, threads: 5 },
  ]);
});

test('the same options can be given again, and the result has the limit that was got', () => {
  const [first, again] = inFreshProcess(async (_, start) => {
    const { Memory } = WebAssembly;
    WebAssembly.Memory = function (limits) {
      if (limits.maximum > 5000) throw new RangeError('too much');
      return new Memory(limits);
    };
    return [await start({ maxMemory: 2 ** 30 }), await start({ maxMemory: 2 ** 30 })];
  });
  expect([first, again]).toEqual(Array(2).fill({ ...RUNTIME, maxMemory: 2 ** 28 }));
});

test.each(['before', 'after'])('a binary whose server stalls %s its headers is an error', (when) => {
  const outcome = inFreshProcess(async ({ init }, _, stall) => {
    const server = require('node:http').createServer((__, response) => stall === 'after' && response.flushHeaders());
    await require('node:events').once(server.listen(0, '127.0.0.1'), 'listening');
    const { setInterval } = globalThis;
    globalThis.setInterval = (tick, delay) => setInterval(tick, delay / 100);
    const error = await init({ wasm: `http://127.0.0.1:${server.address().port}/a.wasm` }).catch((reason) => reason);
    server.close().closeAllConnections();
    return [error.code, error.message];
  }, when);
  expect(outcome).toEqual(['HTTP', expect.stringContaining('nothing came')]);
});

test('sigmoid is still right once the engine has optimised it', () => {
  const values = inFreshProcess(async ({ full, tidy }, start) => {
    await start();
    const seen = new Set();
    for (let round = 0; round < 3000; round++) seen.add(tidy(() => full(4096, 2.38).sigmoid().get(round)));
    return [...seen];
  });
  expect(values).toEqual([expect.closeTo(1 / (1 + Math.exp(-2.38)), 6)]);
});

(CPU ? test : test.skip)('the relaxed binary runs only where the multiply-add is fused', () => {
  const outcome = inFreshProcess(async ({ init }) => {
    const wasm = require('node:fs').readFileSync(require.resolve('flattensor/flattensor-relaxed.wasm'));
    return init({ wasm }).then(
      ({ simd }) => simd,
      ({ code }) => code,
    );
  });
  expect(outcome).toBe(cpuFeatures().fusesMultiplyAdd ? 'relaxed' : 'ARGUMENT');
});
