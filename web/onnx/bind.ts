// Gives each node its kernel, and finds what the model needs that we lack.
import { printable, quote, showList, TensorError } from '../errors.js';
import { located, malformed, unsupported } from './errors.js';
import type { Graph, Inputs, Node, Operator } from './node.js';
import { takesNibbles } from './operators/block-quantized.js';
import { OPERATORS } from './operators/index.js';
import { parameterAt } from './parameters.js';

export function bind(node: Node, operator: Operator): void {
  const { parameters } = (node.kernel = operator(node));
  for (const name of node.unread) unsupported(`the attribute ${quote(name)}`);
  for (let index = Math.max(node.inputs.length, parameters.length); index-- > 0;) {
    const parameter = parameterAt(node.kernel, index);
    if (node.inputs[index]) {
      if (!parameter) unsupported(`input ${String(index + 1)}`);
    } else if (parameter && !parameter.isOptional && !(parameter.isRest && index === node.inputs.length)) {
      malformed(`input ${String(index + 1)} is missing`);
    }
  }
}

/** A malformed node is reported only if nothing is lacking, since that may be its cause. */
export function bindAll(main: Graph, lacking: Set<string>): void {
  let fault: TensorError | undefined;
  const refuseNibbles = (edges: Inputs): void => {
    for (const edge of edges) if (edge?.nibbles) lacking.add(`tensors of ${edge.nibbles.type}`);
  };
  const visit = (graph: Graph): void => {
    refuseNibbles(graph.outputs);
    for (const node of graph.nodes) {
      const name = printable(node.op.slice(0, 200));
      const operator = OPERATORS.get(node.op);
      refuseNibbles(node.inputs.filter((_, index) => !takesNibbles(node, index)));
      try {
        if (operator) bind(node, operator);
        else lacking.add(name);
      } catch (error) {
        if (error instanceof TensorError && error.code === 'UNSUPPORTED') lacking.add(`${name} with ${error.message}`);
        else fault ??= located(node.label, error);
      }
      node.graphs.forEach(visit);
    }
  };
  visit(main);
  if (lacking.size > 0)
    unsupported(`the model needs what is not supported: ${showList([...lacking].sort(), 300, '; ')}`);
  if (fault) throw fault;
}
