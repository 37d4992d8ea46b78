/// <reference lib="esnext.disposable" preserve="true" />
// Who owns each C++ tensor or packed weight, and when it is freed: by dispose, by tidy or by the garbage collector.
import { describe, fail } from '../errors.js';
import { TAG_TENSOR, TAG_WEIGHT } from '../generated/constants.js';
import { runtime } from './native.js';
import { rescue } from './returned.js';

/** @internal Which C++ type a handle owns. */
export type HandleTag = typeof TAG_TENSOR | typeof TAG_WEIGHT;

/** Outside a tidy, recent tensors are handed to the garbage collector once there are this many. */
const MAX_RECENT = 512;

// Registering with the collector costs more than a small op does, and most tensors are disposed
// within moments. So new tensors wait here, and each running tidy owns the part above its mark.
const recent: Handle[] = [];
let mark = -1;
let isHandOverQueued = false;

let liveCount = 0;
let adopted = 0;
let adoptedTag: HandleTag = TAG_TENSOR;
let era = 0;

function release(tag: HandleTag, address: number): void {
  --liveCount;
  runtime('dispose').module._release(tag, address);
}

const collectorFor = (tag: HandleTag): FinalizationRegistry<number> =>
  new FinalizationRegistry((address) => {
    release(tag, address);
  });
const collectors = { [TAG_TENSOR]: collectorFor(TAG_TENSOR), [TAG_WEIGHT]: collectorFor(TAG_WEIGHT) };

/** @internal The address of a tensor's C++ side. A disposed tensor is an error. */
export let addressOf: (op: string, tensor: Handle) => number;
/** @internal Unlike `instanceof`, this cannot be fooled by a prototype or a proxy. */
export let isHandle: (value: unknown) => value is Handle;
/** @internal */
export let tagOf: (handle: Handle) => HandleTag;
/** @internal Whether it was made in that era or a later one, and has not been kept. */
export let isTemporarySince: (start: number, handle: Handle) => boolean;
let isHandedOver: (tensor: Handle) => boolean;
let handOver: (tensor: Handle) => void;

function handOverRecent(): void {
  for (const tensor of recent) handOver(tensor);
  recent.length = 0;
}

function queueHandOver(): void {
  isHandOverQueued = true;
  void Promise.resolve().then(() => {
    isHandOverQueued = false;
    handOverRecent();
  });
}

/** @internal Where the engine has no `Symbol.dispose`, compilers that lower `using` look for this registered symbol. */
export const DISPOSE: unique symbol = ((Symbol as { dispose?: symbol }).dispose ??
  Symbol.for('Symbol.dispose')) as never;

/** Owns a piece of WASM memory. */
export abstract class Handle {
  #address: number;
  #isHandedOver = false;
  readonly #tag = adoptedTag;
  /** When it was made, or -1 once it is kept. */
  #era = era;

