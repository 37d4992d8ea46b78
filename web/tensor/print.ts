// Tensors as text, abridged as NumPy does.
import { showComplex } from '../complex.js';
import { realDType, type DType, type FloatDType } from '../dtype.js';
import { finfo } from '../dtype-queries.js';
import { quote } from '../errors.js';
import { range, showShape } from '../shapes.js';
import type { Tensor } from './tensor.js';
import type { Scalar } from './types.js';

const ABRIDGE_ABOVE = 1000;
const EDGE_ITEMS = 3;
const MAX_SHOWN = 10_000;
const LINE_WIDTH = 80;
const OPENING = 'Tensor(';

/** Whether `value` is the dtype's nearest to `shown`. */
function isNearest(shown: number, value: number, dtype: FloatDType): boolean {
  const { eps, smallestNormal } = finfo(dtype);
  const spacing = eps * 2 ** Math.floor(Math.log2(Math.max(Math.abs(shown), smallestNormal)));
  return Math.abs(shown - value) < spacing / 2;
}

/** A float gets the fewest digits that tell it from its neighbours. */
function formatElement(value: Scalar, dtype: DType): string {
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'object') return showComplex(value, (part) => formatElement(part, realDType(dtype)));
  if (Object.is(value, -0)) return '-0';
  if (typeof value !== 'number' || !Number.isFinite(value)) return String(value);
  const isLarge = Math.abs(value) >= 1e10;
  if (dtype === 'float64' || (Number.isInteger(value) && !isLarge)) return String(value);
  let digits = 1;
  while (!isNearest(Number(value.toPrecision(digits)), value, dtype as FloatDType)) ++digits;
  const shortest = Number(value.toPrecision(digits));
  return isLarge ? shortest.toExponential() : String(shortest);
}

/** The positions to show along each axis, with null for the gap. */
function choosePositions(shape: readonly number[]): (number | null)[][] {
  const count = (edge: number): number => shape.reduce((product, size) => product * Math.min(size, 2 * edge), 1);
  const edge = count(Infinity) <= ABRIDGE_ABOVE ? Infinity : count(EDGE_ITEMS) <= MAX_SHOWN ? EDGE_ITEMS : 1;
  return shape.map((size) => (size <= 2 * edge ? range(size) : [...range(edge), null, ...range(edge, size - edge)]));
}

function formatValues(tensor: Tensor): string {
  const { shape, dtype } = tensor;
  if (shape.includes(0)) return '[]';
  const positions = choosePositions(shape);
  type Tree = string | null | Tree[];
  let width = 0;
  const collect = (index: number[]): Tree => {
    const along = positions[index.length];
    if (along) return along.map((position) => (position === null ? null : collect([...index, position])));
    const text = formatElement(tensor.get(...index), dtype);
    if (dtype !== 'string') width = Math.max(width, text.length);
    return text;
  };
  const render = (tree: Tree, depth: number): string => {
    if (!Array.isArray(tree)) return tree?.padStart(width) ?? '...';
    const indent = ' '.repeat(OPENING.length + depth + 1);
    const parts = tree.map((child) => render(child, depth + 1));
    if (depth < shape.length - 1) return `[${parts.join(`,${'\n'.repeat(shape.length - 1 - depth)}${indent}`)}]`;
    let column = indent.length;
    const wrapped = parts.map((part, index) => {
      const wraps = index > 0 && column + part.length >= LINE_WIDTH;
      column = (wraps ? indent.length : column) + part.length + ', '.length;
      return index === 0 ? part : wraps ? `\n${indent}${part}` : ` ${part}`;
    });
    return `[${wrapped.join(',')}]`;
  };
  return render(collect([]), 0);
}

export function formatTensor(tensor: Tensor): string {
  const flag = tensor.requiresGrad ? ', requiresGrad=true' : '';
  const values = tensor.device === 'cpu' ? formatValues(tensor) : 'on the GPU';
  return `${OPENING}${values}, shape=${showShape(tensor.shape)}, dtype=${tensor.dtype}${flag})`;
}
