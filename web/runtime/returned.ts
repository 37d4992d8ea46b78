// Searches what a tidy returns for the tensors that it is about to free, and for arrays over them.
import { isPlainObject } from '../options.js';
import { copyOfView, ownersOf } from './arrays.js';
import type { Handle } from './handle.js';

/** How many members of one container are looked at before the next has its turn. */
const TURN = 32;
/** An engine's sets hold about twice this many. */
const SET_CAPACITY = 2 ** 23;

/** It is passed in, since handle.ts imports this file. */
type HandleTest = (value: object) => boolean;

interface Visit {
  readonly container: object;
  readonly members: readonly unknown[];
  /** Members are taken from the end, where a history grows. */
  left: number;
}

const plainLengths = new WeakMap<object, number>();
const parents = new WeakMap<Handle, Handle>();

/** Spares searches these nested arrays, which hold no tensors, for as long as their length stays. */
export function markAsPlain(nested: readonly unknown[]): void {
  plainLengths.set(nested, nested.length);
}

/** Tells that disposing `parent` disposes `child`. */
export function markAsChild(child: Handle, parent: Handle): void {
  parents.set(child, parent);
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

function membersOf(value: object): readonly unknown[] {
  if (Array.isArray(value)) return plainLengths.get(value) === value.length ? [] : value;
  if (isPlainObject(value)) return Object.values(value);
  if (value instanceof Map) return [...(value.keys() as Iterable<unknown>), ...(value.values() as Iterable<unknown>)];
  return value instanceof Set ? [...(value as Set<unknown>)] : [];
}

/** Takes the tensors that it meets out of `doomed`, until that is empty. Returns the views it met, by container. */
function search(root: object[], doomed: Set<object>, isHandle: HandleTest): Map<object, ArrayBufferView[]> {
  const views = new Map<object, ArrayBufferView[]>();
  let newest = new Set<object>();
  const seen = [newest];
  let visits: Visit[] = [{ container: root, members: root, left: root.length }];

  const meet = (member: object, container: object): void => {
    if (isHandle(member)) {
      doomed.delete(member);
      return;
    }
    if (ArrayBuffer.isView(member)) {
      if (ownersOf(member).length === 0) return;
      if (!views.get(container)?.push(member)) views.set(container, [member]);
      return;
    }
    if (seen.some((each) => each.has(member))) return;
    const members = membersOf(member);
    // Such a leaf costs less to look through again than to remember.
    if (members.length <= TURN && !members.some(isObject)) return;
    if (newest.add(member).size === SET_CAPACITY) seen.push((newest = new Set()));
    visits.push({ container: member, members, left: members.length });
  };

  while (visits.length > 0) {
    const round = visits;
    visits = [];
    for (const visit of round) {
      const { container, members } = visit;
      // A search that has gone far is likely to go on, so turns grow.
      const stop = Math.max(0, visit.left - Math.max(TURN, members.length - visit.left));
      for (let index = visit.left - 1; index >= stop; --index) {
        const member = members[index];
        if (!isObject(member)) continue;
        meet(member, container);
        if (doomed.size === 0) return new Map();
      }
      visit.left = stop;
      if (stop > 0) visits.push(visit);
    }
  }
  return views;
}

/** Puts each copy in its view's place. Returns whether the container let it. */
function replaceIn(container: object, copies: ReadonlyMap<unknown, unknown>): boolean {
  const swap = (member: unknown): unknown => copies.get(member) ?? member;
  if (container instanceof Map || container instanceof Set) {
    const entries = [...(container as Map<unknown, unknown>).entries()];
    container.clear();
    for (const [key, value] of entries) {
      if (container instanceof Map) container.set(swap(key), swap(value));
      else container.add(swap(value));
    }
    return true;
  }
  const entries = Array.isArray(container) ? container.entries() : Object.entries(container);
  for (const [key, value] of entries as Iterable<[PropertyKey, unknown]>) {
    if (copies.has(value) && !Reflect.set(container, key, swap(value))) return false;
  }
  return true;
}

/**
 * Takes the tensors that `result` is or holds out of `doomed`, and returns `result` with a copy in place of each array
 * over one that stays doomed. Where a container refuses the copy, the tensor is spared instead.
 */
export function rescue<T extends object>(result: T, doomed: Set<Handle>, isHandle: HandleTest): T {
  const root: [T] = [result];
  const found = search(root, doomed, isHandle);
  const doomedOwners = (view: ArrayBufferView): Handle[] =>
    ownersOf(view)
      .flatMap((owner) => [owner, parents.get(owner) ?? owner])
      .filter((owner) => doomed.has(owner));
  const copies = new Map<ArrayBufferView, ArrayBufferView>();
  for (const [container, views] of found) {
    const dangling = views.filter((view) => doomedOwners(view).length > 0);
    for (const view of dangling) if (!copies.has(view)) copies.set(view, copyOfView('tidy', view));
    if (dangling.length === 0 || replaceIn(container, copies)) continue;
    for (const owner of dangling.flatMap(doomedOwners)) doomed.delete(owner);
  }
  return root[0];
}
