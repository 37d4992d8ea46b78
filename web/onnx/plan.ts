// From nodes to steps: constant arguments are filled in, and each value is freed by the last step that reads it.
import { findChains } from './chains.js';
import { located } from './errors.js';
import type { Edge, Graph, Node } from './node.js';
import { shortcutFor, type Shortcut } from './operators/sizes.js';
import { parameterAt, VALUE, type Parameter } from './parameters.js';
import type { Value } from './values.js';

/** An argument that each run converts anew, from the value in a slot. */
export interface Read {
  readonly slot: number;
  readonly convert: Parameter<unknown>['convert'];
  readonly list: unknown[];
  readonly index: number;
}

export interface Step {
  readonly node: Pick<Node, 'op' | 'label'>;
  readonly run: Node['kernel']['run'];
  /** With room for the frame at the end. */
  readonly args: unknown[];
  readonly reads: readonly Read[];
  readonly shortcut: Shortcut | undefined;
  /** The slots that it and its subgraphs read. */
  readonly needs: readonly number[];
  /** -1 for an output that nothing reads. */
  readonly outputs: readonly number[];
  readonly waits: boolean;
}

export interface Program {
  readonly inputs: readonly number[];
  readonly steps: readonly Step[];
  /** For each step, the slots that are dead after it. */
  readonly frees: readonly (readonly number[])[];
  /** For the first step of each fused chain, the index of its last. */
  readonly chains: ReadonlyMap<number, number>;
  /** A slot, or a constant. */
  readonly outputs: readonly (number | Value)[];
  /** The graph's own slots that last to its end. */
  readonly lasting: readonly number[];
  /** The slots of outer graphs that it reads. */
  readonly captures: readonly number[];
}

/** Keeps only the steps that these outputs need. */
export function schedule(inputs: readonly number[], all: readonly Step[], outputs: Program['outputs']): Program {
  const live = new Set(outputs.filter((output) => typeof output === 'number'));
  const own = new Set([...inputs, ...all.flatMap((step) => step.outputs)]);
  const lasting = [...own].filter((slot) => live.has(slot));
  const steps: Step[] = [];
  const frees: number[][] = [];
  for (const step of all.toReversed()) {
    if (!step.outputs.some((slot) => live.has(slot))) continue;
    const dying: number[] = [];
    for (const slot of [...step.needs, ...step.outputs]) {
      if (slot >= 0 && !live.has(slot) && own.has(slot)) dying.push(slot);
      if (slot >= 0) live.add(slot);
    }
    steps.push(step);
    frees.push(dying);
  }
  for (const slot of inputs) if (!live.has(slot)) lasting.push(slot);
  const captures = [...live].filter((slot) => !own.has(slot));
  steps.reverse();
  return { inputs, steps, frees: frees.reverse(), chains: findChains(steps), outputs, lasting, captures };
}

/** Plans a graph and those inside it. All share one list of slots, whose length comes back too. */
export function plan(main: Graph): { program: Program; slotCount: number } {
  const slots = new Map<Edge, number>();
  const slotOf = (edge: Edge): number => slots.get(edge) ?? slots.set(edge, slots.size).size - 1;

  function claim<T>(edge: Edge, parameter: Parameter<T>): T | undefined {
    const argument = edge.constant?.claim(parameter);
    // One weight at a time is held both plain and packed.
    if (--edge.uses === 0) edge.constant?.close();
    return argument;
  }

  function stepOf(node: Node): Step {
    const { parameters, run, waits = false } = node.kernel;
    const shortcut = shortcutFor(node, slotOf);
    const args: unknown[] = [...parameters.map(({ isRest }) => (isRest ? [] : undefined)), undefined];
    const reads: Read[] = [];
    node.inputs.forEach((edge, position) => {
      const parameter = parameterAt(node.kernel, position);
      if (!edge || !parameter) return;
      const last = parameters.length - 1;
      const [list, index] = parameter.isRest ? [args[last] as unknown[], position - last] : [args, position];
      if (!edge.constant) reads.push({ slot: slotOf(edge), convert: parameter.convert, list, index });
      try {
        list[index] = edge.constant && claim(edge, parameter);
      } catch (error) {
        throw located(node.label, error);
      }
    });
    const captures = node.graphs.flatMap((graph) => planGraph(graph).captures);
    return {
      node: { op: node.op, label: node.label },
      run,
      args,
      reads,
      shortcut,
      needs: [...reads.map(({ slot }) => slot), ...captures],
      outputs: node.outputs.map((edge) => (edge?.producer === node && edge.uses > 0 ? slotOf(edge) : -1)),
      waits,
    };
  }

  function planGraph(graph: Graph): Program {
    const steps = graph.nodes.filter(({ isDead }) => !isDead).map(stepOf);
    const outputs = graph.outputs.map((edge) => (edge.constant ? (claim(edge, VALUE) as Value) : slotOf(edge)));
    return (graph.program = schedule(graph.inputs.map(slotOf), steps, outputs));
  }

  return { program: planGraph(main), slotCount: slots.size };
}
