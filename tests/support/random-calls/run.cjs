// Random sequences of public calls, found by reflection. Each must give a result or a TensorError, and leak nothing.
// Usage: node run.cjs [seed] [episodes] [pattern of names]. Prints a report as JSON. With TRACE set, logs each call
// before it is made, which finds one that hangs or is slow.
const { writeSync } = require('node:fs');
const { inspect } = require('node:util');
const flattensor = require('flattensor');
const fft = require('flattensor/fft');
const linalg = require('flattensor/linalg');
const nn = require('flattensor/nn');
const optim = require('flattensor/optim');
const { STARTS } = require('./starts.cjs');
const { Recipes } = require('./values.cjs');

const { empty, init, memory, Tensor, TensorError } = flattensor;

const MAX_MEMORY = 8 * 2 ** 20;
const CALLS_PER_EPISODE = 40;
const MAX_ARGUMENTS = 6;
/** A larger view is a fair result, but an op on it would rightly take long. */
const MAX_POOLED_SIZE = 10_000;
/** These reach outside the process, or would restart the module. */
const LEFT_OUT = ['init', 'saveFile', 'TensorError'];
/** The optimizers' `update` is protected. */
const NOT_PUBLIC = ['constructor', 'update'];
/** These would take a string for a path or a URL. */
const READERS = ['load', 'loadTensor', 'inspect'];

const LINALG = Object.fromEntries(Object.entries(linalg).map(([name, each]) => [`linalg.${name}`, each]));

/** What an episode has made. */
class Pool {
  tensors = [];
  objects = [];
  #owned = new Set();

  add(value) {
    if (typeof value !== 'object' || value === null || this.#owned.has(value)) return value;
    this.#owned.add(value);
    const isPlain = [Object.prototype, Array.prototype, null].includes(Object.getPrototypeOf(value));
    if (isPlain) for (const member of Object.values(value)) this.add(member);
    else if (value instanceof Tensor) this.#addTensor(value);
    // A typed array may be the `.data` of a tensor that is disposed later.
    else this.objects.push(ArrayBuffer.isView(value) ? value.slice() : value);
    return value;
  }

  #addTensor(x) {
    if (x.isDisposed || x.size <= MAX_POOLED_SIZE) this.tensors.push(x);
  }

