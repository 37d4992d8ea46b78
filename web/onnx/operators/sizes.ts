// The arithmetic of shapes. When all of a node's inputs are sizes, it runs here. Anything unusual is left to its kernel.
import type { Edge, Node } from '../node.js';
import { MOST_SIZES, SIZE_DTYPES, Sizes, type Value } from '../values.js';

type Rule = (...inputs: Sizes[]) => Sizes | undefined;
export type Shortcut = (slots: readonly (Value | undefined)[]) => Sizes | undefined;

const isInRange = (value: number, dtype: string): boolean =>
  dtype === 'int64' ? Number.isSafeInteger(value) : value === (value | 0);

/** The result has the dtype of the last input, unless it is a truth. */
const elementwise =
  (compute: (a: number, b: number, c: number) => number | boolean, isTruth = false) =>
  (): Rule =>
  (...inputs) => {
    const length = inputs.find(({ values }) => values.length !== 1)?.values.length ?? 1;
    const dtype = isTruth ? 'bool' : (inputs.at(-1) as Sizes).dtype;
    const values: number[] = [];
    for (let index = 0; index < length; ++index) {
      const at = (place: number): number => {
        const given = inputs[place]?.values;
        return given?.length === length ? (given[index] as number) : given?.length === 1 ? (given[0] as number) : NaN;
      };
      const value = Number(compute(at(0), at(1), at(2))) + 0;
      if (!isInRange(value, dtype)) return undefined;
      values.push(value);
    }
    if (inputs.some((each) => each.values.length !== 1 && each.values.length !== length)) return undefined;
    return new Sizes(
      values,
      inputs.every(({ isScalar }) => isScalar),
      dtype,
    );
  };

const isFirstAxis = (axes: Sizes | undefined): boolean =>
  !axes || (axes.values.length === 1 && (axes.values[0] === 0 || axes.values[0] === -1));
const hasFirstAxis = (node: Node): boolean => [0, -1].includes(node.int('axis', 0));
const vectorOf = (x: Sizes, values = x.values): Sizes => new Sizes(values, false, x.dtype);

const RULES = new Map<string, (node: Node) => Rule | false>(
  Object.entries({
    Add: elementwise((a, b) => a + b),
    Sub: elementwise((a, b) => a - b),
    Mul: elementwise((a, b) => a * b),
    Div: elementwise((a, b) => (a - (a % b)) / b),
    Mod: (node: Node) =>
      !node.flag('fmod') && elementwise((a, b) => (a % b && a < 0 !== b < 0 ? (a % b) + b : a % b))(),
    Neg: elementwise((a) => -a),
    Min: (node: Node) => node.inputs.length === 2 && elementwise((a, b) => Math.min(a, b))(),
    Max: (node: Node) => node.inputs.length === 2 && elementwise((a, b) => Math.max(a, b))(),
    Where: elementwise((condition, a, b) => (condition ? a : b)),
    Equal: elementwise((a, b) => a === b, true),
    Less: elementwise((a, b) => a < b, true),
    Greater: elementwise((a, b) => a > b, true),
    And: elementwise((a, b) => a && b, true),
    Or: elementwise((a, b) => a || b, true),
    Not: elementwise((a) => !a, true),
    Cast(node: Node): Rule | false {
      const dtype = node.dtype('to');
      return (
        SIZE_DTYPES.includes(dtype) &&
        ((x) => {
          const values = dtype === 'bool' ? x.values.map((value) => Number(value !== 0)) : x.values;
          return values.every((value) => isInRange(value, dtype)) ? new Sizes(values, x.isScalar, dtype) : undefined;
        })
      );
    },
    Gather: (node: Node): Rule | false =>
      hasFirstAxis(node) &&
      ((x, indices) => {
        const values = indices.values.map((index) => x.values.at(index));
        return x.isScalar || values.includes(undefined)
          ? undefined
          : new Sizes(values as number[], indices.isScalar, x.dtype);
      }),
    Concat: (node: Node): Rule | false =>
      hasFirstAxis(node) &&
      ((...parts) => {
        const values: number[] = [];
        for (const part of parts) values.push(...part.values);
        const [first] = parts as [Sizes];
        const isUsual =
          values.length <= MOST_SIZES && parts.every((part) => !part.isScalar && part.dtype === first.dtype);
        return isUsual ? vectorOf(first, values) : undefined;
      }),
    Slice: (): Rule => (x, starts, ends, axes?: Sizes, steps?: Sizes) =>
      !x.isScalar &&
      starts.values.length === 1 &&
      ends.values.length === 1 &&
      isFirstAxis(axes) &&
      (!steps || String(steps.values) === '1')
        ? vectorOf(x, x.values.slice(starts.values[0], ends.values[0]))
        : undefined,
    Unsqueeze: (): Rule => (x, axes) => (x.isScalar && isFirstAxis(axes) ? vectorOf(x) : undefined),
    Squeeze: (): Rule => (x, axes?: Sizes) =>
      !x.isScalar && x.values.length === 1 && isFirstAxis(axes) ? new Sizes(x.values, true, x.dtype) : undefined,
    Reshape:
      (): Rule =>
      (x, { values: [size, ...others] }) => {
        if (size === undefined) return x.values.length === 1 ? new Sizes(x.values, true, x.dtype) : undefined;
        return others.length === 0 && (size === -1 || (size > 0 && size === x.values.length)) ? vectorOf(x) : undefined;
      },
    ConstantOfShape:
      (): Rule =>
      ({ values: [size = -1, ...others] }, value?: Sizes) =>
        value?.values.length === 1 && others.length === 0 && size >= 0 && size <= MOST_SIZES
          ? vectorOf(value, new Array<number>(size).fill(value.values[0] as number))
          : undefined,
  }),
);

/** None if the node has no rule, or a constant input that is no size. */
export function shortcutFor(node: Node, slotOf: (edge: Edge) => number): Shortcut | undefined {
  const rule = RULES.get(node.op)?.(node);
  if (!rule || node.inputs.length > MOST_SIZES || node.inputs.some((edge) => edge?.constant && !edge.constant.sizes))
    return undefined;
  const sources = node.inputs.map((edge) => edge && (edge.constant?.sizes ?? slotOf(edge)));
  return (slots) => {
    for (const source of sources) if (typeof source === 'number' && !(slots[source] instanceof Sizes)) return undefined;
    return rule(...(sources.map((source) => (typeof source === 'number' ? slots[source] : source)) as Sizes[]));
  };
}
