// The module as bindings/module.cpp exports it, and the one instance of it.
import { fail } from '../errors.js';

/** An Embind view of a C++ Tensor. It owns nothing. */
export interface NativeTensor {
  dtype(): number;
  rank(): number;
  dim(axis: number): number;
  stride(axis: number): number;
  isContiguous(): boolean;
  isReadOnly(): boolean;
  requiresGrad(): boolean;
}

export interface NativeModule {
  Tensor: { at: (handle: number) => NativeTensor };
  _call(op: number, slots: number): void;
  _release(handle: number): void;
  findOp(): number;
  resizeFrame(slots: number): number;
  bytesInUse(): number;
  isRelaxed(): boolean;
  /** The top of a new stack for a worker, or 0 if memory is full. */
  allocateStack(): number;
}

export interface Runtime {
  module: NativeModule;
  memory: WebAssembly.Memory;
}

let current: Runtime | undefined;

export function setRuntime(started: Runtime): void {
  current = started;
}

export function runtime(op: string): Runtime {
  return current ?? fail('NOT_INITIALIZED', op, 'flattensor has not started; call `await init()` first');
}
