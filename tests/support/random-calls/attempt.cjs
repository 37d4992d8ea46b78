// One call, and what must hold of it whatever its arguments.
const { writeSync } = require('node:fs');

const { memory, TensorError } = require('flattensor');

const { takeForeignServerErrors } = require('./network.cjs');
const { Pool } = require('./pool.cjs');
const { squeezeMemory } = require('./scarcity.cjs');
const { showCall } = require('./show.cjs');

/** These may keep what a failed call made, a cache or an input, until their object is disposed. */
const KEEPERS = /LanguageModel\.generate|InferenceSession\.run/;

/**
 * Gives the `result`, which joins the pool, or the `error`, and adds any fault to `findings`. With `spare`, about that
 * many bytes are free during the call.
 */
async function attempt(callee, args, pool, findings, spare) {
  const ballast = spare === undefined ? [] : squeezeMemory(spare);
  const text = () => showCall(callee.name, args) + (spare === undefined ? '' : ` with ${spare} bytes free`);
  if (process.env.TRACE) writeSync(2, `${process.cpuUsage().user} µs ${text()}\n`);
  const before = memory().tensors;
  const outcome = {};
  try {
    outcome.result = await callee.run(...args);
  } catch (error) {
    outcome.error = error;
  }
  const hasLeaked = 'error' in outcome && memory().tensors > before && !KEEPERS.test(callee.name);
  for (const each of ballast) each.dispose();
  pool.add(outcome.result);
  if ('error' in outcome && !(outcome.error instanceof TensorError)) findings.push(`${text()}: ${outcome.error}`);
  else if (outcome.error?.code === 'INTERNAL') findings.push(`${text()}: ${outcome.error}`);
  else if (hasLeaked) findings.push(`${text()}: leaks a tensor on ${outcome.error}`);
  for (const error of takeForeignServerErrors()) findings.push(`${text()}: its handler met ${error}`);
  return outcome;
}

/** Lends a new pool to `use`, and then requires that all is freed. */
async function withPool(label, findings, use) {
  const [pool, before] = [new Pool(), memory()];
  const result = await use(pool);
  await pool.dispose();
  const { tensors, bytes } = memory();
  if (tensors > before.tensors || bytes > before.bytes)
    findings.push(`${label} leaks ${tensors - before.tensors} tensors, ${bytes - before.bytes} bytes`);
  return result;
}

module.exports = { attempt, withPool };
