// When workers start, and how many. Each case has a process of its own, and a fault can show as one that never ends.
const { spawnSync } = require('node:child_process');
const { join } = require('node:path');

const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');
const { SIDE } = require('../../support/runtime/watched-threads.cjs');

const PRODUCT = SIDE ** 3;

describe('by default', () => {
  test.each([
    [1, 1],
    [3, 3],
    [16, 4],
  ])('%i cores give %i threads, whose workers start only for large work', (cores, threads) => {
    const seen = inFreshProcess(async ({ init, ones }, start, cores) => {
      const { workers, multiply } = require('../../support/runtime/watched-threads.cjs').watchThreads(cores);
      const info = await start({ threads: undefined });
      ones([200, 200]).matmul(ones([200, 200]));
      ones(2 ** 20).sum();
      const before = workers.length;
      return { info, before, product: multiply(), after: workers.length, isSame: info === (await init()) };
    }, cores);
    const info = { simd: expect.any(String), threads, maxMemory: 2 ** 32 };
    expect(seen).toEqual({ info, before: 0, product: PRODUCT, after: threads - 1, isSame: true });
  });

  test('a script that never yields shares its first large op, and gets every worker', () => {
    const seen = inFreshProcess(async ({ ones }, start) => {
      const { caller, workers, useAll } = require('../../support/runtime/watched-threads.cjs').watchThreads(3);
      await start({ threads: undefined });
      const x = ones([700, 700]);
      const before = caller.shares();
      x.matmul(x);
      return { sharedOps: caller.shares() - before, workers: workers.length, products: useAll() };
    });
    expect(seen).toEqual({ sharedOps: 1, workers: 2, products: [PRODUCT] });
  });

  test('many ops of middling size add up to enough', () => {
    const workers = inFreshProcess(async ({ ones }, start) => {
      const { workers } = require('../../support/runtime/watched-threads.cjs').watchThreads(2);
      await start({ threads: undefined });
      const x = ones(2 ** 18);
      for (let round = 0; round < 1000; round++) x.add(x).dispose();
      return workers.length;
    });
    expect(workers).toBe(1);
  });

  test.each(['throws', 'fails'])('a worker that %s as it starts is tried once, and leaves one thread', (fault) => {
    const seen = inFreshProcess(async ({ init }, start, fault) => {
      const { multiply } = require('../../support/runtime/watched-threads.cjs').watchThreads(2);
      let attempts = 0;
      require('../../support/runtime/breakable-threads.cjs').mockWorkers((Worker, _, options) => {
        ++attempts;
        if (fault === 'throws') throw new Error('refused');
        return new Worker('throw new Error("refused")', options);
      });
      await start({ threads: undefined });
      const products = [multiply(), multiply()];
      while ((await init()).threads > 1) await require('node:timers/promises').setTimeout(5);
      products.push(multiply(), multiply());
      return { ...(await init()), attempts, products, whenAsked: (await init({ threads: 2 })).threadsReason };
    }, fault);
    expect(seen).toMatchObject({ threads: 1, attempts: 1, products: Array(4).fill(PRODUCT) });
    expect([seen.threadsReason, seen.whenAsked]).toEqual([undefined, 'a worker could not start: refused']);
  });

  test("Node's permission model leaves one thread", () => {
    const flag = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
    const program = `
      const { init, ones } = require('flattensor');
      init().then(async ({ threads, threadsReason }) => {
        const corner = ones([700, 700]).matmul(ones([700, 700])).get(0, 0);
        console.log(JSON.stringify([threads, threadsReason, corner, (await init({ threads: 2 })).threadsReason]));
      });`;
    const args = [flag, '--allow-fs-read=*', '--no-warnings', '--eval', program];
    const { stdout, stderr } = spawnSync(process.execPath, args, {
      cwd: join(__dirname, '../../..'),
      encoding: 'utf8',
    });
    expect(stderr).toBe('');
    expect(JSON.parse(stdout)).toEqual([1, null, 700, expect.stringContaining('--allow-worker')]);
  });

  test("workers start from a program's own worker, which still ends by itself", () => {
    const seen = inFreshProcess(async () => {
      const { once } = require('node:events');
      const program = `
        const { parentPort, workerData } = require('node:worker_threads');
        const { multiply, useAll } = require(workerData[0]).watchThreads(2);
        require(workerData[1]).init().then(() => parentPort.postMessage([multiply(), ...useAll()]));`;
      const workerData = ['../../support/runtime/watched-threads.cjs', 'flattensor'].map((id) => require.resolve(id));
      const worker = new (require('node:worker_threads').Worker)(program, { eval: true, workerData, execArgv: [] });
      return Promise.all([once(worker, 'message'), once(worker, 'exit')]);
    });
    expect(seen).toEqual([[[PRODUCT, PRODUCT]], [0]]);
  });
});

test("a worker that has slept finds its stack, which moves as the heap grows, clear of each op's result", () => {
  const least = inFreshProcess(async ({ ones }, start) => {
    await start({ threads: 2 });
    const x = ones([600, 600]);
    const seen = new Set();
    for (let round = 0; round < 12; round++) {
      seen.add(x.matmul(x).keep().min().item());
      if (round % 2 === 1) await require('node:timers/promises').setTimeout(20);
    }
    return [...seen];
  });
  expect(least).toEqual([600]);
});

