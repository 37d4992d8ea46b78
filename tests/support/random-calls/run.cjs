// Random sequences of public calls. Each must give a result or a TensorError, and leak nothing.
// Usage: node run.cjs [seed] [episodes] [pattern of names]. Prints a report as JSON. With TRACE set, logs each call
// before it is made, which finds one that hangs or is slow.
const { attempt, withPool } = require('./attempt.cjs');
const { findCallees } = require('./callees.cjs');
const { replaceFetch } = require('./network.cjs');
const { freeBytes, initSmall } = require('./scarcity.cjs');
const { Search } = require('./search.cjs');
const { Recipes } = require('./values.cjs');

const CALLS_PER_EPISODE = 40;

async function callOnce(search, pool, report) {
  const { callee, recipes } = search;
  const { chosen, hasWorked } = search.choose();
  let outcome;
  try {
    const args = await pool.make(chosen);
    if (callee.receiver && args[0] === undefined) return;
    const spare = hasWorked && recipes.below(8) === 0 ? recipes.below(2 ** (8 + recipes.below(8))) : undefined;
    outcome = await attempt(callee, args, pool, report.findings, spare);
  } catch (error) {
    // Earlier results have filled the memory.
    if (error.code === 'OUT_OF_MEMORY') return;
    throw error;
  }
  if ('result' in outcome) {
    search.noteSuccess(chosen);
    report.results++;
  } else {
    const { code, message } = outcome.error;
    report.errors[code] = (report.errors[code] ?? 0) + 1;
    search.noteFailure(chosen, message);
  }
}

async function run(seed, episodes, pattern) {
  replaceFetch();
  await initSmall();
  const recipes = new Recipes(seed);
  const callees = (await findCallees()).filter(({ name }) => pattern.test(name));
  const searches = callees.map((callee) => new Search(callee, recipes));
  const report = { results: 0, errors: {}, findings: [] };
  const freeAtFirst = freeBytes();
  for (let episode = 0; episode < episodes; episode++) {
    await withPool(`episode ${episode}`, report.findings, async (pool) => {
      for (let count = 0; count < CALLS_PER_EPISODE; count++) {
        // Those that have yet to work get more turns.
        const candidates = [recipes.pick(searches), recipes.pick(searches), recipes.pick(searches)];
        await callOnce(
          candidates.find((each) => each.callee.canWork && !each.hasSucceeded) ?? candidates[0],
          pool,
          report,
        );
      }
    });
  }
  const neverWorked = searches
    .filter((each) => each.callee.canWork && !each.hasSucceeded)
    .map(({ callee }) => callee.name);
  return { ...report, callees: callees.length, neverWorked, bytesLost: freeAtFirst - freeBytes() };
}

// Most calls throw, and collecting their stacks would take most of the time.
Error.stackTraceLimit = 0;
const [seed = 1, episodes = 100, pattern = ''] = process.argv.slice(2);
run(Number(seed), Number(episodes), new RegExp(pattern)).then((report) => console.log(JSON.stringify(report, null, 2)));
