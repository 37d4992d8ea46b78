// A small heap, and ways to fill it.
const { empty, init, memory } = require('flattensor');

const MAX_MEMORY = 8 * 2 ** 20;

const initSmall = () => init({ simd: process.env.FLATTENSOR_TEST_SIMD ?? 'baseline', maxMemory: MAX_MEMORY });

/** Takes all the memory there is, and returns the tensors that hold it. */
function fillMemory() {
  const ballast = [];
  for (let size = MAX_MEMORY; size >= 1;) {
    try {
      ballast.push(empty(size, { dtype: 'uint8' }));
    } catch (error) {
      if (error.code !== 'OUT_OF_MEMORY') throw error;
      size >>= 2;
    }
  }
  return ballast;
}

/** Leaves about `spare` bytes free. */
function squeezeMemory(spare) {
  const reserve = empty(spare, { dtype: 'uint8' });
  const ballast = fillMemory();
  reserve.dispose();
  return ballast;
}

/** Unlike `memory()`, this also shows a leak of the module's own small objects. */
function freeBytes() {
  const ballast = fillMemory();
  const { bytes } = memory();
  for (const each of ballast) each.dispose();
  return bytes;
}

module.exports = { freeBytes, initSmall, squeezeMemory };
