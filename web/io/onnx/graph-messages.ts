// The messages that make up a model: its graphs, functions, nodes and attributes.
import { quote } from '../../errors.js';
import { checkLimit } from '../limits.js';
import { declarationMessage, domainOf, opsetMessage, pairMessage, typeMessage } from './declarations.js';
import type {
  Attribute,
  Declaration,
  FunctionDefinition,
  GraphDefinition,
  ModelDefinition,
  NodeDefinition,
  StoredTensor,
} from './model.js';
import type { Parser } from './parser.js';
import { sparseMessage } from './sparse.js';
import { tensorMessage, type Destination } from './tensor-message.js';
import { damaged, type Message } from './wire.js';

/** Field numbers, by message. */
const MODEL = { version: 1, graph: 7, opset: 8, metadata: 14, function: 25 } as const;
const GRAPH = { node: 1, initializer: 5, input: 11, output: 12, sparse: 15 } as const;
const NODE = { input: 1, output: 2, name: 3, op: 4, attribute: 5, domain: 7, overload: 8 } as const;
const FUNCTION = { name: 1, input: 4, output: 5, bare: 6, node: 7, opset: 9, domain: 10, default: 11, overload: 13 };
const ATTRIBUTE = { name: 1, float: 2, int: 3, string: 4, tensor: 5, graph: 6, floats: 7, ints: 8, strings: 9 };
const RARE_ATTRIBUTE = { declared: 14, type: 20, reference: 21, sparse: 22 } as const;
const OTHER_LISTS = [10, 11, 15, 23];
/** The kind of each type of attribute, by its code. */
const KINDS = ',float,int,string,tensor,graph,floats,ints,strings,other,other,tensor,other,type'.split(',');
/** Models name their opsets from this version of the format on. */
const FIRST_WITH_OPSETS = 3;

type Draft<T> = { -readonly [Key in keyof T]: T[Key] extends readonly (infer Item)[] ? Item[] : T[Key] };
type Values<Held> = Draft<{ [Found in Attribute<Held> as Found['kind']]?: Found['value'] }>;
type Attributes<Held> = Map<string, Attribute<Held> | undefined>;

const newGraph = <Held>(): Draft<GraphDefinition<Held>> => ({ nodes: [], initializers: [], inputs: [], outputs: [] });

/** `outputs` are those of its node. */
function attributeMessage<Held>(parser: Parser<Held>, attributes: Attributes<Held>, outputs?: string[]): Message {
  const { wire } = parser;
  const values: Values<Held> = {};
  let name = '';
  let kind: string | undefined;
  const destination = (): Destination<Held> => ({
    describe: (stored) => (values.tensor = stored),
    isWanted: () => parser.wants(outputs?.[0]),
    receive: (tensor, stored) => {
      parser.hold(tensor, stored);
    },
  });
  return {
    take(field) {
      if (field === ATTRIBUTE.name) name = wire.text();
      else if (field === ATTRIBUTE.int) values.int = wire.integer();
      else if (field === ATTRIBUTE.ints) wire.integers((values.ints ??= []) as number[]);
      else if (field === RARE_ATTRIBUTE.type) kind = KINDS[wire.number()] ?? 'other';
      else if (field === ATTRIBUTE.tensor) return tensorMessage(parser, destination());
      else if (field === ATTRIBUTE.string) values.string = wire.text();
      else if (field === ATTRIBUTE.floats) wire.floats((values.floats ??= []) as number[]);
      else if (field === ATTRIBUTE.strings) ((values.strings ??= []) as string[]).push(wire.text());
      else if (field === ATTRIBUTE.graph) return graphMessage(parser, (values.graph = newGraph()));
      else if (field === RARE_ATTRIBUTE.reference) values.reference = wire.text();
      else if (field === RARE_ATTRIBUTE.sparse) return sparseMessage(parser, destination());
      else if (field === RARE_ATTRIBUTE.declared) return typeMessage(wire, (type) => (values.type = type));
      else if (field === ATTRIBUTE.float) values.float = wire.float();
      else if (OTHER_LISTS.includes(field)) values.other = undefined;
      return undefined;
    },
    end() {
      if (values.reference) kind = 'reference';
      // Old files give no type. With no value either, it can only be an empty list.
      kind ||= Object.keys(values).find((key) => key !== 'reference') ?? 'ints';
      const value = values[kind as keyof typeof values] ?? defaultValue(kind, name);
      if (attributes.get(name)) damaged(`the attribute ${quote(name)} appears twice`);
      attributes.set(name, { kind, value } as Attribute<Held>);
    },
  };
}