  dispose() {
    for (const value of this.#owned) value.dispose?.();
  }
}

function* membersOf(object) {
  for (let owner = object; owner !== null && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const [name, { value, get, set }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
      if (NOT_PUBLIC.includes(name)) continue;
      for (const member of [value, get, set]) if (typeof member === 'function') yield [name, member];
    }
  }
}

/** Each has a name and `run(...args)`. For a method, the first argument is its object. */
function findCallees(recipes) {
  const callees = [];
  const add = (name, run, receiver) =>
    callees.push({
      name,
      run,
      receiver,
      keys: ['out'],
      words: [],
      successes: [...(STARTS[name] ?? [])],
      failures: new Map(),
    });
  for (const [name, exported] of Object.entries({ ...flattensor, ...fft, ...nn, ...optim, ...LINALG })) {
    if (LEFT_OUT.includes(name)) continue;
    if (/^[a-z]/.test(name)) {
      add(name, (...args) => exported(...args.map((x) => (READERS.includes(name) && typeof x === 'string' ? 0 : x))));
      continue;
    }
    add(`new ${name}`, (...args) => new exported(...args));
    const latest = (pool) => pool.objects.findLast((each) => each instanceof exported);
    const receiver = exported === Tensor ? () => recipes.tensor() : () => latest;
    for (const [key, member] of membersOf(exported.prototype)) {
      add(`${name}.${key}`, (self, ...args) => member.apply(self, args), receiver);
    }
  }
  return callees;
}

/** Earlier arguments with one changed, added or dropped. Those that worked are used most. */
function chooseArguments(callee, recipes) {
  const { successes, failures, receiver } = callee;
  const hasWorked = successes.length > 0 && recipes.below(4) > 0;
  const known = hasWorked ? successes : [...failures.values()];
  const chosen = [...(recipes.pick(recipes.below(2) === 0 ? known : known.slice(-2)) ?? [])];
  // Unchanged, they can still meet a memory that is nearly full.
  if (hasWorked && recipes.below(6) === 0) return { chosen, hasWorked };
  const position = recipes.below(chosen.length + 1);
  if (position === 0 && receiver) chosen[0] = receiver();
  else if (position < chosen.length && recipes.below(8) === 0) chosen.length = position;
  else if (position === MAX_ARGUMENTS) chosen.pop();
  // Many ops need operands whose shapes agree.
  else if (position > 0 && recipes.below(5) === 0) chosen[position] = chosen[position - 1];
  else
    chosen[position] = recipes.replacement(hasWorked || recipes.below(2) === 0 ? chosen[position] : undefined, callee);
  return { chosen, hasWorked };
}

/** A new kind of message means that the arguments got further. Messages also list options and choices. */
function learn(callee, chosen, message) {
  const kind = message.replace(/(got|cannot take|unknown) .*/s, '').replaceAll(/\[.*\]|\S*\d\S*/g, '');
  if (!(callee.failures.get(kind)?.length < chosen.length)) callee.failures.set(kind, chosen);
  callee.keys = /(?:the options are|an object with any of) ([\w, ]+)/.exec(message)?.[1].split(', ') ?? callee.keys;
  const words = /must be (?:one of)?([^;]*, [^;]*)/.exec(message)?.[1].match(/[\w-]+/g) ?? [];
  callee.words = [...new Set([...callee.words, ...words])];
}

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

function show(value) {
  if (Array.isArray(value)) return `[${value.map(show).join(', ')}]`;
  if (Object.getPrototypeOf(value ?? 0) === Tensor.prototype && Object.keys(value).length === 0) {
    try {
      return `${value.dtype}[${value.shape}]/[${value.strides}]${value.requiresGrad ? ' with grad' : ''}`;
    } catch {
      return 'a disposed or false tensor';
    }
  }
  if (Object.getPrototypeOf(value ?? 0) !== Object.prototype)
    return inspect(value, { breakLength: Infinity, depth: 0 });
  return `{${Object.entries(value).map(([key, member]) => `${key}: ${show(member)}`)}}`;
}

async function callOnce(callee, recipes, pool, report) {
  const { chosen, hasWorked } = chooseArguments(callee, recipes);
  let args, ballast;
  try {
    args = chosen.map((recipe) => recipe(pool));
    ballast = hasWorked && recipes.below(8) === 0 ? squeezeMemory(recipes.below(2 ** (8 + recipes.below(8)))) : [];
  } catch (error) {
    // Earlier results have filled the memory.
    if (error.code === 'OUT_OF_MEMORY') return;
    throw error;
  }
  if (callee.receiver && args[0] === undefined) return void ballast.forEach((each) => each.dispose());
  const text = () =>
    `${callee.name}(${args.map(show).join(', ')})${ballast.length > 0 ? ' with memory nearly full' : ''}`;
  if (process.env.TRACE) writeSync(2, `${process.cpuUsage().user} µs ${text()}\n`);
  const before = memory().tensors;
  try {
    pool.add(await callee.run(...args));
    callee.successes[Math.min(callee.successes.length, recipes.below(30))] = chosen;
    report.results++;
  } catch (error) {
    if (!(error instanceof TensorError)) report.findings.push(`${text()}: ${error}`);
    else if (memory().tensors > before) report.findings.push(`${text()}: leaks a tensor on ${error}`);
    report.errors[error.code] = (report.errors[error.code] ?? 0) + 1;
    learn(callee, chosen, error.message);
  }
  for (const each of ballast) each.dispose();
}

async function run(seed, episodes, pattern) {
  await init({ simd: process.env.FLATTENSOR_TEST_SIMD ?? 'baseline', maxMemory: MAX_MEMORY });
  const recipes = new Recipes(seed);
  const callees = findCallees(recipes).filter(({ name }) => pattern.test(name));
  const report = { results: 0, errors: {}, findings: [] };
  const freeAtFirst = freeBytes();
  for (let episode = 0; episode < episodes; episode++) {
    const [pool, before] = [new Pool(), memory()];
    for (let count = 0; count < CALLS_PER_EPISODE; count++) {
      // Those that have yet to work get more turns.
      const candidates = [recipes.pick(callees), recipes.pick(callees), recipes.pick(callees)];
      await callOnce(
        candidates.find(({ successes }) => successes.length === 0) ?? candidates[0],
        recipes,
        pool,
        report,
      );
    }
    pool.dispose();
    const { tensors, bytes } = memory();
    if (tensors > before.tensors || bytes > before.bytes) {
      report.findings.push(
        `episode ${episode} leaks ${tensors - before.tensors} tensors, ${bytes - before.bytes} bytes`,
      );
    }
    if (process.env.TRACE) writeSync(2, `end of episode ${episode}\n`);
  }
  const neverWorked = callees.filter(({ successes }) => successes.length === 0).map(({ name }) => name);
  return { ...report, callees: callees.length, neverWorked, bytesLost: freeAtFirst - freeBytes() };
}

// Most calls throw, and collecting their stacks would take most of the time.
Error.stackTraceLimit = 0;
const [seed = 1, episodes = 100, pattern = ''] = process.argv.slice(2);
run(Number(seed), Number(episodes), new RegExp(pattern)).then((report) => console.log(JSON.stringify(report, null, 2)));
