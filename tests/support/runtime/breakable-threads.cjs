// Makes the shipped binary trap on chosen threads, by wrapping the engine's API. It needs a fresh process, before `init`.
const workerThreads = require('node:worker_threads');

/**
 * Wraps an instance's imports, through one of which each share of a job runs. While `state` says so, the instance's
 * table lacks the kernels, so a task traps deep in its work, with its buffers on the stack. It needs nothing from
 * around it.
 */
function watchInstance(imports, state) {
  const [IS_BROKEN, SHARES, KERNEL_PARAMETERS] = [0, 1, 4];
  let table;
  let kernels = [];
  const setKernels = (arePresent) => kernels.forEach(([at, kernel]) => table.set(at, arePresent ? kernel : null));
  for (const [name, imported] of Object.entries(imports.env)) {
    if (typeof imported !== 'function') continue;
    imports.env[name] = (...args) => {
      setKernels(!Atomics.load(state, IS_BROKEN));
      if (name === 'try_body') Atomics.add(state, SHARES, 1);
      const result = imported(...args);
      setKernels(true);
      return result;
    };
  }
  return ({ exports }) => {
    table = Object.values(exports).find((each) => each instanceof WebAssembly.Table);
    const entries = Array.from({ length: table.length }, (_, at) => [at, table.get(at)]);
    kernels = entries.filter(([, entry]) => entry?.length >= KERNEL_PARAMETERS);
    setKernels(!Atomics.load(state, IS_BROKEN));
  };
}

function newThread(isBroken) {
  const state = new Int32Array(new SharedArrayBuffer(8));
  const thread = {
    state,
    setBroken: (value) => Atomics.store(state, 0, Number(value)),
    /** How many shares of jobs it has begun. */
    shares: () => Atomics.load(state, 1),
  };
  thread.setBroken(isBroken);
  return thread;
}

/** Gives the caller's thread, and a list that gains each worker as it starts. */
function breakableThreads({ workersStartBroken = false } = {}) {
  const [caller, workers] = [newThread(false), []];
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (module, imports) => {
    const adopt = watchInstance(imports, caller.state);
    const instance = await instantiate(module, imports);
    adopt(instance);
    return instance;
  };

  const prelude = `{
    const { Instance } = WebAssembly;
    WebAssembly.Instance = function (module, imports) {
      const adopt = (${watchInstance})(imports, require('node:worker_threads').workerData.state);
      const instance = new Instance(module, imports);
      adopt(instance);
      return instance;
    };
  }`;
  mockWorkers((Worker, source, options) => {
    const thread = newThread(workersStartBroken);
    workers.push(thread);
    return new Worker(prelude + source, { ...options, workerData: { ...options.workerData, state: thread.state } });
  });
  return { caller, workers };
}

/** Each worker is made by `make(Worker, source, options)` from now on. */
function mockWorkers(make) {
  const { Worker } = workerThreads;
  workerThreads.Worker = function (source, options) {
    return make(Worker, source, options);
  };
}

module.exports = { breakableThreads, mockWorkers };
