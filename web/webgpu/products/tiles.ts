// Products of two large matrices. A workgroup takes a tile of the result, and each thread keeps some of its sums in registers.
// The factors pass through workgroup memory, in vectors that run as they do in the buffers.
import { repeated } from '../shaders/indexing.js';
import type { Reading } from './factors.js';
import { DEPTH_STEP, partsOf, productKernel, sizesOf, type Product } from './product.js';

/** A square of `side` by `side` threads, each with `rows` by four sums. */
interface Tile {
  readonly side: number;
  readonly rows: number;
}

const LARGE: Tile = { side: 16, rows: 8 };
const MEDIUM: Tile = { side: 16, rows: 4 };
const SMALL: Tile = { side: 8, rows: 4 };

/** So many workgroups keep a large GPU busy. */
const AMPLE_GROUPS = 128;
/** A shorter part would not repay the second kernel. */
const LEAST_PART = 256;
const QUADS = DEPTH_STEP / 4;

/** The WGSL for one factor, of which each thread has `count` lines. `seat` names its position that way. */
function stageOf(name: string, { liesAcross }: Reading, side: number, count: number, seat: string) {
  const lines = side * count;
  const loads = (lines * QUADS) / side ** 2;
  // The gap puts the vectors that neighbouring threads store in different banks.
  const pitch = liesAcross ? lines / 4 : lines + 2;
  const slot = (load: number): string => `(thread + ${load * side ** 2})`;
  const lineOf = (load: number): string => (liesAcross ? `${slot(load)} % ${pitch} * 4` : `${slot(load)} / ${QUADS}`);
  const depthOf = (load: number): string => (liesAcross ? `${slot(load)} / ${pitch}` : `thread % ${QUADS} * 4`);
  const placeOf = (load: number): string =>
    liesAcross ? slot(load) : `thread % ${QUADS} * ${pitch} + ${lineOf(load)}`;
  const held = (index: number): string =>
    liesAcross
      ? `(4 * quad + ${index % 4}) * ${pitch} + ${seat} + ${(index >> 2) * side}`
      : `quad * ${pitch} + ${seat} + ${index * side}`;
  return {
    declare: `var<workgroup> ${name}_tile: array<vec4<Term>, ${pitch * (liesAcross ? DEPTH_STEP : QUADS)}>;`,
    start: repeated(
      loads,
      (load) => `let ${name}_from${load} = ${name}_start(part.batch, ${name}_corner + ${lineOf(load)});`,
    ),
    load: repeated(
      loads,
      (load) => `let ${name}_next${load} = ${name}_quad(${name}_from${load}, k + ${depthOf(load)});`,
    ),
    store: repeated(loads, (load) => `${name}_tile[${placeOf(load)}] = ${name}_next${load};`),
    hold: repeated(count, (index) => `let ${name}${index} = ${name}_tile[${held(index)}];`),
    /** Of the thread's own line, at one of the four depths that it holds. */
    term: (line: number, k: number): string =>
      liesAcross ? `${name}${(line & ~3) + k}[${line % 4}]` : `${name}${line}[${k}]`,
    /** Where the thread's own line is in the matrix. */
    line: (own: string): string =>
      `${name}_corner + ${liesAcross ? `(${seat} + ${own} / 4 * ${side}) * 4 + ${own} % 4` : `${seat} + ${own} * ${side}`}`,
  };
}

const tileKernel = productKernel<Tile>((plan) => {
  const { side, rows } = plan.spec;
  const [a, b] = [stageOf('a', plan.a, side, rows, 'y'), stageOf('b', plan.b, side, 4, 'x')];
  const products = repeated(4, (k) => {
    const sums = repeated(rows, (row) => `sum${row} += ${a.term(row, k)} * terms${k};`);
    return `let terms${k} = vec4(${repeated(4, (column) => b.term(column, k), ', ')});\n  ${sums}`;
  });
  return /* wgsl */ `
const THREADS = ${side ** 2};
${a.declare}
${b.declare}
fn multiply(group: i32, thread: i32) {
  let slice = group / (p.tiles0 * p.tiles1);
  let part = part_of(slice);
  let a_corner = group / p.tiles1 % p.tiles0 * ${side * rows};
  let b_corner = group % p.tiles1 * ${side * 4};
  let x = thread % ${side};
  let y = thread / ${side};
  ${a.start}
  ${b.start}
  ${repeated(rows, (row) => `var sum${row} = vec4<Term>();`)}
  // Each step's terms are on their way while those of the step before are multiplied.
  for (var k = part.first; part.first < part.end; k += ${DEPTH_STEP}) {
    ${a.load}
    ${b.load}
    if (k > part.first) {
      for (var quad = 0; quad < ${QUADS}; quad++) {
        ${a.hold}
        ${b.hold}
        ${products}
      }
    }
    if (k >= part.end) { break; }
    workgroupBarrier();
    ${a.store}
    ${b.store}
    workgroupBarrier();
  }
  var sums = array(${repeated(rows, (row) => `sum${row}`, ', ')});
  for (var down = 0; down < ${rows}; down++) {
    let row = ${a.line('down')};
    for (var over = 0; over < 4; over++) {
      let column = ${b.line('over')};
      if (row < p.rows && column < p.columns) { finish(slice, row, column, sums[down][over]); }
    }
  }
}`;
});

/** @internal */
export function multiplyByTiles(job: Product): void {
  const { batches, rows, columns } = sizesOf(job);
  const tilesOf = (tile: Tile): [number, number] => [
    Math.ceil(rows / (tile.side * tile.rows)),
    Math.ceil(columns / (tile.side * 4)),
  ];
  const countOf = (tile: Tile): number => tilesOf(tile).reduce((count, each) => count * each, batches);
  const areaOf = (tile: Tile): number => countOf(tile) * tile.side ** 2 * tile.rows;
  const suits = (tile: Tile): boolean => countOf(tile) >= AMPLE_GROUPS && areaOf(tile) <= 1.25 * areaOf(SMALL);
  const tile = [LARGE, MEDIUM].find(suits) ?? SMALL;
  const wantedGroups = AMPLE_GROUPS * (LARGE.side / tile.side) ** 2;
  const parts = partsOf(job.depth, wantedGroups / countOf(tile), LEAST_PART);
  tileKernel(tile, job, { parts, groups: parts * countOf(tile), ints: { tiles: tilesOf(tile) } });
}
