// A graph whose names have been resolved, and whose functions have been inlined.
import type { DType } from '../dtype.js';
import { quote } from '../errors.js';
import { DTYPE_OF, elementTypeName, type DeclaredType } from '../io/onnx/model.js';
import type { Constant } from './constant.js';
import { malformed, unsupported } from './errors.js';
import type { Kernel } from './parameters.js';
import type { Program } from './plan.js';

export const LATEST_OPSET = 29;

/** A value in a graph. */
export class Edge {
  producer: Node | undefined;
  /** The nodes that read it, in any graph, and the places where it is a graph's output. */
  uses = 0;
  /** Where its readers go instead, once the optimiser reaches them. */
  replacement: Edge | undefined;
  /** Whether it is an output of its graph. */
  isOutput = false;
  /** If it is known. A run may hold 16-bit floats in float32. */
  dtype: DType | undefined;
  /** What a constant of 4-bit integers is in the file. It is held as a vector of bytes, two elements to each. */
  nibbles: { readonly type: string; readonly shape: readonly number[] } | undefined;

  constructor(
    readonly id: number,
    readonly constant?: Constant,
  ) {
    this.dtype = constant?.dtype;
  }
}

/** The edge that has taken this one's place, or else itself. */
export function current(edge: Edge): Edge {
  let found = edge;
  while (found.replacement) found = found.replacement;
  return found;
}

export class Graph {
  nodes: Node[] = [];
  inputs: Edge[] = [];
  outputs: Edge[] = [];
  /** What the file says of its outputs. */
  declared: readonly (DeclaredType | undefined)[] = [];
  program: Program | undefined;
}

export type AttributeValue = number | string | readonly number[] | readonly string[] | Graph | object;
export type Attributes = Readonly<Record<string, AttributeValue | undefined>>;
export type Inputs = readonly (Edge | undefined)[];

/**
 * Reads a node's attributes and gives its kernel. An attribute that it does not read here, before it returns, makes the
 * model unsupported. It may be called more than once, and allocates nothing.
 */
export type Operator = (node: Node) => Kernel;
/** By name, which outside the default domain starts with the domain and a dot. */
export type Operators = Readonly<Record<string, Operator>>;

const isNumber = (value: unknown): boolean => typeof value === 'number';
const isString = (value: unknown): boolean => typeof value === 'string';
const listOf =
  (isItem: (value: unknown) => boolean) =>
  (value: unknown): boolean =>
    Array.isArray(value) && value.every(isItem);
const isIntegers = listOf(Number.isInteger);
const isNumbers = listOf(isNumber);
const isStrings = listOf(isString);

/** Each reader of an attribute takes a default, without which the attribute is required. */
export class Node {
  /** Set once its operator has accepted it. */
  kernel!: Kernel;
  isDead = false;
  readonly unread: Set<string>;

  constructor(
    readonly op: string,
    readonly name: string,
    /** The opset of its domain. Attributes that later became inputs are inputs already. */
    readonly version: number,
    public inputs: Inputs,
    readonly outputs: Inputs,
    readonly attributes: Attributes,
  ) {
    this.unread = new Set(Object.keys(attributes).filter((key) => this.has(key)));
    for (const output of outputs) if (output) output.producer = this;
  }

  get label(): string {
    return `node ${quote(this.name)} (${quote(this.op).slice(1, -1)})`;
  }

  get graphs(): Graph[] {
    return Object.values(this.attributes).filter((value) => value instanceof Graph);
  }

  /** Whether anything reads that output. */
  wants(output: number): boolean {
    return (this.outputs[output]?.uses ?? 0) > 0;
  }

  has(name: string): boolean {
    return this.attributes[name] !== undefined;
  }

  /** Accepts attributes that cannot change the result. */
  allow(...names: string[]): void {
    for (const name of names) this.unread.delete(name);
  }

  int(name: string, fallback?: number): number {
    return this.#read(name, 'an integer', Number.isInteger, fallback);
  }

  flag(name: string, fallback = false): boolean {
    return this.int(name, Number(fallback)) !== 0;
  }

  float(name: string, fallback?: number): number {
    return this.#read(name, 'a float', isNumber, fallback);
  }

  string(name: string, fallback?: string): string {
    return this.#read(name, 'a string', isString, fallback);
  }

  ints(name: string, fallback?: readonly number[]): readonly number[] {
    return this.#read(name, 'integers', isIntegers, fallback);
  }

  floats(name: string, fallback?: readonly number[]): readonly number[] {
    return this.#read(name, 'floats', isNumbers, fallback);
  }

  strings(name: string, fallback?: readonly string[]): readonly string[] {
    return this.#read(name, 'strings', isStrings, fallback);
  }

  graph(name: string): Graph {
    return this.#read<Graph>(name, 'a graph', (value) => value instanceof Graph);
  }

  /** One of these, by default the first. Any other value is unsupported. */
  choice<const T extends string | number>(name: string, choices: readonly T[]): T {
    const value = this.#read(name, 'a string or an integer', (each) => isString(each) || isNumber(each), choices[0]);
    return choices.includes(value) ? value : unsupported(`${name} = ${quote(String(value))}`);
  }

  /** The dtype that an attribute names by its code. */
  dtype(name: string, fallback?: DType): DType {
    const code = this.int(name, fallback && DTYPE_OF.indexOf(fallback));
    return DTYPE_OF[code] ?? unsupported(`${name} = ${elementTypeName(code)}`);
  }

  #read<T>(name: string, kind: string, isRight: (value: unknown) => boolean, fallback?: T): T {
    this.unread.delete(name);
    const value = this.attributes[name] ?? fallback;
    return isRight(value) ? (value as T) : malformed(`the attribute ${name} must be ${kind}`);
  }
}

/** Everything that a node reads, its subgraphs' nodes and outputs included. */
export function edgesRead(node: Node): Edge[] {
  const nested = node.graphs.flatMap(({ nodes, outputs }) => [
    ...nodes.flatMap((each) => (each.isDead ? [] : edgesRead(each))),
    ...outputs,
  ]);
  return [...node.inputs.filter((edge) => edge !== undefined), ...nested];
}
