// Everything that a program can call, found by reflection over the entries of package.json.
const { Tensor } = require('flattensor');

const manifest = require('../../../package.json');
const { ACTIONS, HIDDEN_CLASSES } = require('./actions.cjs');
const { FILE_STARTS } = require('./file-starts.cjs');
const { MODEL_STARTS } = require('./model-starts.cjs');
const { STARTS } = require('./starts.cjs');

/** These write outside the process, would restart the module, or are not for programs to call. */
const LEFT_OUT = ['init', 'saveFile', 'TensorError', 'new ort.InferenceSession'];
/** The optimizers' `update` is protected, and the rest are private. */
const NOT_PUBLIC = ['constructor', 'update', 'targetsOf', 'checkShape', 'keepOnly'];
/** These give no result in any case, or none without a GPU. */
const NEVER_WORK = ['new Tensor', 'new nn.PackedWeight', 'Tensor.gpu', 'nn.PackedWeight.gpu', 'webgpu.initGpu'];
/** Pieces of a generation, after which it is left suspended. */
const MAX_PIECES = 4;

function* membersOf(object) {
  for (let owner = object; owner !== null && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const [name, { value, get, set }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
      if (NOT_PUBLIC.includes(name)) continue;
      for (const member of [value, get, set]) if (typeof member === 'function') yield [name, member];
    }
  }
}

/** Functions and classes by name, which starts with that of their entry unless it is the main one. */
function* exportedFunctions() {
  for (const [path, target] of Object.entries(manifest.exports)) {
    // A single file exports nothing.
    if (typeof target === 'string') continue;
    const prefix = path === '.' ? '' : `${path.slice(2)}.`;
    for (const [name, exported] of Object.entries(require(path.replace('.', manifest.name)))) {
      if (typeof exported === 'function' && !LEFT_OUT.includes(prefix + name)) yield [prefix + name, exported];
    }
  }
}

/** A generator does its work only as it is read. */
async function settled(result) {
  if (result?.[Symbol.toStringTag] !== 'AsyncGenerator') return result;
  const pieces = [];
  while (pieces.length < MAX_PIECES && !pieces.at(-1)?.done) pieces.push(await result.next());
  return pieces;
}

/**
 * Each has a `name`, `run(...args)` and the `starts` that are known to work. For a method, the first argument is its
 * object, and `receiver(recipes)` gives a recipe for that.
 */
async function findCallees() {
  const starts = { ...STARTS, ...FILE_STARTS, ...MODEL_STARTS };
  const callees = [];
  const add = (name, run, receiver) =>
    callees.push({
      name,
      run: (...args) => settled(run(...args)),
      receiver,
      starts: starts[name] ?? [],
      canWork: !NEVER_WORK.includes(name),
    });

  function addMembers(name, type) {
    const latest = (pool) => pool.objects.findLast((each) => each instanceof type);
    const receiver = type === Tensor ? (recipes) => recipes.tensor() : () => latest;
    for (const [key, member] of membersOf(type.prototype)) {
      add(`${name}.${key}`, (self, ...args) => member.apply(self, args), receiver);
    }
  }

  for (const [name, exported] of exportedFunctions()) {
    if (!/(^|\.)[A-Z]/.test(name)) {
      add(name, exported);
      continue;
    }
    if (!LEFT_OUT.includes(`new ${name}`)) add(`new ${name}`, (...args) => new exported(...args));
    addMembers(name, exported);
    for (const key of Object.getOwnPropertyNames(exported)) {
      if (typeof exported[key] === 'function') add(`${name}.${key}`, (...args) => exported[key](...args));
    }
  }
  for (const [name, make] of Object.entries(HIDDEN_CLASSES)) {
    const instance = await make();
    addMembers(name, instance.constructor);
    instance.dispose();
  }
  for (const [name, run] of Object.entries(ACTIONS)) add(name, run);

  const unused = Object.keys(starts).filter((name) => !callees.some((callee) => callee.name === name));
  if (unused.length > 0) throw new Error(`These starts are for nothing that can be called: ${unused}`);
  return callees;
}

module.exports = { findCallees, LEFT_OUT };
