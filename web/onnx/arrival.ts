// Packs a weight as soon as it has arrived, while it is in cache and the rest is still on its way.
import type { NodeDefinition } from '../io/onnx/model.js';
import type { PackedWeight } from '../nn/pack.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Edge } from './node.js';
import { TRANSPOSED_WEIGHT, WEIGHT, type Parameter } from './parameters.js';

type Packing = Parameter<Tensor | PackedWeight>;
type Nodes = readonly NodeDefinition<Edge>[];

function packingOf({ op, domain, attributes }: NodeDefinition<Edge>): Packing | undefined {
  if (domain) return undefined;
  if (op === 'Gemm' && attributes.get('transB')?.value) return WEIGHT;
  return op === 'Conv' ? WEIGHT : op === 'MatMul' || op === 'Gemm' ? TRANSPOSED_WEIGHT : undefined;
}

/** For each name, the packing that all its readers want, if they agree. */
function survey(nodes: Nodes, found: Map<string, Packing | undefined>): void {
  for (const node of nodes) {
    node.inputs.forEach((name, index) => {
      const packing = index === 1 ? packingOf(node) : undefined;
      found.set(name, found.has(name) && found.get(name) !== packing ? undefined : packing);
    });
    for (const { kind, value } of node.attributes.values()) if (kind === 'graph') survey(value.nodes, found);
  }
}

const surveys = new WeakMap<Nodes, Map<string, Packing | undefined>>();

/** It is only a guess from the nodes read so far, which are usually all. A wrong one costs an unpacking. */
export function packOnArrival({ constant }: Edge, name: string, nodes: Nodes): void {
  let found = surveys.get(nodes);
  if (!found) {
    surveys.set(nodes, (found = new Map<string, Packing | undefined>()));
    survey(nodes, found);
  }
  const packing = found.get(name);
  if (packing === WEIGHT || (packing && constant?.shape.length === 2)) constant?.packAs(packing);
}
