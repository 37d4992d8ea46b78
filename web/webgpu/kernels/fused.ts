// A chain of element-wise steps as one shader.
import { countOf } from '../../shapes.js';
import type { Attributes, Primitive } from '../primitive.js';
import { workingGpu } from '../runtime/state.js';
import { formula, hasParameters, isPredicate, type ElementOp } from '../shaders/formulas.js';
import type { Numbers, Operands } from '../shaders/kernel.js';
import { cast, laneOf } from '../shaders/lanes.js';
import { broadcast, denseView, temporary, widthOf, type Stored, type View } from '../views.js';
import { copy, eachKernel } from './each.js';

type Given = Attributes<'Fused'>['steps'];

/** @internal A step without its parameters, which do not change the shader. A read has its operand's dtype last. */
export type Step = readonly [
  kind: Given[number]['kind'],
  dtype: Stored,
  op: ElementOp,
  sources: readonly number[],
  own?: Stored,
];

/** A digit at its end would make one operand's name that of another's vector. */
const nameOf = (operand: number): string => `x${operand}v`;

/** @internal Statements that read the operands by name, and hand what is written to `write`. */
export function statementsOf(steps: readonly Step[], write: (operand: number, value: string) => string): string {
  const dtypes: Stored[] = [];
  const lines = steps.map(([kind, dtype, op, sources, own], number) => {
    const values = sources.map((source) => `v${source}`);
    const [first = '', second, third] = values;
    const defined = (value: string, valueDtype = dtype): string => {
      dtypes[number] = valueDtype;
      return `let v${number} = ${value};`;
    };
    switch (kind) {
      case 'read':
        return defined(cast(nameOf(sources[0] as number), own as Stored, dtype));
      case 'cast':
        return defined(cast(first, dtypes[sources[0] as number] as Stored, dtype));
      case 'round':
        return defined(cast(first, 'float32', dtype), 'float32');
      case 'map':
        return defined(formula(op, laneOf(dtype), values, `step${number}_`), isPredicate(op) ? 'bool' : dtype);
      case 'select':
        return defined(`select(${third}, ${second}, ${first} != 0)`);
      case 'write':
        return write(sources[1] as number, first);
    }
  });
  return lines.join('\n  ');
}

/** An operand without the axes along which it only repeats. */
const compact = (view: View): View => ({
  ...view,
  shape: view.shape.map((size, axis) => (view.strides[axis] === 0 ? 1 : size)),
});

/**
 * A shader has room for only so many buffers, so the operands past those share one. Gives each one's stand-in, of which
 * those that are read are filled.
 */
function crowded(
  operands: readonly (View | undefined)[],
  room: number,
  written: readonly number[],
): (View | undefined)[] {
  const needsBuffer = (view: View, number: number): boolean => !view.memory.constant || written.includes(number);
  const buffers = [
    ...new Set(operands.flatMap((view, number) => (view && needsBuffer(view, number) ? view.memory : []))),
  ];
  if (buffers.length <= room) return [...operands];
  const movers = operands.map((view) => (view && buffers.indexOf(view.memory) >= room - 1 ? view : undefined));
  const quadsOf = (view: View | undefined): number =>
    view ? Math.ceil((countOf(compact(view).shape) * widthOf(view.dtype)) / 16) : 0;
  const { memory } = temporary([movers.reduce((total, view) => total + quadsOf(view), 0), 4], 'int32');
  let used = 0;
  return movers.map((view, number) => {
    if (!view) return operands[number];
    const place = denseView(memory, view.dtype, compact(view).shape, (16 * used) / widthOf(view.dtype));
    used += quadsOf(view);
    if (!written.includes(number)) copy(place, compact(view));
    return broadcast(place, view.shape);
  });
}

/** @internal What a kernel needs to run the steps. */
export interface Chain {
  readonly steps: readonly Step[];
  readonly reads: Operands;
  readonly writes: Operands;
  readonly floats: Numbers;
  /** Call after the kernel. */
  readonly finish: () => void;
}

/** @internal The kernel may keep some buffers for itself. An operand that it does not store is undefined. */
export function chainOf(given: Given, operands: readonly (View | undefined)[], keptBuffers = 0): Chain {
  const written = given.flatMap(({ kind, sources }) => (kind === 'write' ? sources[1] : []));
  const placed = crowded(operands, workingGpu().mostBuffers - keptBuffers, written);
  const named = (isWritten: boolean): Operands =>
    Object.fromEntries(
      placed.flatMap((view, number) => (written.includes(number) === isWritten ? [[nameOf(number), view]] : [])),
    );
  return {
    steps: given.map(({ kind, dtype, op, sources }) => [
      kind,
      dtype as Stored,
      op,
      sources,
      kind === 'read' ? operands[sources[0]]?.dtype : undefined,
    ]),
    reads: named(false),
    writes: named(true),
    floats: Object.fromEntries(
      given.flatMap(({ kind, op, parameters }, number) =>
        kind === 'map' && hasParameters(op) ? [[`step${number}_`, parameters]] : [],
      ),
    ),
    finish() {
      for (const number of written) {
        if (placed[number] !== operands[number]) copy(operands[number] as View, placed[number] as View);
      }
    },
  };
}

const fusedKernel = eachKernel<readonly Step[]>((steps) =>
  statementsOf(steps, (operand, value) => `result.${nameOf(operand)} = ${value};`),
);

/** @internal */
export const fused: Primitive<'Fused', View[]> = (attributes, operands, { shape }) => {
  const { steps, reads, writes, floats, finish } = chainOf(attributes.steps, operands);
  fusedKernel(steps, { shape, reads, writes, floats });
  finish();
};