/** Some writers leave out a value that is zero or empty. */
function defaultValue(kind: string, name: string): unknown {
  if (kind === 'tensor' || kind === 'graph') damaged(`the attribute ${quote(name)} lacks its ${kind}`);
  if (kind === 'float' || kind === 'int') return 0;
  return kind === 'string' ? '' : kind.endsWith('s') ? [] : undefined;
}

function nodeMessage<Held>(parser: Parser<Held>, nodes: NodeDefinition<Held>[]): Message {
  const { wire } = parser;
  const attributes = new Map<string, Attribute<Held>>();
  const [inputs, outputs]: [string[], string[]] = [[], []];
  const node = { name: '', op: '', domain: '', overload: '', inputs, outputs, attributes };
  return {
    take(field) {
      if (field === NODE.input) inputs.push(wire.text());
      else if (field === NODE.output) outputs.push(wire.text());
      else if (field === NODE.name) node.name = wire.text();
      else if (field === NODE.op) node.op = wire.text();
      else if (field === NODE.attribute) return attributeMessage(parser, attributes, outputs);
      else if (field === NODE.domain) node.domain = domainOf(wire.text());
      else if (field === NODE.overload) node.overload = wire.text();
      return undefined;
    },
    end: () => nodes.push(node),
  };
}

function graphMessage<Held>(parser: Parser<Held>, graph: Draft<GraphDefinition<Held>>): Message {
  checkLimit('levels of nesting', parser.openGraphs++);
  const destination: Destination<Held> = {
    describe: (stored: StoredTensor<Held>) => graph.initializers.push(stored),
    isWanted: (name) => parser.wants(name),
    receive: (tensor, stored) => {
      parser.hold(tensor, stored, graph.nodes);
    },
  };
  const declare = (list: Declaration[]): Message => declarationMessage(parser.wire, list);
  return {
    take(field) {
      if (field === GRAPH.node) return nodeMessage(parser, graph.nodes);
      if (field === GRAPH.initializer) return tensorMessage(parser, destination);
      if (field === GRAPH.sparse) return sparseMessage(parser, destination);
      if (field === GRAPH.input) return declare(graph.inputs);
      return field === GRAPH.output ? declare(graph.outputs) : undefined;
    },
    end: () => --parser.openGraphs,
  };
}

function functionMessage<Held>(parser: Parser<Held>, functions: FunctionDefinition<Held>[]): Message {
  const { wire } = parser;
  const attributes: Attributes<Held> = new Map();
  const opsets = new Map<string, number>();
  const names = { name: '', domain: '', overload: '' };
  const body: Draft<FunctionDefinition<Held>> = { ...names, inputs: [], outputs: [], nodes: [], attributes, opsets };
  functions.push(body);
  return {
    take(field) {
      if (field === FUNCTION.node) return nodeMessage(parser, body.nodes);
      if (field === FUNCTION.opset) return opsetMessage(wire, opsets);
      if (field === FUNCTION.default) return attributeMessage(parser, attributes);
      if (field === FUNCTION.name) body.name = wire.text();
      else if (field === FUNCTION.input) body.inputs.push(wire.text());
      else if (field === FUNCTION.output) body.outputs.push(wire.text());
      else if (field === FUNCTION.domain) body.domain = domainOf(wire.text());
      else if (field === FUNCTION.overload) body.overload = wire.text();
      else if (field === FUNCTION.bare) {
        const name = wire.text();
        attributes.set(name, attributes.get(name));
      }
      return undefined;
    },
  };
}

/** Reads the model's own file. External data is left for the parser's caller. */
export async function parseModel<Held>(parser: Parser<Held>): Promise<ModelDefinition<Held>> {
  const { wire } = parser;
  const opsets = new Map<string, number>();
  const functions: FunctionDefinition<Held>[] = [];
  const metadata = Object.create(null) as Record<string, string>;
  let graph = undefined as Draft<GraphDefinition<Held>> | undefined;
  let version = 0;
  await wire.walk({
    take(field) {
      if (field === MODEL.version) version = wire.number();
      if (field === MODEL.graph) return graphMessage(parser, (graph ??= newGraph()));
      if (field === MODEL.opset) return opsetMessage(wire, opsets);
      if (field === MODEL.function) return functionMessage(parser, functions);
      return field === MODEL.metadata ? pairMessage(wire, (key, value) => (metadata[key] = value)) : undefined;
    },
  });
  if (!graph) return damaged('it has no graph');
  if (opsets.size === 0 && version >= FIRST_WITH_OPSETS) damaged('it names no opset, and may be cut off');
  if (opsets.size === 0) opsets.set('', 1);
  return { opsets, graph, functions, metadata };
}
