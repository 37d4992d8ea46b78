// Finds a tree of nodes that ends at an edge.
import type { Edge, Node } from '../node.js';

/**
 * A name takes any edge, but the same one each time. A number takes a constant of that one value. A list takes a node
 * and its first inputs, and `'Op:name'` also names its output. The inputs of Add and Mul come in either order.
 */
export type Pattern = string | number | readonly [op: string, first?: Pattern, second?: Pattern, third?: Pattern];

type Found = Readonly<Record<string, Edge>>;

/** Whether a constant is this number as a model may have written it: in its dtype, or to six digits. */
function isAbout(edge: Edge | undefined, wanted: number): boolean {
  const { number = NaN, dtype } = edge?.constant ?? {};
  const tolerance = Number.isInteger(2 * wanted)
    ? 0
    : dtype === 'float16'
      ? 2 ** -11
      : dtype === 'float64'
        ? 2 ** -50
        : 2e-6;
  return number === wanted || Math.abs(number / wanted - 1) <= tolerance;
}

function* matches(pattern: Pattern, edge: Edge | undefined, found: Found): Generator<Found> {
  if (!edge) return;
  if (typeof pattern === 'number') {
    // A constant of higher rank could raise the result's.
    if (edge.constant?.shape.length === 0 && isAbout(edge, pattern)) yield found;
  } else if (typeof pattern === 'string') {
    if ((found[pattern] ?? edge) === edge) yield { ...found, [pattern]: edge };
  } else {
    const [head, ...operands] = pattern;
    const [op, name] = head.split(':');
    const node = edge.producer;
    if (!node || node.op !== op || node.outputs[0] !== edge || (name && (found[name] ?? edge) !== edge)) return;
    const named = name ? { ...found, [name]: edge } : found;
    yield* matchesAll(operands, node.inputs, named);
    if (op === 'Add' || op === 'Mul') yield* matchesAll(operands, node.inputs.toReversed(), named);
  }
}

function* matchesAll(
  [first, ...others]: readonly (Pattern | undefined)[],
  edges: Node['inputs'],
  found: Found,
): Generator<Found> {
  if (first === undefined) yield found;
  else for (const each of matches(first, edges[0], found)) yield* matchesAll(others, edges.slice(1), each);
}

/** The named edges of the first match that `accepts` takes. */
export function match<Name extends string>(
  edge: Edge | undefined,
  patterns: readonly Pattern[],
  accepts?: (found: Record<Name, Edge>) => unknown,
): Record<Name, Edge> | undefined {
  for (const pattern of patterns) {
    for (const found of matches(pattern, edge, {}) as Iterable<Record<Name, Edge>>)
      if (!accepts || accepts(found)) return found;
  }
  return undefined;
}

/** The node that gives this edge, if it is one of these and has no other reader, so that its work can move. */
export function sole(edge: Edge | undefined, ...ops: string[]): Node | undefined {
  const node = edge?.producer;
  if (!node || edge.uses !== 1 || !ops.includes(node.op)) return undefined;
  return node.outputs.every((each, index) => (index === 0 ? each === edge : !each?.uses)) ? node : undefined;
}

/** Both orders of a node's two inputs. */
export const eitherWay = ({ inputs: [a, b] }: Node): (readonly [Edge, Edge])[] =>
  a && b
    ? [
        [a, b],
        [b, a],
      ]
    : [];
