// Flattens a checkpoint's object into tensors, metadata and what is skipped, each under its dotted path.
import { quote } from '../../errors.js';
import { refuse, type Metadata } from '../format.js';
import { uniqueNames } from '../formats/common.js';
import { chooseAmong, MAX_KEY, Path, type Spelling, type Step } from '../formats/nested-names.js';
import { checkLimit, LIMITS } from '../limits.js';
import type { SkippedTensor } from '../types.js';
import { Bytes, Composite, entriesOf, Foreign, Global, itemsOf, Omission, View, type Value } from './values.js';

export interface Members {
  readonly views: readonly (readonly [name: string, view: View])[];
  readonly metadata: Metadata;
  readonly skipped: SkippedTensor[];
}

/** A value and the way to it. Names are spelled only once the whole is known to be within the limits. */
interface Node {
  readonly parent: Node | undefined;
  readonly key: Value;
  readonly value: Value;
}

/** What is taken from a value: everything; a module's tensors; or the tensors in an object, which is entered once. */
type Interest = 'all' | 'module' | 'object';

/** Where `state_dict()` finds what it lists. */
const MODULE_PARTS = ['_parameters', '_buffers', '_modules'];
/** A container may be reached by this many more paths before its values count towards the limit. */
const FREE_REPEATS = 4;
/** What libtorch holds named tensors in. tch-rs writes `|` for `.` there, which an attribute's name cannot have. */
const ARCHIVE_CLASS = '__torch__.Module';

const isScripted = ({ maker }: Foreign): boolean => maker.startsWith('__torch__.');
const isModule = ({ state }: Foreign): boolean => MODULE_PARTS.every((part) => entriesOf(state)?.has(part));
/** A subclass of dict or list, or a named tuple. */
const isCollection = ({ entries, items, given, isNew }: Foreign): boolean =>
  (entries ?? items) !== undefined || (isNew && given.items?.length !== 0);

/** A class with `__slots__` gives a pair of dicts. */
function statesOf({ state }: Foreign): readonly Value[] {
  const pair = itemsOf(state);
  return pair?.length === 2 && entriesOf(pair[1]) && (pair[0] === null || entriesOf(pair[0])) ? pair : [state];
}

function reasonFor(value: Omission | Foreign | Global | Bytes): string {
  if (value instanceof Omission) return value.reason;
  if (value instanceof Bytes) return 'it is a string of bytes';
  if (value instanceof Global) return `it refers to ${quote(value.name)} in Python`;
  if (/^numpy\..*\._(reconstruct|frombuffer)$/.test(value.maker)) return 'it is a NumPy array; save it as a tensor';
  return `it is a Python object, made by ${quote(value.maker)}`;
}

class Walker {
  readonly views: Node[] = [];
  /** Those of them that were found in foreign objects. */
  readonly strays = new Set<Node>();
  /** Plain values, and what is skipped. */
  readonly others: Node[] = [];
  readonly #seen = new Set<Composite>();
  readonly #enteredOnce = new Set<Composite>();
  readonly #open: Composite[] = [];
  #repeats = 0;

  visit(node: Node, interest: Interest): void {
    const { value } = node;
    if (value instanceof View && interest === 'object') this.strays.add(node);
    if (value instanceof View) checkLimit('tensors', this.views.push(node), 'the start of the checkpoint');
    else if (value instanceof Composite) this.#enter(node, value, interest);
    else if (value instanceof Omission || (value !== null && interest === 'all')) this.others.push(node);
  }

