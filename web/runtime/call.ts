// The way into C++: one crossing for each op. The files in bindings/ops list the ops.
import { checkOptions } from '../options.js';
import type { OutOptions } from '../tensor/types.js';
import { Frame } from './frame.js';
import { adopt, type Handle } from './handle.js';
import { runtime } from './native.js';

let TensorClass: new () => Handle;
let theFrame: Frame | undefined;
const opAddresses = new Map<string, number>();

/** Names the class that wraps results. Importing it here would be circular, since its methods call ops. */
export function wrapResultsIn(Class: object): void {
  TensorClass = Class as new () => Handle;
}

function findOp(frame: Frame, name: string): number {
  frame.used = 0;
  frame.write(name, name, 0);
  const address = runtime(name).module.findOp();
  if (address === 0) throw new Error(`flattensor has no op named ${name}`);
  opAddresses.set(name, address);
  return address;
}

function invoke(label: string, name: string, args: unknown[]): unknown {
  const started = runtime(label);
  const frame = (theFrame ??= new Frame(started, (address) => adopt(TensorClass, address)));
  const op = opAddresses.get(name) ?? findOp(frame, name);
  try {
    frame.used = 0;
    for (const value of args) frame.write(label, value, 0);
    started.module._call(op, frame.used);
    return frame.read(label);
  } finally {
    frame.shrink(label);
  }
}

/* eslint-disable @typescript-eslint/no-unnecessary-type-parameters -- C++ decides the result's type, and the caller states it. */

/** Runs the op of that name. C++ checks the type of each argument. */
export function call<Result = void>(name: string, ...args: unknown[]): Result {
  return invoke(name, name, args) as Result;
}

/** Like {@link call}, with `label`, the name that the user called, in error messages. */
export function callAs<Result = void>(label: string, name: string, ...args: unknown[]): Result {
  return invoke(label, name, args) as Result;
}

/** Runs an op whose last parameter is `out`, and returns `out` if there is one. */
export function callInto<Result>(name: string, out: unknown, ...args: unknown[]): Result {
  args.push(out);
  return (invoke(name, name, args) ?? out) as Result;
}

/** Like {@link callInto}, for an op whose only option is `out`. */
export function callWithOut<Result>(name: string, options: OutOptions | undefined, ...args: unknown[]): Result {
  if (options === undefined) return invoke(name, name, args) as Result;
  return callInto(name, checkOptions(name, options, ['out']).out, ...args);
}
