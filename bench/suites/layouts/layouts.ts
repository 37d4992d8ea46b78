/** Where a matrix's elements lie in an array of `length` values. */
export interface View {
  rows: number;
  columns: number;
  strides: [number, number];
  offset: number;
  length: number;
}

type Placement = (rows: number, columns: number, operand: number) => [number, number];

const STRIDES = {
  contiguous: (_, columns) => [columns, 1],
  transposed: (rows) => [1, rows],
  stepped: (_, columns) => [2 * columns, 2],
  reversed: (_, columns) => [-columns, -1],
  // A first operand repeats one row, and a second repeats one column.
  broadcast: (_rows, _columns, operand) => (operand === 0 ? [0, 1] : [1, 0]),
} satisfies Record<string, Placement>;

export type Layout = keyof typeof STRIDES;
export const LAYOUTS = Object.keys(STRIDES) as Layout[];

export function viewOf(layout: Layout, rows: number, columns: number, operand: number): View {
  const strides = STRIDES[layout](rows, columns, operand);
  const reach = (rows - 1) * strides[0] + (columns - 1) * strides[1];
  return { rows, columns, strides, offset: Math.max(0, -reach), length: Math.abs(reach) + 1 };
}