  static {
    addressOf = (op, tensor) =>
      (isHandle(tensor) ? tensor.#address : fail('ARGUMENT', op, `needs a tensor, got ${describe(tensor)}`)) ||
      fail('DISPOSED', op, 'the tensor was disposed, by dispose(), `using` or the end of a tidy()');
    isHandle = (value): value is Handle => typeof value === 'object' && value !== null && #address in value;
    tagOf = (handle) => handle.#tag;
    isTemporarySince = (start, handle) => handle.#era >= start;
    isHandedOver = (tensor) => tensor.#isHandedOver;
    handOver = (tensor) => {
      if (tensor.#address === 0 || tensor.#isHandedOver) return;
      tensor.#isHandedOver = true;
      collectors[tensor.#tag].register(tensor, tensor.#address, tensor);
    };
  }

  /** Not for use: tensors come from functions such as `tensor()`, and from ops. */
  protected constructor() {
    this.#address = adopted || fail('ARGUMENT', 'Tensor', 'has no public constructor; use tensor()');
    adopted = 0;
    ++liveCount;
    if (mark < 0 && recent.length >= MAX_RECENT) handOverRecent();
    recent.push(this);
    if (!isHandOverQueued) queueHandOver();
  }

  /** Whether this has been disposed, after which any use of it throws. */
  get isDisposed(): boolean {
    return this.#address === 0;
  }

  /** Frees this. Its storage lives until its last view is gone. A second call does nothing. */
  dispose(): void {
    const address = this.#address;
    if (address === 0) return;
    this.#address = 0;
    if (this.#isHandedOver) collectors[this.#tag].unregister(this);
    release(this.#tag, address);
    const floor = Math.max(mark, 0);
    while (recent.length > floor && recent[recent.length - 1]?.isDisposed) recent.pop();
  }

  /** Exempts this from every running `tidy` and from a handler's clean-up, and returns it. */
  keep(): this {
    addressOf('keep', this);
    this.#era = -1;
    handOver(this);
    return this;
  }

  /** Lets `using` dispose this. */
  declare [Symbol.dispose]: () => void;

  /** @internal */
  [DISPOSE](): void {
    this.dispose();
  }
}

/** @internal Wraps a new C++ object, which the wrapper then owns. */
export function adopt<T extends Handle>(Class: new () => T, tag: HandleTag, address: number): T {
  adoptedTag = tag;
  adopted = address;
  return new Class();
}

/** @internal */
export const liveTensorCount = (): number => liveCount;

/** @internal A place among the handles that the running tidy has made. */
export const recentCount = (): number => recent.length;

/** @internal Takes the handles made since that place out of the running tidy's care. */
export const takeRecent = (first: number): Handle[] => recent.splice(first);

/** @internal Starts an era, by which what is made from now on can be told from what was there. */
export const startEra = (): number => ++era;

/** @internal For what an async function makes before its first wait. Unlike `keep`, it leaves a handler free to dispose it. */
export function outliveTidy<T extends Handle>(handle: T): T {
  handOver(handle);
  return handle;
}

const isTemporary = (tensor: Handle): boolean => !tensor.isDisposed && !isHandedOver(tensor);

/**
 * Runs `fn`, and then frees the tensors that it made, also if it throws. Spared are those that it
 * keeps, and those that it returns, alone or inside arrays, plain objects, maps and sets. A returned
 * `data` whose tensor is freed comes back as a copy.
 */
export function tidy<T>(fn: () => T): T {
  if (typeof fn !== 'function') fail('ARGUMENT', 'tidy', `needs a function, got ${describe(fn)}`);
  return tidyAs('tidy', fn, undefined, []);
}

/** @internal */
export function tidyAs<T>(op: string, fn: (...args: never[]) => T, self: unknown, args: never[]): T {
  const refuseAsync = (): never => fail('ARGUMENT', op, `the function must not be async; await outside the ${op}`);
  if (Object.prototype.toString.call(fn) === '[object AsyncFunction]') refuseAsync();
  if (mark < 0 && recent.length >= MAX_RECENT) handOverRecent();
  const outerMark = mark;
  mark = recent.length;
  let result: T | undefined;
  let doomed: Set<Handle> | undefined;
  try {
    result = fn.apply(self, args);
    const promise = result as Partial<PromiseLike<unknown>> | null | undefined;
    if (typeof promise?.then === 'function') {
      // It will find its tensors disposed. The error below already reports that mistake.
      void promise.then(undefined, () => undefined);
      refuseAsync();
    }
    if (typeof result !== 'object' || result === null || isHandle(result)) return result;
    doomed = new Set(recent.slice(mark).filter(isTemporary));
    return doomed.size === 0 ? result : rescue(result, doomed, isHandle);
  } finally {
    const made = recent.splice(mark);
    for (const tensor of doomed ?? made) if (tensor !== result && isTemporary(tensor)) tensor.dispose();
    for (const tensor of made) if (!tensor.isDisposed) recent.push(tensor);
    mark = outerMark;
  }
}
