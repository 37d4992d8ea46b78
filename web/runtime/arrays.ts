// The typed arrays over WASM memory that users hold. Each one, and each that is derived from it, keeps its tensor from
// the garbage collector.
import { fail } from '../errors.js';
import type { TypedArray } from '../typed-arrays.js';
import type { Handle } from './handle.js';
import { runtime } from './native.js';

interface Loan {
  readonly owner: Handle;
  readonly start: number;
  readonly end: number;
}

/** A buffer object that only users hold, and the loans of the arrays from which they took it. */
interface Lease {
  readonly buffer: ArrayBufferLike;
  readonly loans: Set<Loan>;
  pruneAt: number;
}

const LEAST_PRUNED = 64;

const TYPED_ARRAY = Object.getPrototypeOf(Uint8Array.prototype) as Uint8Array;

/** By array. */
const loans = new WeakMap<object, Loan>();
/** By buffer. */
const leases = new WeakMap<object, Lease>();
let currentLease: Lease | undefined;
let hasLeased = false;

/** Growth, even by nothing, makes a new buffer object over the same bytes. The second leaves the first to us. */
function startLease(memory: WebAssembly.Memory): Lease {
  memory.grow(0);
  const { buffer } = memory;
  memory.grow(0);
  const lease = leases.get(buffer) ?? { buffer, loans: new Set(), pruneAt: LEAST_PRUNED };
  leases.set(buffer, lease);
  hasLeased = true;
  void Promise.resolve().then(() => (currentLease = undefined));
  return lease;
}

/** A view that is made by hand holds only its buffer, so that must hold the tensor. One serves a whole turn of the event loop. */
function leasedBuffer(this: TypedArray): ArrayBufferLike {
  const { memory } = runtime('buffer');
  if (currentLease?.buffer.byteLength !== memory.buffer.byteLength) currentLease = startLease(memory);
  const lease = currentLease;
  if (lease.loans.add(loans.get(this) as Loan).size >= lease.pruneAt) {
    for (const loan of lease.loans) if (loan.owner.isDisposed) lease.loans.delete(loan);
    lease.pruneAt = Math.max(LEAST_PRUNED, 2 * lease.loans.size);
  }
  return lease.buffer;
}

function subarray(this: TypedArray, begin?: number, end?: number): TypedArray {
  const part = TYPED_ARRAY.subarray.call(this, begin, end);
  const loan = loans.get(this);
  return loan ? register(part, loan) : part;
}

// Own properties, since a subclass would not be deeply equal to a plain array of the same values.
const SUBARRAY = { value: subarray, configurable: true, writable: true };
const BUFFER = { get: leasedBuffer, configurable: true };

function register<T extends TypedArray>(array: T, loan: Loan): T {
  loans.set(array, loan);
  Object.defineProperty(array, 'subarray', SUBARRAY);
  return Object.defineProperty(array, 'buffer', BUFFER);
}

/** Ties an array over the tensor's elements to it. */
export function lend<T extends TypedArray>(array: T, owner: Handle): T {
  return register(array, { owner, start: array.byteOffset, end: array.byteOffset + array.byteLength });
}

/** The tensors from whose `data` a view may have come. */
export function ownersOf(view: ArrayBufferView): Handle[] {
  const own = loans.get(view);
  if (own) return [own.owner];
  // Asking a small array for its buffer makes the engine allocate one.
  if (!hasLeased) return [];
  const { buffer, byteOffset, byteLength } = view;
  return [...(leases.get(buffer)?.loans ?? [])]
    .filter(({ owner, start, end }) => start <= byteOffset && byteOffset + byteLength <= end && !owner.isDisposed)
    .map(({ owner }) => owner);
}

/** A view of the same class, over a copy of the bytes. */
export function copyOfView<T extends ArrayBufferView>(op: string, view: T): T;
export function copyOfView(op: string, view: ArrayBufferView): ArrayBufferView {
  try {
    // A Buffer's own `slice` makes no copy.
    if ('length' in view) return TYPED_ARRAY.slice.call(view);
    return new DataView(new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice().buffer);
  } catch (cause) {
    return fail('OUT_OF_MEMORY', op, `the engine refused an array of ${String(view.byteLength)} bytes`, { cause });
  }
}
