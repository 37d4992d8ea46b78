// One run of a model.
import { fusing, isFusing } from '../runtime/fusion.js';
import { isHandle, recentCount, takeRecent, type Handle } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Caches } from './caches.js';
import { located, malformed } from './errors.js';
import type { Results } from './parameters.js';
import type { Program, Step } from './plan.js';
import { Sequence, type Value } from './values.js';

/** The calls of one kind of step, and the milliseconds that they took. */
export type Timings = Map<string, { calls: number; milliseconds: number }>;

/** Use it inside a `tidy`, which frees a failed step's temporaries, and dispose it afterwards. */
export class Frame {
  readonly #slots: (Value | undefined)[];
  /** How many slots, sequences and steps hold each value that this run has made. */
  readonly #holders = new Map<Handle | Sequence, number>();
  /** What the running steps hold until they end. */
  readonly #borrowed: Value[] = [];
  #dying: readonly number[] = [];
  #hasNamedNode = false;

  constructor(
    slotCount: number,
    readonly caches?: Caches,
    readonly timings?: Timings,
  ) {
    this.#slots = new Array<undefined>(slotCount).fill(undefined);
  }

  /**
   * Whether this run made the tensor, and nothing after the running step can read it. Views of it may still exist. A
   * chain finds such memory by itself.
   */
  isSpare(x: Tensor): boolean {
    return !isFusing() && this.#holders.get(x) === 1 && this.#dying.some((slot) => this.#slots[slot] === x);
  }

  /** Whether this run made it. If not, it is an input or a constant. */
  owns(x: Tensor): boolean {
    return this.#holders.has(x);
  }

  hold(value: Value | undefined): void {
    const count = this.#holders.get(value as Handle);
    if (count !== undefined) {
      this.#holders.set(value as Handle, count + 1);
    } else if (value instanceof Sequence) {
      this.#holders.set(value, 1);
      for (const item of value.items) this.hold(item);
    }
  }

  release(value: Value | Handle | undefined): void {
    const count = this.#holders.get(value as Handle);
    if (count === undefined) return;
    if (count > 1) {
      this.#holders.set(value as Handle, count - 1);
      return;
    }
    this.#holders.delete(value as Handle);
    if (value instanceof Sequence) for (const item of value.items) this.release(item);
    else if (isHandle(value)) value.dispose();
  }

  /** Releases these when the running step ends. */
  releaseLater(values: readonly Value[]): void {
    for (const value of values) this.#borrowed.push(value);
  }

  /** Runs a graph. The caller holds each result, and must release it. */
  call(program: Program, given: readonly Value[]): Value[] {
    const { inputs, steps, chains, outputs, lasting } = program;
    const slots = this.#slots;
    inputs.forEach((slot, index) => {
      this.hold((slots[slot] = given[index]));
    });
    for (let index = 0; index < steps.length; ++index) {
      const last = chains.get(index);
      if (last === undefined) this.#advance(program, index);
      else this.#chain(program, index, last);
      index = last ?? index;
    }
    const results = outputs.map((output) => (typeof output === 'number' ? (slots[output] as Value) : output));
    for (const result of results) this.hold(result);
    for (const slot of lasting) this.release(slots[slot]);
    return results;
  }

  dispose(): void {
    for (const value of this.#holders.keys()) if (isHandle(value)) value.dispose();
  }

  #advance({ steps, frees }: Program, index: number): void {
    const step = steps[index] as Step;
    const dying = (this.#dying = frees[index] as number[]);
    const start = this.timings && performance.now();
    try {
      this.#step(step);
    } catch (error) {
      throw this.#located(step, error);
    }
    if (start !== undefined && !step.hasGraphs) this.#charge(step, 1, start);
    for (const slot of dying) this.release(this.#slots[slot]);
  }

  /** Most of a chain's work is done at its end, so its last step answers for that. */
  #chain(program: Program, first: number, last: number): void {
    const step = program.steps[last] as Step;
    try {
      const start = fusing('run', false, () => {
        for (let index = first; index <= last; ++index) this.#advance(program, index);
        return this.timings && performance.now();
      });
      if (start !== undefined) this.#charge(step, 0, start);
    } catch (error) {
      throw this.#located(step, error);
    }
  }

  #located({ node }: Step, error: unknown): unknown {
    if (this.#hasNamedNode) return error;
    this.#hasNamedNode = true;
    return located(node.label, error);
  }

  #charge({ node: { op } }: Step, count: number, start: number): void {
    const { calls = 0, milliseconds = 0 } = this.timings?.get(op) ?? {};
    this.timings?.set(op, { calls: calls + count, milliseconds: milliseconds + performance.now() - start });
  }

  #step({ run, args, reads, shortcut, outputs }: Step): void {
    const slots = this.#slots;
    const sizes = shortcut?.(slots);
    if (sizes) {
      slots[outputs[0] as number] = sizes;
      return;
    }
    const firstMade = recentCount();
    const firstBorrowed = this.#borrowed.length;
    let results: Results;
    try {
      for (const { slot, convert, list, index } of reads) list[index] = convert(slots[slot] as Value, false);
      args[args.length - 1] = this;
      results = run(...(args as never[]));
    } finally {
      // The model must not keep the caller's tensors from the garbage collector.
      for (const { list, index } of reads) list[index] = undefined;
      args[args.length - 1] = undefined;
    }
    const made = takeRecent(firstMade);
    for (const handle of made) this.#holders.set(handle, 1);
    // Most steps make one tensor, and its slot can take over their hold.
    if (made.length === 1 && made[0] === results && outputs.length === 1) slots[outputs[0] as number] = results;
    else this.#fill(outputs, results, made);
    while (this.#borrowed.length > firstBorrowed) this.release(this.#borrowed.pop());
  }

  #fill(outputs: readonly number[], results: Results, made: readonly Handle[]): void {
    for (let index = 0; index < outputs.length; ++index) {
      const slot = outputs[index] as number;
      if (slot < 0) continue;
      const result = Array.isArray(results) ? results[index] : index === 0 ? results : undefined;
      if (result === undefined) malformed(`the operator has no output ${String(index + 1)}`);
      this.hold((this.#slots[slot] = result));
    }
    for (const handle of made) this.release(handle);
  }
}
