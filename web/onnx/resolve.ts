// From a model as it is written to a graph of edges, in an order that can be run.
import { quote } from '../errors.js';
import { checkLimit } from '../io/limits.js';
import {
  elementTypeName,
  type Attribute,
  type FunctionDefinition,
  type GraphDefinition,
  type ModelDefinition,
  type NodeDefinition,
  type StoredTensor,
} from '../io/onnx/model.js';
import { located, malformed } from './errors.js';
import { checkInlinedSize, checkParts, partsOfAttribute, partsOfNode } from './inlined-size.js';
import { edgesRead, Graph, LATEST_OPSET, Node, type AttributeValue, type Edge, type Inputs } from './node.js';
import type { Store } from './store.js';
import { constantOf, movedAttributes } from './upgrade.js';

/** The names, attributes and opsets that a list of nodes can see. */
interface Scope {
  readonly edges: Map<string, Edge | undefined>;
  readonly outer?: Scope;
  readonly opsets: ReadonlyMap<string, number>;
  /** Those of the function being inlined. A graph among them is resolved where it was written. */
  readonly given: ReadonlyMap<string, readonly [Attribute<Edge> | undefined, Scope]>;
  readonly depth: number;
}

const CONSTANT_KEYS = /^(sparse_value|value(_(float|int|string)s?)?)$/;

const keyOf = (domain: string, name: string): string => (domain ? `${domain}.${name}` : name);

function lookUp(name: string, from: Scope): Edge | undefined {
  for (let scope: Scope | undefined = from; name && scope; scope = scope.outer) {
    if (scope.edges.has(name)) return scope.edges.get(name);
  }
  return name ? malformed(`nothing gives the value ${quote(name)}`) : undefined;
}

/** The standard asks for sorted nodes, but not every tool obeys. */
function sorted(nodes: readonly Node[]): Node[] {
  const waiting = new Set(nodes);
  const open = new Set<Node>();
  const order: Node[] = [];
  const stack = nodes.toReversed().map((node) => ({ node, isReady: false }));
  for (let top; (top = stack.pop());) {
    const { node, isReady } = top;
    if (!waiting.has(node)) continue;
    if (isReady) {
      waiting.delete(node);
      order.push(node);
      continue;
    }
    if (open.has(node)) malformed(`the graph has a cycle through ${node.label}`);
    open.add(node);
    stack.push({ node, isReady: true });
    for (const { producer } of edgesRead(node)) if (producer) stack.push({ node: producer, isReady: false });
  }
  return order;
}

