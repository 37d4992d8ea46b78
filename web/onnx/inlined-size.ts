// How large a model is once its functions are inlined. A few kilobytes of them can stand for billions of nodes.
import { checkLimit } from '../io/limits.js';
import type { Attribute, FunctionDefinition, GraphDefinition, NodeDefinition } from '../io/onnx/model.js';

/** So many listed numbers, or characters, count as one part. */
const ITEMS_IN_PART = 16;

export const checkParts = (count: number): void => {
  checkLimit('nodes, values and attributes once functions are inlined', Math.ceil(count), 'the model');
};

export function partsOfAttribute({ value }: Attribute<unknown>): number {
  const lengthOf = (each: unknown): number => (typeof each === 'string' ? each.length : 0);
  const items = Array.isArray(value)
    ? value.reduce((sum: number, each) => sum + 1 + lengthOf(each), 0)
    : lengthOf(value);
  return 1 + items / ITEMS_IN_PART;
}

export const partsOfNode = ({ op, inputs, outputs }: NodeDefinition<unknown>): number =>
  1 + inputs.length + outputs.length + op.length / ITEMS_IN_PART;

/** Refuses a model that is sure to be too large, in a time that depends only on its file's size. */
export function checkInlinedSize<Held>(
  main: GraphDefinition<Held>,
  calleeOf: (node: NodeDefinition<Held>) => FunctionDefinition<Held> | undefined,
): void {
  const known = new Map<FunctionDefinition<Held>, number>();
  function sizeOf(nodes: readonly NodeDefinition<Held>[], depth: number): number {
    checkLimit('levels of nesting', depth, 'the model');
    let total = 0;
    for (const node of nodes) {
      total += partsOfNode(node);
      for (const { kind, value } of node.attributes.values())
        total += kind === 'graph' ? sizeOf(value.nodes, depth + 1) : 0;
      const callee = calleeOf(node);
      // A function that calls itself is refused when it is inlined.
      if (callee && !known.has(callee)) known.set(callee, 0).set(callee, sizeOf(callee.nodes, depth + 1));
      total += (callee && known.get(callee)) ?? 0;
    }
    checkParts(total);
    return total;
  }
  sizeOf(main.nodes, 0);
}
