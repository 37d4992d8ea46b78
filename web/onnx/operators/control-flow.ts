// Operators that run subgraphs.
import { zeros } from '../../functions/create.js';
import { stack } from '../../functions/join.js';
import { DTYPE_OF } from '../../io/onnx/model.js';
import { range } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, malformed, unsupported } from '../errors.js';
import type { Frame, Running } from '../frame.js';
import type { Graph, Node, Operators } from '../node.js';
import {
  HOST_VALUE,
  MAYBE_NUMBER,
  NUMBER,
  optional,
  rest,
  SEQUENCE,
  TENSOR,
  VALUE,
  waitingKernel,
} from '../parameters.js';
import type { Program } from '../plan.js';
import { dim, Sequence, Sizes, toNumbers, toTensor, type Value } from '../values.js';

function graphOf(node: Node, name: string, inputs: number, outputs: number): Graph {
  const graph = node.graph(name);
  if (graph.inputs.length !== inputs || graph.outputs.length < outputs)
    malformed(`${name} must have ${String(inputs)} inputs and ${String(outputs)} outputs`);
  return graph;
}

/** The values that a body carries from one pass to the next, and what it gives in each beside them. */
class Passes {
  carried: Value[];
  readonly #given: Value[][];

  constructor(
    readonly body: Graph,
    readonly frame: Frame,
    first: readonly Value[],
  ) {
    this.carried = [...first];
    this.#given = range(body.outputs.length - first.length).map(() => []);
    frame.holdTemporaries();
    for (const value of first) frame.hold(value);
  }

  call(inputs: readonly Value[]): Running<Value[]> {
    return this.frame.call(this.body.program as Program, inputs);
  }

  take(results: Value[]): void {
    for (const value of this.carried) this.frame.release(value);
    this.carried = results.splice(0, this.carried.length);
    results.forEach((result, index) => this.#given[index]?.push(result));
  }

  /** What each of the other outputs was in each pass. */
  finish(): Tensor[][] {
    this.frame.releaseLater([...this.carried, ...this.#given.flat()]);
    return this.#given.map((values) => values.map(toTensor));
  }

  /** With no passes, only the body's declaration can tell the dtype and the shape. */
  stacked(parts: readonly Tensor[], index: number, axis = 0): Tensor {
    if (parts.length > 0) return stack(parts, axis);
    const type = this.body.declared[this.carried.length + index];
    const { elementType = 0, shape = [] } = type?.kind === 'tensor' ? type : {};
    const sizes = shape.map((size) => (typeof size === 'number' ? size : 0));
    return zeros(sizes, { dtype: DTYPE_OF[elementType] ?? 'float32' })
      .expandDims(axis)
      .take([], axis);
  }
}

interface Scanning {
  readonly body: Graph;
  readonly inputAxes: readonly number[];
  readonly outputAxes: readonly number[];
  readonly inputsReversed: readonly number[];
  readonly outputsReversed: readonly number[];
}

function* scan(
  settings: Scanning,
  states: readonly Tensor[],
  given: readonly Tensor[],
  frame: Frame,
): Running<Value[]> {
  const { body, inputAxes, outputAxes, inputsReversed, outputsReversed } = settings;
  const slices = given.map((x, index) =>
    (inputsReversed[index] ? x.flip(inputAxes[index] ?? 0) : x).unstack(inputAxes[index] ?? 0),
  );
  const count = slices[0]?.length ?? 0;
  checkShape(
    slices.every(({ length }) => length === count),
    () => 'the scanned inputs differ in length',
  );
  const passes = new Passes(body, frame, states);
  for (const step of range(count))
    passes.take(yield* passes.call([...passes.carried, ...slices.map((each) => each[step] as Tensor)]));
  const joined = passes
    .finish()
    .map((parts, index) => passes.stacked(outputsReversed[index] ? parts.reverse() : parts, index, outputAxes[index]));
  return [...passes.carried, ...joined];
}

export const CONTROL_FLOW: Operators = {
  If(node) {
    const [yes, no] = ['then_branch', 'else_branch'].map((name) => graphOf(node, name, 0, node.outputs.length));
    return waitingKernel([NUMBER], function* (condition, frame) {
      const results = yield* frame.call((condition ? yes : no)?.program as Program, []);
      frame.releaseLater(results);
      return results;
    });
  },
  Loop(node) {
    const carried = Math.max(node.inputs.length - 2, 0);
    const body = graphOf(node, 'body', 2 + carried, 1 + Math.max(carried, node.outputs.length));
    if (!node.inputs[0] && body.outputs[0] === body.inputs[1] && !node.inputs[1]) malformed('the loop never ends');
    return waitingKernel(
      [MAYBE_NUMBER, optional(HOST_VALUE), rest(VALUE)],
      function* (limit = Infinity, condition, first, frame) {
        const passes = new Passes(body, frame, [condition ?? new Sizes([1], true, 'bool'), ...first]);
        for (let trip = 0; trip < limit && toNumbers(passes.carried[0])[0]; ++trip)
          passes.take(yield* passes.call([new Sizes([trip], true), ...passes.carried]));
        const joined = passes.finish().map((parts, index) => passes.stacked(parts, index));
        return [...passes.carried.slice(1), ...joined];
      },
    );
  },
  Scan(node) {
    const isBatched = node.version < 9;
    const total = node.inputs.length - Number(isBatched);
    const states = total - node.int('num_scan_inputs');
    if (states < 0 || states === total) malformed('num_scan_inputs is out of range');
    const settings = {
      body: graphOf(node, 'body', total, Math.max(states, node.outputs.length)),
      inputAxes: node.ints('scan_input_axes', []),
      outputAxes: node.ints('scan_output_axes', []),
      inputsReversed: node.ints(isBatched ? 'directions' : 'scan_input_directions', []),
      outputsReversed: node.ints('scan_output_directions', []),
    };
    const run = (all: readonly Tensor[], frame: Frame): Running<Value[]> =>
      scan(settings, all.slice(0, states), all.slice(states), frame);
    if (!isBatched) return waitingKernel([rest(TENSOR)], run);
    if (node.inputs[0]) unsupported('sequence_lens');
    return waitingKernel([optional(VALUE), rest(TENSOR)], function* (_, all, frame) {
      const results: Value[][] = [];
      for (const item of range(dim(all[0] as Tensor, 0))) {
        const slices = all.map((x) => x.slice(item));
        results.push(yield* run(slices, frame));
      }
      return node.outputs.map((_, index) => stack(results.map((each) => toTensor(each[index]))));
    });
  },
  SequenceMap(node) {
    const body = graphOf(node, 'body', node.inputs.length, node.outputs.length);
    return waitingKernel([SEQUENCE, rest(VALUE)], function* (items, others, frame) {
      checkShape(
        others.every((other) => !(other instanceof Sequence) || other.items.length === items.length),
        () => 'the sequences differ in length',
      );
      const passes = new Passes(body, frame, []);
      for (const [index, item] of items.entries()) {
        passes.take(
          yield* passes.call([
            item,
            ...others.map((other) => (other instanceof Sequence ? (other.items[index] as Tensor) : other)),
          ]),
        );
      }
      return passes.finish().map((parts) => new Sequence(parts));
    });
  },
};