/** Adds to `lacking` the element types and opsets that we lack. */
export function resolve(model: ModelDefinition<Edge>, store: Store, lacking: Set<string>): Graph {
  const functions = new Map(model.functions.map((each) => [`${keyOf(each.domain, each.name)}:${each.overload}`, each]));
  const inlining = new Set<FunctionDefinition<Edge>>();
  let count = 0;

  const spend = (parts: number): void => {
    checkParts((count += parts));
  };
  const calleeOf = ({ domain, op, overload }: NodeDefinition<Edge>): FunctionDefinition<Edge> | undefined =>
    functions.size > 0 ? functions.get(`${keyOf(domain, op)}:${overload}`) : undefined;
  if (functions.size > 0) checkInlinedSize(model.graph, calleeOf);

  function held({ held: edge, elementType }: StoredTensor<Edge>): Edge {
    if (!edge) lacking.add(`tensors of ${elementTypeName(elementType)}`);
    return edge ?? store.edge();
  }

  function define(scope: Scope, name: string, edge = store.edge()): Edge {
    if (scope.edges.has(name)) malformed(`the value ${quote(name)} is given twice`);
    scope.edges.set(name, edge);
    return edge;
  }

  function nested(outer: Scope): Scope {
    checkLimit('levels of nesting', outer.depth + 1, 'the model');
    return { ...outer, edges: new Map(), outer, depth: outer.depth + 1 };
  }

  function resolveGraph(definition: GraphDefinition<Edge>, scope: Scope): Graph {
    const graph = new Graph();
    spend(definition.initializers.length + definition.inputs.length + definition.outputs.length);
    for (const stored of definition.initializers) define(scope, stored.name, held(stored));
    // Older models list their initialisers as inputs too.
    graph.inputs = definition.inputs
      .filter(({ name }) => !scope.edges.has(name))
      .map(({ name }) => define(scope, name));
    addNodes(definition.nodes, scope, graph.nodes);
    graph.outputs = definition.outputs.map(({ name }) => lookUp(name, scope) ?? malformed('an output is absent'));
    graph.declared = definition.outputs.map(({ type }) => type);
    for (const edge of graph.outputs) ++edge.uses;
    graph.nodes = sorted(graph.nodes);
    return graph;
  }

  function addNodes(definitions: readonly NodeDefinition<Edge>[], scope: Scope, into: Node[]): void {
    const outputs = definitions.map((each) => each.outputs.map((name) => (name ? define(scope, name) : undefined)));
    definitions.forEach((definition, index) => {
      spend(partsOfNode(definition));
      addNode(definition, outputs[index] as Inputs, scope, into);
    });
  }

  function addNode(definition: NodeDefinition<Edge>, outputs: Inputs, scope: Scope, into: Node[]): void {
    const op = keyOf(definition.domain, definition.op);
    const name = definition.name || (definition.outputs[0] ?? '');
    const add = (kind: string, version: number, inputs: Inputs, results: Inputs, attributes = {}): void => {
      for (const edge of inputs) if (edge) ++edge.uses;
      into.push(new Node(kind, name, version, inputs, results, attributes));
    };
    const inputs = definition.inputs.map((each) => lookUp(each, scope));
    const given = new Map<string, readonly [Attribute<Edge> | undefined, Scope]>();
    for (const [key, attribute] of definition.attributes) {
      const found = attribute.kind === 'reference' ? scope.given.get(attribute.value) : ([attribute, scope] as const);
      spend(found?.[0] ? partsOfAttribute(found[0]) : 1);
      if (found?.[0]) given.set(key, found);
    }

    const callee = calleeOf(definition);
    if (callee) {
      if (inputs.length > callee.inputs.length || outputs.length > callee.outputs.length)
        malformed(`node ${quote(name)} has more inputs or outputs than the function ${quote(callee.name)}`);
      for (const key of given.keys())
        if (!callee.attributes.has(key)) lacking.add(`${quote(op)} with the attribute ${quote(key)}`);
      const results = inline(callee, inputs, given, scope, into);
      outputs.forEach((output, index) => {
        if (output) add('Identity', LATEST_OPSET, [results[index]], [output]);
      });
      return;
    }

    // Tools that add contrib operators often forget to import their domain.
    const version = scope.opsets.get(definition.domain) ?? (definition.domain ? 1 : malformed('no opset is imported'));
    if (!definition.domain && version > LATEST_OPSET) lacking.add(`opset ${String(version)}`);
    const moved =
      op === 'Constant' ? [...given.keys()].filter((key) => CONSTANT_KEYS.test(key)) : movedAttributes(op, version);
    moved.forEach((key, index) => {
      const attribute = given.get(key)?.[0];
      if (!attribute) return;
      given.delete(key);
      try {
        const edge = attribute.kind === 'tensor' ? held(attribute.value) : constantOf(attribute, store);
        inputs[index + Number(op !== 'Constant')] = edge;
      } catch (error) {
        throw located(`node ${quote(name)}`, error);
      }
    });
    const attributes = Object.create(null) as Record<string, AttributeValue>;
    for (const [key, [attribute, origin]] of given) if (attribute) attributes[key] = valueOf(attribute, origin, scope);
    add(op, version, Array.from(inputs), outputs, attributes);
  }

  function valueOf(attribute: Attribute<Edge>, origin: Scope, { depth }: Scope): AttributeValue {
    const { kind, value } = attribute;
    if (kind === 'graph') return resolveGraph(value, nested({ ...origin, depth }));
    if (kind === 'ints') return value.map(Number);
    return kind === 'int' ? Number(value) : (value ?? attribute);
  }

  function inline(
    callee: FunctionDefinition<Edge>,
    inputs: Inputs,
    passed: Scope['given'],
    caller: Scope,
    into: Node[],
  ): Inputs {
    if (inlining.has(callee)) malformed(`the function ${quote(callee.name)} calls itself`);
    spend(callee.inputs.length + callee.outputs.length + callee.attributes.size + callee.opsets.size);
    const given = new Map(passed);
    const scope: Scope = {
      edges: new Map(callee.inputs.map((name, index) => [name, inputs[index]])),
      opsets: callee.opsets.has('') ? callee.opsets : model.opsets,
      given,
      depth: nested(caller).depth,
    };
    for (const [key, fallback] of callee.attributes) if (!given.has(key)) given.set(key, [fallback, scope]);
    inlining.add(callee);
    addNodes(callee.nodes, scope, into);
    inlining.delete(callee);
    return callee.outputs.map((name) => lookUp(name, scope));
  }

  return resolveGraph(model.graph, { edges: new Map(), opsets: model.opsets, given: new Map(), depth: 0 });
}