  #enter(node: Node, composite: Composite, interest: Interest): void {
    const isForeign = composite instanceof Foreign && !isScripted(composite);
    if (this.#open.includes(composite)) {
      if (this.#open.some((outer) => outer instanceof Foreign)) return;
      refuse('LIMIT', 'a list or dict of the checkpoint holds itself, so its nesting has no end');
    }
    const isOnce = interest === 'object' || (isForeign && !isModule(composite));
    const isTooDeep = this.#open.length >= LIMITS['levels of nesting'];
    const isPassedOver = isOnce && (isTooDeep || this.#enteredOnce.has(composite));
    if (interest !== 'object' && isForeign && !isModule(composite) && (isPassedOver || !isCollection(composite)))
      this.others.push(node);
    if (isPassedOver) return;
    if (isTooDeep) checkLimit('levels of nesting', this.#open.length + 1, 'the checkpoint');
    if (isOnce) this.#enteredOnce.add(composite);

    const [views, others] = [this.views.length, this.others.length];
    this.#open.push(composite);
    if (composite instanceof Foreign) this.#visitObject(node, composite, interest);
    else this.#visitParts(node, composite, interest);
    this.#open.pop();
    // A long history or a vocabulary must not crowd out the rest, or put the weights past a limit.
    const count = this.others.length - others;
    const room = LIMITS['metadata entries'] - others;
    if (count > Math.max(this.views.length === views ? room / 2 : room, 1)) {
      this.others.length = others;
      this.others.push({ ...node, value: new Omission(`it has ${String(count)} values, too many for metadata`) });
    }
  }

  #visitParts(
    parent: Node,
    composite: Value | undefined,
    interest: Interest,
    isWanted?: (key: Value) => boolean,
  ): void {
    if (!(composite instanceof Composite)) return;
    const { items, entries } = composite;
    const count = (items?.length ?? 0) + (entries?.size ?? 0);
    this.#repeats += this.#seen.has(composite) ? count : -FREE_REPEATS * count;
    checkLimit('values that a pickle repeats', this.#repeats);
    this.#seen.add(composite);
    const visitPart = (value: Value, key: Value): void => {
      if (isWanted?.(key) ?? true) this.visit({ parent, key, value }, interest);
    };
    items?.forEach(visitPart);
    let place = 0;
    entries?.forEach((value, key) => {
      // An optimiser keeps its state by parameter, and numbers those in its state dict.
      visitPart(value, typeof key === 'object' && key !== null && !itemsOf(key) ? place : key);
      ++place;
    });
  }

  #visitObject(node: Node, object: Foreign, interest: Interest): void {
    const { state, entries } = object;
    if (isScripted(object)) {
      this.visit({ ...node, value: state }, interest);
    } else if (isModule(object)) {
      const own = interest === 'object' ? interest : 'module';
      for (const part of MODULE_PARTS) this.#visitParts(node, entriesOf(state)?.get(part), own);
      this.#visitParts(node, state, 'object', (key) => !MODULE_PARTS.includes(key as string));
    } else {
      this.#visitParts(node, object, interest);
      if (object.isNew) this.#visitParts(node, object.given, interest);
      // A dict whose keys are attributes too has them in both places.
      if (entries) this.#visitParts(node, state, 'object', (key) => !entries.has(key));
      else for (const value of statesOf(object)) this.visit({ ...node, value }, 'object');
    }
  }
}

const PYTHON_WORDS = new Map<Value, string>([
  [null, 'None'],
  [true, 'True'],
  [false, 'False'],
]);

function spellKey(key: Value): string {
  if (typeof key === 'string') return JSON.stringify(key.slice(0, MAX_KEY));
  return PYTHON_WORDS.get(key) ?? (typeof key === 'object' ? '?' : String(key));
}

function stepOf(key: Value): Step {
  if (typeof key === 'string') return { plain: key, exact: spellKey(key) };
  const items = itemsOf(key)?.slice(0, LIMITS.axes);
  return items ? `(${items.map(spellKey).join(',')})` : spellKey(key);
}

function spellingOf(node: Node, separator: string): Spelling {
  const path = new Path('.');
  for (let each = node; each.parent; each = each.parent) path.steps.unshift(stepOf(each.key));
  const { plain, exact } = path.toName();
  return { plain: plain.replaceAll(separator, '.'), exact };
}

/** A trainer or a configuration often refers to the model again, which should not list its weights twice. */
function withoutAliases({ views, strays }: Walker): readonly Node[] {
  if (strays.size === 0) return views;
  const identityOf = ({ value }: Node): string => JSON.stringify(value);
  const listed = new Set(views.filter((node) => !strays.has(node)).map(identityOf));
  return views.filter((node) => !strays.has(node) || !listed.has(identityOf(node)));
}

/** Each value under a name that no other has. */
function named(nodes: readonly Node[], separator: string): [string, Value][] {
  const spellings = nodes.map((node) => spellingOf(node, separator));
  const [choose, unique] = [chooseAmong(spellings), uniqueNames()];
  return nodes.map(({ value }, index) => [unique(choose(spellings[index] as Spelling)), value]);
}

/** `constants` is the tuple that a script's code calls CONSTANTS, which has the weights of a frozen module. */
export function membersOf(root: Value, constants?: Value): Members {
  const walker = new Walker();
  const top: Node = { parent: undefined, key: null, value: root };
  walker.visit(top, 'all');
  itemsOf(constants)?.forEach((value, index) => {
    walker.visit({ parent: top, key: `CONSTANTS.c${String(index)}`, value }, 'module');
  });

  const separator = root instanceof Foreign && root.maker === ARCHIVE_CLASS ? '|' : '.';
  const views: [string, View][] = [];
  const metadata = Object.create(null) as Metadata;
  const skipped: SkippedTensor[] = [];
  let textLength = 0;
  for (const [name, value] of named([...withoutAliases(walker), ...walker.others], separator)) {
    if (value instanceof View) views.push([name, value]);
    else if (typeof value === 'object') skipped.push({ name, reason: reasonFor(value as Omission) });
    else textLength += (metadata[name] = String(value)).length;
  }
  checkLimit('header bytes', textLength, 'its metadata');
  return { views, metadata, skipped };
}
