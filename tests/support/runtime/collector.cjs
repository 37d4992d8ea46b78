const { memory } = require('flattensor');

/** Runs the collector until no more than this many tensors live, or gives up. It needs a fresh process. */
async function collectDownTo(tensors) {
  for (let round = 0; round < 500 && (round < 5 || memory().tensors > tensors); round++) {
    await new Promise((resolve) => setTimeout(resolve));
    globalThis.gc();
  }
  return memory();
}

module.exports = { collectDownTo };
