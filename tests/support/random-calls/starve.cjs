// Makes each callee's allocations fail in turn: it gets valid arguments, and a little more free memory each time, until
// that is enough. A call that fails must say so and leak nothing, and the same arguments must then give the usual result.
// Usage: node starve.cjs [seed] [most starts of a callee] [pattern of names]. Prints a report as JSON.
const { createHash } = require('node:crypto');
const { inspect } = require('node:util');

const { memory, Tensor, tidy } = require('flattensor');
const { PackedWeight } = require('flattensor/nn');
const ort = require('flattensor/ort');

const { attempt, withPool } = require('./attempt.cjs');
const { findCallees } = require('./callees.cjs');
const { replaceFetch } = require('./network.cjs');
const { freeBytes, initSmall } = require('./scarcity.cjs');
const { Search } = require('./search.cjs');
const { Recipes } = require('./values.cjs');

const MAX_SEARCHED_CALLS = 5000;
const WANTED_SUCCESSES = 8;
/** The steps towards a larger result might not fit at all. */
const MAX_RESULT_BYTES = 2 ** 16;
const MAX_SPARE = 4 * 2 ** 20;
const nextSpare = (spare) => Math.ceil(1.2 * spare) + 48;

/** Their results differ from call to call, or their effects add up. */
const UNREPEATABLE =
  /^(empty|emptyLike|memory|normal|uniform|randint|permutation|categorical)$|Rng|profile|Normal|Uniform|dropout|attention|optim\./;

function plainOf(value) {
  if (value instanceof PackedWeight) return tidy(() => plainOf(value.unpack()));
  if (value instanceof Tensor) {
    if (value.isDisposed || value.size > 100_000) return 'a tensor';
    return [value.dtype, value.shape, tidy(() => value.detach().flatten().toArray())];
  }
  if (value instanceof ort.Tensor) return value.location === 'none' ? 'a tensor' : [value.dims, value.data];
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  return Object.entries(value).map(([key, member]) => [key, plainOf(member)]);
}

const digestOf = (value) =>
  createHash('sha1')
    .update(inspect(plainOf(value), { depth: null, maxArrayLength: null, compact: true }))
    .digest('hex');

/** Of the arguments that chance finds to work, those that make the largest result. */
async function searchArguments(callee, recipes, findings) {
  const search = new Search(callee, recipes);
  const found = [];
  for (let count = 0; count < MAX_SEARCHED_CALLS && found.length < WANTED_SUCCESSES; count++) {
    const { chosen } = search.choose();
    await withPool(callee.name, findings, async (pool) => {
      const args = await pool.make(chosen);
      if (callee.receiver && args[0] === undefined) return;
      const before = memory().bytes;
      const { error } = await attempt(callee, args, pool, findings);
      if (error) return search.noteFailure(chosen, error.message);
      search.noteSuccess(chosen);
      const bytes = memory().bytes - before;
      if (bytes <= MAX_RESULT_BYTES) found.push({ chosen, bytes });
    });
  }
  return found
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, 1)
    .map(({ chosen }) => chosen);
}

/** A handler keeps the cause from its client. */
const isShortage = ({ code, message }) =>
  code === 'OUT_OF_MEMORY' || (code === 'REMOTE' && message.includes('HTTP 500'));

async function starve(callee, recipes, label, report) {
  const { findings } = report;
  const digest = ({ result, error }) =>
    error ? String(error) : UNREPEATABLE.test(callee.name) ? '' : digestOf(result);
  const call = (use) =>
    withPool(label, findings, async (pool) => {
      const args = await pool.make(recipes);
      return use((spare) => attempt(callee, args, pool, findings, spare));
    });

  const expected = await call(async (run) => {
    const outcome = await run();
    if (outcome.error) findings.push(`${label} is not valid: ${outcome.error}`);
    for (const format of [outcome.result?.format].filter(Boolean)) report.formats.add(format);
    return digest(outcome);
  });
  for (let spare = 0, isEnough = false; !isEnough; spare = nextSpare(spare)) {
    if (spare > MAX_SPARE) return void findings.push(`${label} never has enough memory`);
    isEnough = await call(async (run) => {
      const starved = await run(spare);
      const isShort = starved.error !== undefined && isShortage(starved.error);
      if (isShort) report.shortages[callee.name] = (report.shortages[callee.name] ?? 0) + 1;
      const outcome = isShort ? await run() : starved;
      if (digest(outcome) !== expected)
        findings.push(
          `${label} ${isShort ? 'after' : 'with'} ${spare} free bytes gives ${outcome.error ?? 'another result'}`,
        );
      return !isShort;
    });
  }
}

async function run(seed, mostStarts, pattern) {
  replaceFetch();
  await initSmall();
  const recipes = new Recipes(seed);
  const callees = await findCallees();
  const report = { findings: [], withoutArguments: [], shortages: {}, formats: new Set() };
  const freeAtFirst = freeBytes();
  for (const callee of callees.filter(({ name, canWork }) => canWork && pattern.test(name))) {
    const starts = callee.starts.length > 0 ? callee.starts : await searchArguments(callee, recipes, report.findings);
    if (starts.length === 0) report.withoutArguments.push(callee.name);
    const step = Math.ceil(starts.length / mostStarts);
    for (let index = 0; index < starts.length; index += step) {
      await starve(callee, starts[index], `${callee.name}, start ${index},`, report);
    }
  }
  const names = callees.map(({ name }) => name);
  return { ...report, formats: [...report.formats], callees: names, bytesLost: freeAtFirst - freeBytes() };
}

// Filling the memory throws many errors, and collecting their stacks would take most of the time.
Error.stackTraceLimit = 0;
const [seed = 1, mostStarts = Infinity, pattern = ''] = process.argv.slice(2);
run(Number(seed), Math.min(Number(mostStarts), 2 ** 30), new RegExp(pattern)).then((report) =>
  console.log(JSON.stringify(report, null, 2)),
);
