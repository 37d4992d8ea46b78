// The way into C++: one crossing for each op. The files in bindings/ops list the ops, and the build types them.
import type { Ops } from '../generated/ops.js';
import { checkOptions } from '../options.js';
import type { Tensor } from '../tensor/tensor.js';
import type { OutOptions } from '../tensor/types.js';
import { Frame } from './frame.js';
import { adopt, type Handle, type HandleTag } from './handle.js';
import { runtime } from './native.js';

/** @internal */
export type OpName = keyof Ops;

/** @internal The ops that have this signature, or one that can stand in for it. */
export type OpLike<Given extends unknown[], Result> = {
  [Name in OpName]: [Given, ResultOf<Name>] extends [Ops[Name]['arguments'], Result] ? Name : never;
}[OpName];

/** @internal */
export type ResultOf<Name extends OpName> = Ops[Name]['result'];

/** @internal */
export type OpWithOut = { [Name in OpName]: Ops[Name]['hasOut'] extends true ? Name : never }[OpName];

/** For a name that may be any of several, the arguments that suit them all. */
type ArgumentsOf<Name extends OpName> = { [Each in Name]: (given: Ops[Each]['arguments']) => void }[Name] extends (
  given: infer Given extends unknown[],
) => void
  ? Given
  : never;

const classes: (new () => Handle)[] = [];
let theFrame: Frame | undefined;
const opAddresses = new Map<string, number>();

/** @internal Names the class that wraps results of a tag. Importing it here would be circular, since it calls ops. */
export function wrapResultsIn(tag: HandleTag, Class: object): void {
  classes[tag] = Class as new () => Handle;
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
  const frame = (theFrame ??= new Frame(started, (tag, address) =>
    adopt(classes[tag] as new () => Handle, tag, address),
  ));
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

function invokeInto(label: string, name: string, out: Tensor | undefined, args: unknown[]): unknown {
  args.push(out);
  return invoke(label, name, args) ?? out;
}

/* eslint-disable @typescript-eslint/no-unnecessary-type-parameters -- C++'s types do not tell a result's dtype, nor the length of a list. So the place where a result goes may narrow it. */

/** @internal Runs the op of that name. C++ checks each argument too, since users' values pass straight through. */
export function call<Name extends OpName, Result extends ResultOf<Name>>(
  name: Name,
  ...args: ArgumentsOf<Name>
): Result {
  return invoke(name, name, args) as Result;
}

/** @internal Like {@link call}, with `label`, the name that the user called, in error messages. */
export function callAs<Name extends OpName, Result extends ResultOf<Name>>(
  label: string,
  name: Name,
  ...args: ArgumentsOf<Name>
): Result {
  return invoke(label, name, args) as Result;
}

/** @internal Runs an op whose last parameter is `out`, and returns `out` if there is one. */
export function callInto<Name extends OpWithOut, Result extends ResultOf<Name>>(
  name: Name,
  out: Tensor | undefined,
  ...args: ArgumentsOf<Name>
): Result {
  return invokeInto(name, name, out, args) as Result;
}

/** @internal Like {@link callInto}, with a `label`. */
export function callIntoAs<Name extends OpWithOut, Result extends ResultOf<Name>>(
  label: string,
  name: Name,
  out: Tensor | undefined,
  ...args: ArgumentsOf<Name>
): Result {
  return invokeInto(label, name, out, args) as Result;
}

/** @internal Like {@link callInto}, for an op whose only option is `out`. */
export function callWithOut<Name extends OpWithOut, Result extends ResultOf<Name>>(
  name: Name,
  options: OutOptions | undefined,
  ...args: ArgumentsOf<Name>
): Result {
  if (options === undefined) return invoke(name, name, args) as Result;
  return invokeInto(name, name, checkOptions(name, options, ['out']).out, args) as Result;
}