test('workers end once their copy of the package is dropped, as Jest drops one for each file', () => {
  const exits = inFreshProcess(async () => {
    const { dirname, join } = require('node:path');
    let exits = 0;
    process.on('worker', (worker) => worker.on('exit', () => ++exits));
    const startCopy = () => {
      const [folder, copy] = [dirname(require.resolve('flattensor')), { exports: {} }];
      const source = require('node:fs').readFileSync(join(folder, 'core.cjs'), 'utf8');
      new Function('module', 'exports', 'require', '__dirname', source)(copy, copy.exports, require, folder);
      return copy.exports.index.init({ threads: 3 });
    };
    await startCopy();
    while (exits < 2) {
      globalThis.gc();
      await require('node:timers/promises').setTimeout(5);
    }
    return exits;
  });
  expect(exits).toBe(2);
});

describe('a later init', () => {
  test('turns the default off before it has started', () => {
    const seen = inFreshProcess(async ({ init, load, save }) => {
      const { workers, multiply } = require('../../support/runtime/watched-threads.cjs').watchThreads(4);
      await load(await save({}));
      const { threads, threadsReason } = await init({ threads: 1 });
      return { threads, threadsReason, product: multiply(), workers: workers.length, later: (await init()).threads };
    });
    expect(seen).toEqual({ threads: 1, product: PRODUCT, workers: 0, later: 1 });
  });

  test('turns it off once it has, and can then ask for the same workers and for more', () => {
    const seen = inFreshProcess(async ({ init }, start) => {
      const { caller, workers, multiply, useAll } = require('../../support/runtime/watched-threads.cjs').watchThreads(
        3,
      );
      await start({ threads: undefined });
      multiply();
      useAll();
      const counts = [(await init({ threads: 1 })).threads];
      const shares = caller.shares();
      const products = [multiply()];
      const sharedOps = caller.shares() - shares;
      for (const threads of [3, 5]) {
        counts.push((await init({ threads })).threads, workers.length);
        products.push(...useAll());
      }
      return { counts, sharedOps, products };
    });
    expect(seen).toEqual({ counts: [1, 3, 2, 5, 4], sharedOps: 0, products: Array(3).fill(PRODUCT) });
  });

  test('cannot lower a count that was asked for, and says so', () => {
    const seen = inFreshProcess(async ({ init }, start) => {
      const { workers } = require('../../support/runtime/watched-threads.cjs').watchThreads(16);
      const infos = await Promise.all([start({ threads: 2 }), init({ threads: 2 })]);
      for (const threads of [1, undefined, 'auto']) infos.push(await init({ threads }));
      return [...infos.map(({ threads, threadsReason }) => ({ threads, threadsReason })), workers.length];
    });
    const late = { threads: 2, threadsReason: expect.stringContaining('threads came too late') };
    expect(seen).toEqual([{ threads: 2 }, { threads: 2 }, late, { threads: 2 }, { threads: 8 }, 7]);
  });
});

describe('under maxMemory', () => {
  test('the default is one thread for each 32 MiB', () => {
    const threadsIn = (mebibytes) =>
      inFreshProcess(
        async (_, start, maxMemory) => {
          require('../../support/runtime/watched-threads.cjs').watchThreads(4);
          return (await start({ threads: undefined, maxMemory })).threads;
        },
        mebibytes * 2 ** 20,
      );
    expect([16, 100].map(threadsIn)).toEqual([1, 3]);
  });

  test('a count that was asked for is cut to the stacks that fit', () => {
    const seen = inFreshProcess(async ({ ones }, start) => ({
      ...(await start({ threads: 8, maxMemory: 4 * 2 ** 20 })),
      sum: ones(2 ** 19)
        .sum()
        .item(),
    }));
    expect(seen).toMatchObject({ threads: 3, threadsReason: expect.stringContaining('no memory'), sum: 2 ** 19 });
  });

  test('workers leave as large a tensor possible as one thread does, and are back once there is room', () => {
    const largestWith = (threads) =>
      inFreshProcess(
        async ({ empty, tidy }, start, { threads }) => {
          const { workers, multiply, useAll } = require('../../support/runtime/watched-threads.cjs').watchThreads(4);
          await start({ threads, maxMemory: 2 ** 27 });
          tidy(() => void [empty(2 ** 24), multiply(), useAll()]);
          for (let size = 2 ** 25; ; size -= 2 ** 12) {
            try {
              const sum = tidy(() => empty(size).fill(1).max().item());
              return { size, sum, workers: workers.length, products: useAll() };
            } catch (error) {
              if (error.code !== 'OUT_OF_MEMORY') throw error;
            }
          }
        },
        { threads },
      );
    const { size } = largestWith(1);
    expect(size).toBeGreaterThan(2 ** 25 - 2 ** 19);
    expect(largestWith(undefined)).toEqual({ size, sum: 1, workers: 3, products: [PRODUCT] });
  });
});
