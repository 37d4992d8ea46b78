// A trap on one of an op's threads. A fault here shows as a process that never ends.
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

/** Breaks one side until `traps` ops have failed, then mends it, and runs ops until each worker has had a share. */
async function breakAndMend({ full, memory, tidy, zeros }, start, { threads, side, traps }) {
  const { breakableThreads } = require('../../support/runtime/breakable-threads.cjs');
  const { caller, workers } = breakableThreads({ workersStartBroken: side === 'workers' });
  await start({ threads });
  const setBroken = (isBroken) => (side === 'workers' ? workers : [caller]).forEach((each) => each.setBroken(isBroken));
  const x = full([2 ** 20], 4, { dtype: 'float32' });
  const out = zeros(x.shape);
  const usage = () => [memory().tensors, memory().bytes];
  const before = usage();

  setBroken(true);
  const errors = new Set();
  const written = out.data;
  // The caller may finish an op before any worker wakes.
  for (let failures = 0; failures < traps;) {
    try {
      if (failures % 2 === 0) x.sqrt().dispose();
      else x.sqrt({ out });
    } catch ({ name, code, message }) {
      errors.add(`${name} ${code} ${message}`);
      ++failures;
    }
  }
  written.fill(0);
  setBroken(false);
  const after = usage();

  const shares = workers.map((worker) => worker.shares());
  const sums = new Set();
  do sums.add(tidy(() => x.sqrt().sum().item()));
  while (workers.some((worker, at) => worker.shares() === shares[at]));
  return { errors: [...errors], before, after, sums: [...sums], wroteLate: written.some(Boolean) };
}

// Enough traps to overflow a stack that kept their frames.
test.each([
  { side: 'workers', threads: 2, traps: 400, thread: 'a worker' },
  { side: 'workers', threads: 4, traps: 20, thread: 'a worker' },
  { side: 'caller', threads: 2, traps: 400, thread: 'the calling' },
])('a trap in the $side, of $threads threads, fails the op and no later one', ({ thread, ...options }) => {
  const { before, ...seen } = inFreshProcess(breakAndMend, options);
  expect(seen).toEqual({
    errors: [`TensorError INTERNAL sqrt: ${thread} thread failed`],
    after: before,
    sums: [2 * 2 ** 20],
    wroteLate: false,
  });
});

test('a worker that traps between tasks is lost, and the caller does its share', () => {
  const seen = inFreshProcess(async ({ full }, start) => {
    const binary = require('node:fs').readFileSync(require.resolve('flattensor/flattensor.wasm'), 'latin1');
    // The endless timeout of `memory.atomic.wait32` becomes `unreachable`.
    const [sleep, trap] = ['\x42\x7f\xfe\x01', '\0\0\xfe\x01'];
    const module = await WebAssembly.compile(Buffer.from(binary.replaceAll(sleep, trap), 'latin1'));
    let ended;
    require('../../support/runtime/breakable-threads.cjs').mockWorkers((Worker, source, options) => {
      const worker = new Worker(source, { ...options, workerData: { ...options.workerData, module } });
      ended = new Promise((resolve) => worker.once('exit', resolve));
      return worker;
    });
    await start({ threads: 2, simd: 'baseline' });
    // The worker cannot hold the process: its announcement, which lets that go, may arrive after its error.
    const timer = setInterval(() => undefined, 1000);
    const exitCode = await ended;
    clearInterval(timer);
    return {
      exitCode,
      sum: full([2 ** 20], 4, { dtype: 'float32' })
        .sqrt()
        .sum()
        .item(),
    };
  });
  expect(seen).toEqual({ exitCode: 1, sum: 2 * 2 ** 20 });
});
