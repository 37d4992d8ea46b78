// A property is seeded and short, unless FLATTENSOR_FUZZ_SECONDS gives each that long and a seed of its own.
const fc = require('fast-check');

const seconds = Number(process.env.FLATTENSOR_FUZZ_SECONDS ?? 0);
const settings = seconds ? { numRuns: Infinity, interruptAfterTimeLimit: 1000 * seconds } : { seed: 1, numRuns: 300 };
jest.setTimeout(60_000 + 1000 * seconds);

/** Takes arbitraries, and last the function that must hold for their values. */
const check = (...parts) => fc.assert(fc.asyncProperty(...parts), settings);

module.exports = { check };
