// One pass over a graph, in order. Each node is folded, shared or rewritten once all before it are in their final form.
import type { PackedWeight } from '../nn/pack.js';
import { tidy } from '../runtime/handle.js';
import { Tensor } from '../tensor/tensor.js';
import { bind } from './bind.js';
import { inferDtypes } from './dtypes.js';
import { fold } from './fold.js';
import {
  current,
  edgesRead,
  LATEST_OPSET,
  Node,
  type Attributes,
  type Edge,
  type Graph,
  type Inputs,
  type Operator,
} from './node.js';
import { FUSED, OPERATORS } from './operators/index.js';
import type { Store } from './store.js';
import type { Sizes } from './values.js';

/**
 * Looks back from a node for a pattern that ends there, and may call `replace` or `forward` once. Nodes that are then
 * unread go by themselves. Tensors that it makes are freed, unless they become constants.
 */
export type Rewrite = (node: Node, editor: Editor) => void;
/** By the operator of the pattern's last node. */
export type Rewrites = readonly (readonly [ops: string, rewrite: Rewrite])[];

/** Nodes with one key compute the same values. */
function keyOf({ op, version, inputs, outputs, attributes }: Node): string {
  const exact = (_: string, value: unknown): unknown =>
    typeof value === 'number' && !(Number.isFinite(value) && value) ? String([value, 1 / value]) : value;
  const sources = inputs.map((edge) => {
    const constant = edge?.constant;
    const isScalar = constant?.shape.length === 0 && constant.dtype === 'float32';
    return constant?.sizes ?? (isScalar ? [constant.number] : edge?.id);
  });
  return JSON.stringify([op, version, outputs.length, sources, attributes], exact);
}

export class Editor {
  readonly #store: Store;
  readonly #rewrites = new Map<string, Rewrite[]>();
  /** The bytes that folding may still add to the constants. */
  readonly #allowance: { bytes: number };
  #nodes: Node[] = [];
  /** The nodes seen in this graph, and the constant ones seen in any. */
  #twins = new Map<string, Node>();
  readonly #folded = new Map<string, Node>();
  #added: Node[] = [];
  #name = '';

  constructor(store: Store, rewrites: Rewrites) {
    this.#store = store;
    this.#allowance = { bytes: 2 ** 20 + store.bytes / 8 };
    for (const [ops, rewrite] of rewrites) {
      for (const op of ops.split(' ')) this.#rewrites.set(op, [...(this.#rewrites.get(op) ?? []), rewrite]);
    }
  }

  optimize(graph: Graph): void {
    const outer = [this.#nodes, this.#twins] as const;
    [this.#nodes, this.#twins] = [[], new Map<string, Node>()];
    for (const edge of graph.outputs) current(edge).isOutput = true;
    for (const node of graph.nodes.toReversed()) this.#killIfUnread(node);
    for (const waiting = graph.nodes.toReversed(); waiting.length > 0;) {
      this.#visit(waiting.pop() as Node);
      waiting.push(...this.#added.splice(0).reverse());
    }
    graph.nodes = this.#nodes.filter(({ isDead }) => !isDead);
    graph.outputs = graph.outputs.map(current);
    [this.#nodes, this.#twins] = outer;
  }

  /** Takes over a value that the rewrite has made. */
  constant(value: Tensor | Sizes | PackedWeight): Edge {
    return this.#store.constant(value);
  }

  /**
   * Puts a node before the one being rewritten, and gives its output. It takes the latest opset's meaning, and has its
   * own turn at being rewritten when this rewrite has ended.
   */
  add(op: string, inputs: Inputs, attributes: Attributes = {}): Edge {
    const output = this.#store.edge();
    this.#added.push(this.#make(op, inputs, [output], attributes));
    return output;
  }

  /** Puts a node in this one's place, with its outputs and so many more. */
  replace(node: Node, op: string, inputs: Inputs, attributes: Attributes = {}, moreOutputs = 0): void {
    const outputs = [...node.outputs, ...Array.from({ length: moreOutputs }, () => this.#store.edge())];
    this.#added.push(this.#make(op, inputs, outputs, attributes));
    this.#kill(node);
  }

  /** Removes a node, and sends the readers of its outputs to these edges. */
  forward(node: Node, ...targets: Inputs): void {
    node.outputs.forEach((output, index) => {
      const target = targets[index];
      if (!output || !target) return;
      target.uses += output.uses;
      target.isOutput ||= output.isOutput;
      output.uses = 0;
      output.replacement = target;
    });
    this.#killIfUnread(node);
  }

  /** Runs a node of constants now, whatever its result's size. Returns whether that worked. */
  fold(node: Node, allowance = { bytes: Infinity }): boolean {
    return tidy(() => {
      const results = fold(node, allowance);
      // A result may be an input's own handle.
      const edges = results?.map((each) => each && this.constant(each instanceof Tensor ? each.detach() : each));
      if (edges) this.forward(node, ...edges);
      return edges !== undefined;
    });
  }

  #make(op: string, inputs: Inputs, outputs: Inputs, attributes: Attributes): Node {
    for (const edge of inputs) if (edge) ++edge.uses;
    const node = new Node(op, this.#name, LATEST_OPSET, inputs, outputs, attributes);
    bind(node, (FUSED.get(op) ?? OPERATORS.get(op)) as Operator);
    return node;
  }

  #visit(node: Node): void {
    if (node.isDead) return;
    node.inputs = node.inputs.map((edge) => edge && current(edge));
    const { graphs, kernel } = node;
    for (const graph of graphs) this.optimize(graph);
    this.#name = node.name;
    inferDtypes(node);
    if (graphs.length === 0 && !kernel.isRandom) {
      const isFoldable = !kernel.staysUnfolded && node.inputs.every((edge) => !edge || edge.constant);
      if (this.#shareTwin(node, isFoldable ? this.#folded : this.#twins)) return;
      if (isFoldable && this.fold(node, this.#allowance)) return;
    }
    for (const rewrite of this.#rewrites.get(node.op) ?? []) {
      tidy(() => {
        rewrite(node, this);
      });
      if (node.isDead as boolean) return;
    }
    this.#nodes.push(node);
  }

  /** Exporters repeat the same work: a mask's for each layer, or a weight's transpose in each branch. */
  #shareTwin(node: Node, twins: Map<string, Node>): boolean {
    const key = keyOf(node);
    const targets = twins.get(key)?.outputs.map((edge) => edge && current(edge));
    const isUsable = (edge?: Edge): boolean => Boolean(edge?.uses && (twins === this.#twins || edge.constant));
    if (targets && node.outputs.every((_, index) => !node.wants(index) || isUsable(targets[index]))) {
      this.forward(node, ...targets);
      return true;
    }
    twins.set(key, node);
    return false;
  }

  #killIfUnread(node: Node): void {
    if (!node.isDead && node.outputs.every((edge) => !edge?.uses)) this.#kill(node);
  }

  #kill(first: Node): void {
    first.isDead = true;
    for (const stack = [first]; stack.length > 0;) {
      const node = stack.pop() as Node;
      const edges = edgesRead(node).map(current);
      // Their reads are in that list already.
      const bury = ({ graphs }: Node): void => {
        for (const inner of graphs.flatMap(({ nodes }) => nodes)) {
          inner.isDead = true;
          bury(inner);
        }
      };
      bury(node);
      for (const edge of edges) {
        if (--edge.uses > 0) continue;
        edge.constant?.close();
        const { producer } = edge;
        if (!producer || producer.isDead || producer.outputs.some((each) => each?.uses)) continue;
        producer.isDead = true;
        stack.push(producer);
      }
    }
  }
}
