// A part of a tensor's values, as a table of text. Its last axis runs across, unless that is its only one.
import { type Complex, type DType, dtypeInfo, type Scalar, type Tensor, tidy } from 'flattensor';

import { count, counted, shortened } from '../shared/format.js';
import { showFloat } from './statistics.js';

export interface Corner {
  row: number;
  column: number;
}

export interface Values {
  /** With the indices as its first row and column. */
  table: string[][];
  caption: string;
  /** The last row and column that there are. */
  last: Corner;
}

const ROWS = 50;
const COLUMNS = 16;

function showValue(value: Scalar, dtype: DType): string {
  if (typeof value === 'string') return shortened(value);
  if (typeof value !== 'object') {
    return dtypeInfo(dtype).kind === 'float' ? showFloat(Number(value), dtype) : String(value);
  }
  const show = (part: keyof Complex) => showFloat(value[part], dtype === 'complex128' ? 'float64' : 'float32');
  return `${show('re')}${show('im').replace(/^(?!-)/, '+')}i`;
}

/** The index that a row has in each of the axes. */
function indicesOf(row: number, axes: readonly number[]): number[] {
  return axes.map((size, axis) => Math.floor(row / axes.slice(axis + 1).reduce((a, b) => a * b, 1)) % size);
}

function spanOf(start: number, most: number, size: number): number[] {
  const first = Math.min(Math.max(Math.trunc(start) || 0, 0), size - 1);
  return Array.from({ length: Math.min(most, size - first) }, (_, index) => first + index);
}

const showSpan = (span: number[], size: number, noun: string) =>
  span.length < size ? `${noun}s ${span[0] ?? 0} to ${span.at(-1) ?? 0} of ${count(size)}` : counted(size, noun);

/** The tensor must not be empty. */
export function valuesOf(values: Tensor, corner: Corner): Values {
  const isMatrix = values.ndim > 1;
  const rowAxes = isMatrix ? values.shape.slice(0, -1) : values.shape;
  const width = isMatrix ? (values.shape.at(-1) ?? 1) : 1;
  const height = values.size / width;
  const [rows, columns] = [spanOf(corner.row, ROWS, height), spanOf(corner.column, COLUMNS, width)];
  const lines = rows.map((row) => {
    const indices = indicesOf(row, rowAxes);
    const cells = tidy(() => columns.map((column) => values.get(...indices, ...(isMatrix ? [column] : []))));
    return [indices.join(', '), ...cells.map((cell) => showValue(cell, values.dtype))];
  });
  const spans = isMatrix
    ? `${showSpan(rows, height, 'row')}, and ${showSpan(columns, width, 'column')}`
    : showSpan(rows, height, values.dtype === 'string' ? 'string' : 'value');
  return {
    table: [['index', ...(isMatrix ? columns.map(String) : ['value'])], ...lines],
    caption: `Showing ${spans}.`,
    last: { row: height - 1, column: width - 1 },
  };
}
