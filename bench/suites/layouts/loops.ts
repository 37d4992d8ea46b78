// Writes the plain JavaScript loop for a case. Each is a function of its own, with its sizes and strides as
// constants, so that the compiler is at its best. A shared loop that took a callback would flatter us.
import type { Case, LaneCase, MapCase } from './cases.js';
import type { View } from './layouts.js';

export type Loop = (first: Float32Array, second?: Float32Array) => ArrayLike<number>;

const HELPERS = `
// Abramowitz and Stegun, 7.1.26.
function erf(x) {
  const t = 1 / (1 + 0.3275911 * Math.abs(x));
  const tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  return Math.sign(x) * (1 - tail * Math.exp(-x * x));
}
const float = new Float32Array(1), bits = new Int32Array(float.buffer);
function nextafter(a, b) {
  if (a === b) return b;
  float[0] = a;
  bits[0] += 2 * ((a < b) === (a > 0)) - 1;
  return float[0];
}
function quantile(values, share) {
  values.sort();
  const place = share * (values.length - 1), below = values[Math.floor(place)];
  return below + (values[Math.ceil(place)] - below) * (place % 1);
}`;

const ROWS = 'for (let row = 0; row < rows; row++)';
const COLUMNS = 'for (let column = 0; column < columns; column++)';

const placeIn = ({ offset, strides }: View) =>
  `${String(offset)} + row * ${String(strides[0])} + column * ${String(strides[1])}`;

const allocate = (op: Case, size: string) => `const out = new ${op.result ?? 'Float32'}Array(${size});`;

function mapBody(op: MapCase, [first, second]: View[]): string {
  const loads = `a = first[${placeIn(first)}]${op.operands === 2 ? `, b = second[${placeIn(second)}]` : ''}`;
  return `${allocate(op, op.size ?? 'rows * columns')}
    ${ROWS} ${COLUMNS} { const at = row * columns + column, ${loads}; ${op.statement} }`;
}

/** Walks the input in the order of its memory, whichever way the lanes run. */
function laneBody(op: LaneCase, view: View, axis: number | null): string {
  const innerAxis = view.strides[0] === 1 ? 0 : 1;
  const [outer, inner] = innerAxis === 0 ? [COLUMNS, ROWS] : [ROWS, COLUMNS];
  const [lanes, lane, n, k] =
    axis === null
      ? ['1', '0', 'rows * columns', 'at']
      : [
          ['columns', 'column', 'rows', 'row'],
          ['rows', 'row', 'columns', 'column'],
        ][axis];
  const element = `const at = row * columns + column, lane = ${lane}, k = ${k}, a = first[${placeIn(view)}];`;
  const passes = (loops: string) => op.passes.map((pass) => `${loops} { ${element} ${pass} }`).join('\n');
  const finish = op.finish === undefined ? '' : `out[lane] = ${op.finish};`;
  const state = (declare: (start: string) => string) =>
    Object.entries(op.state)
      .map(([name, start]) => `let $${name} = ${declare(String(start))};`)
      .join(' ');
  const start = `const n = ${n}, lanes = ${lanes}; ${allocate(op, finish ? 'lanes' : 'rows * columns')}
    ${op.sorts ? 'const scratch = new Float32Array(rows * columns);' : ''}`;
  const oneLane = (loops: string) => `{ const lane = ${lane}; ${state(String)} ${passes(loops)} ${finish} }`;
  if (axis === null) return `${start} ${oneLane(`${outer} ${inner}`)}`;
  if (axis === innerAxis) return `${start} ${outer} ${oneLane(inner)}`;
  const sideBySide = `${passes(`${outer} ${inner}`)} for (let lane = 0; lane < lanes; lane++) { ${finish} }`;
  return `${start} ${state((value) => `new Float64Array(lanes).fill(${value})`)} ${sideBySide.replace(/\$\w+/g, '$&[lane]')}`;
}

export async function compileLoop(op: Case, views: View[], axis: number | null): Promise<Loop> {
  const { rows, columns } = views[0];
  const source = `${HELPERS}
    export default function (first, second) {
      const rows = ${String(rows)}, columns = ${String(columns)};
      ${'statement' in op ? mapBody(op, views) : laneBody(op, views[0], axis)}
      return out;
    }`;
  const url = `data:text/javascript,${encodeURIComponent(source)}`;
  return ((await import(url)) as { default: Loop }).default;
}
