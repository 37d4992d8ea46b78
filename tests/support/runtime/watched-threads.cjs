// Tells which threads take part in ops. It needs a fresh process, before `init`.
const os = require('node:os');

const { ones, tidy } = require('flattensor');

const { breakableThreads } = require('./breakable-threads.cjs');

/** A product of two such squares is enough work to start the default's workers. */
const SIDE = 700;

/** The sum of a product of squares of ones. */
const multiply = () =>
  tidy(() =>
    ones([SIDE, SIDE])
      .matmul(ones([SIDE, SIDE]))
      .astype('float64')
      .sum()
      .item(),
  );

/** Makes the machine seem to have that many cores. */
function watchThreads(cores) {
  os.availableParallelism = () => cores;
  const { caller, workers } = breakableThreads();
  /** Multiplies, without yielding, until each worker has had a share, and gives the distinct results. */
  function useAll() {
    const shares = workers.map((worker) => worker.shares());
    const products = new Set();
    do products.add(multiply());
    while (workers.some((worker, at) => worker.shares() === shares[at]));
    return [...products];
  }
  return { caller, workers, multiply, useAll };
}

module.exports = { SIDE, watchThreads };
