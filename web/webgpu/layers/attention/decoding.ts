// Attention for a few queries over many keys, where reading the cache is all the work. The keys are cut into parts, so that
// there are enough workgroups. Each reads its part once for four rows, which are queries of the heads that share it.
import { range } from '../../../shapes.js';
import { eachKernel } from '../../kernels/each.js';
import { repeated } from '../../shaders/indexing.js';
import { kernel, type Operand } from '../../shaders/kernel.js';
import { dim, stride, temporary, type View } from '../../views.js';
import { headsSource, type Heads } from './heads.js';

/** The keys of a part, and the threads of a workgroup. */
const KEYS = 128;
const MOST_QUERIES = 8;
/** What workgroup memory has room for. */
const MOST_DEPTH = 256;

/** Defines `NAME_quad`, which gives four features of a row. */
function quadReader(name: string, size: string, inFours: boolean): string {
  const each = range(4).map(
    (index) =>
      `select(0, ${name}(row + min(first + ${index}, p.${size} - 1) * p.${name}_column), first + ${index} < p.${size})`,
  );
  return `fn ${name}_quad(row: i32, first: i32) -> vec4f { return ${inFours ? `${name}4(row + first)` : `vec4(${each.join(', ')})`}; }`;
}

// A part leaves for each row its weighted values, and then its shift and the sum of its weights.
const partKernel = kernel<boolean>((inFours, signature) => {
  const write = signature.lanes.y
    ? 'set_y((first_row + r) * p.width + feature, share_of(sum, total));'
    : `let at = ((first_row + r) * p.parts + part) * (p.width + 2);
    set_parts(at + feature, sum);
    if (feature == 0) { set_parts(at + p.width, shift[r]); set_parts(at + p.width + 1, total); }`;
  return /* wgsl */ `
const THREADS = ${KEYS};
${headsSource(signature)}
${quadReader('k', 'depth', inFours)}
${quadReader('v', 'width', inFours)}
var<workgroup> features: array<vec4f, ${MOST_DEPTH}>;
var<workgroup> scratch: array<vec4f, 4 * THREADS>;
var<workgroup> weights: array<vec4f, THREADS>;
fn run(group: i32, thread: i32) {
  let quad = group % p.quads;
  let part = group / p.quads % p.parts;
  let first_row = group / p.quads / p.parts * p.shared_rows + 4 * quad;
  let rows = min(4, p.shared_rows - 4 * quad);
  let own = first_row + min(vec4(0, 1, 2, 3), vec4(rows - 1));
  let query = own % p.queries;
  let starts = array(${repeated(4, (r) => `starts_of(own[${r}] / p.queries)`, ', ')});
  let first_key = part * THREADS;
  let keys = min(THREADS, p.seen - first_key);
  for (var feature = thread; feature < p.depth; feature += THREADS) {
    features[feature] = vec4(${repeated(4, (r) => `q(starts[${r}].q + query[${r}] * p.q_row + feature * p.q_column)`, ', ')});
  }
  workgroupBarrier();

  // Four neighbouring threads share a key. Features past the depth are zero, as all workgroup memory is at first.
  for (var item = thread; item < 4 * keys; item += THREADS) {
    let row = starts[0].k + (first_key + item / 4) * p.k_row;
    var sum = vec4f();
    for (var at = item % 4 * 4; at < p.depth; at += 16) {
      sum += mat4x4f(features[at], features[at + 1], features[at + 2], features[at + 3]) * k_quad(row, at);
    }
    scratch[item] = sum;
  }
  workgroupBarrier();
  let products = (scratch[4 * thread] + scratch[4 * thread + 1]) + (scratch[4 * thread + 2] + scratch[4 * thread + 3]);
  let scores = vec4(${repeated(4, (r) => `score_of(products[${r}], starts[${r}].mask, query[${r}], first_key + thread)`, ', ')});
  features[thread] = scores;
  for (var count = THREADS / 4; count > 0; count /= 4) {
    workgroupBarrier();
    if (thread < count) {
      features[thread] = larger(larger(features[thread], features[thread + count]), larger(features[thread + 2 * count], features[thread + 3 * count]));
    }
  }
  workgroupBarrier();
  let shift = larger(larger(features[0], features[1]), vec4(LOWEST));
  weights[thread] = exps(scores - shift);
  workgroupBarrier();

  // Neighbouring threads share a value, and each team of them takes some of the keys.
  var sums = mat4x4f();
  var totals = vec4f();
  let teams = THREADS / p.team;
  for (var key = thread / p.team; key < keys && thread < teams * p.team; key += teams) {
    sums += outer(v_quad(starts[0].v + (first_key + key) * p.v_row, thread % p.team * 4), weights[key]);
    totals += weights[key];
  }
  ${repeated(4, (r) => `scratch[${r} * THREADS + thread] = sums[${r}];`, ' ')}
  features[thread] = totals;
  workgroupBarrier();
  for (var item = thread; item < rows * p.width; item += THREADS) {
    let r = item / p.width;
    let feature = item % p.width;
    var sum = 0.0;
    var total = 0.0;
    for (var team = 0; team < teams; team++) {
      sum += scratch[r * THREADS + team * p.team + feature / 4][feature % 4];
      total += features[team * p.team][r];
    }
    ${write}
  }
}`;
});

const joinKernel = eachKernel(
  () => /* wgsl */ `
  let step = p.width + 2;
  let first = position / p.width * p.parts * step;
  let end = first + p.parts * step;
  var shift = parts(first + p.width);
  for (var at = first + step; at < end; at += step) { shift = max_f32(shift, parts(at + p.width)); }
  var sums = vec2f();
  for (var at = first; at < end; at += step) {
    sums += exp_f32(parts(at + p.width) - shift) * vec2(parts(at + position % p.width), parts(at + p.width + 1));
  }
  result.y = select(sums.x / sums.y, 0, is_zero(sums.y));`,
);

const liesInFours = (view: View): boolean =>
  stride(view, -1) === 1 &&
  [view.offset, dim(view, -1), ...view.strides.slice(0, -1).filter((_, axis) => dim(view, axis) > 1)].every(
    (each) => each % 4 === 0,
  );

/** @internal Tells whether the sizes suited it. */
export function tryDecoding(heads: Heads, y: View): boolean {
  const { queries, keys, depth, width, diagonal } = heads.ints;
  const seen = Math.min(keys, queries + diagonal);
  if (queries > MOST_QUERIES || Math.max(depth, width) > MOST_DEPTH || seen <= 0) return false;
  const { k, v } = heads.reads;
  const inFours = liesInFours(k) && liesInFours(v);
  const taken = (view: View): Operand => ({ ...view, inFours });
  const sharedRows = heads.sharing * queries;
  const [quads, count] = [Math.ceil(sharedRows / 4), Math.ceil(seen / KEYS)];
  const parts = count > 1 ? temporary([heads.count * queries, count, width + 2], 'float32') : undefined;
  partKernel(inFours, {
    reads: { ...heads.reads, k: taken(k), v: taken(v) },
    writes: parts ? { parts } : { y },
    ints: { ...heads.ints, seen, quads, parts: count, shared_rows: sharedRows, team: Math.ceil(width / 4) },
    floats: heads.floats,
    groups: (heads.count / heads.sharing) * count * quads,
  });
  if (parts) joinKernel(null, { shape: y.shape, writes: { y }, tables: { parts }, ints: { width, parts: count } });
  return true;
}
