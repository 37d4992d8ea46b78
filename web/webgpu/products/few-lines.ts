// Products in which one factor has only a few lines, so that the time goes into reading the other, the matrix. A team of
// threads takes four of its lines, and each term is read once, straight from the buffer.
import { powerOfTwoFrom, TEAMS, teamTotal } from '../kernels/teams.js';
import { repeated } from '../shaders/indexing.js';
import { alongDepth } from './factors.js';
import { partsOf, productKernel, sizesOf, type Product } from './product.js';

/** Small workgroups spread a small matrix over more of the GPU. */
const THREADS = 128;
/** So many threads keep a large GPU's memory busy. */
const AMPLE_THREADS = 2 ** 15;
/** So many neighbouring threads should read neighbouring vectors. */
const COALESCED = 8;
/** With fewer for each thread, a part would not repay the second kernel. */
const LEAST_STEPS = 8;

interface Shape {
  /** Which factor has the few lines. */
  readonly few: 'a' | 'b';
  /** How many of them a team takes. */
  readonly count: number;
}

const fewKernel = productKernel<Shape>((plan) => {
  const { few, count } = plan.spec;
  const many = few === 'a' ? 'b' : 'a';
  const { liesAcross, span } = plan[many];
  const quads = span === 16 ? 4 : 1;
  const read = (index: number): string => {
    if (liesAcross) return `${many}_quad(many0, k + ${index})`;
    return span === 16 ? `${many}_sixteen(many${index}[0], k)` : `${many}_quad(many${index}, k)`;
  };
  const products = repeated(quads, (quad) => {
    // What pads a block is finite wherever its weights are, so the other factor's zeros cancel it.
    const terms = (index: number): string => (span === 16 ? `terms${index}[${quad}]` : `terms${index}`);
    const sum = liesAcross
      ? repeated(4, (index) => `own[${index}] * terms${index}`, ' + ')
      : `vec4(${repeated(4, (index) => `dot(own, ${terms(index)})`, ', ')})`;
    return repeated(count, (line) => `{ let own = ${few}_quad(few${line}, k + ${4 * quad}); sum${line} += ${sum}; }`);
  });
  return /* wgsl */ `
const THREADS = ${THREADS};
${TEAMS}
${teamTotal('team_sum', 'vec4<Term>', 'a + b')}
fn multiply(group: i32, thread: i32) {
  let seat = seat_of(group, thread);
  let first_many = seat.line % p.teams1 * 4;
  let first_few = seat.line / p.teams1 % p.teams0 * ${count};
  let slice = seat.line / (p.teams0 * p.teams1);
  let part = part_of(slice);
  ${repeated(liesAcross ? 1 : 4, (index) => `let many${index} = ${many}_start(part.batch, first_many + ${index});`)}
  ${repeated(count, (line) => `let few${line} = ${few}_start(part.batch, first_few + ${line}); var sum${line} = vec4<Term>();`)}
  let end = select(0, part.end, seat.has_line);
  for (var k = part.first + seat.member * ${4 * quads}; k < end; k += p.team * ${4 * quads}) {
    ${repeated(4, (index) => `let terms${index} = ${read(index)};`)}
    ${products}
  }
  var sums = array(${repeated(count, (line) => `team_sum(sum${line}, thread)`, ', ')});
  for (var index = seat.member; seat.has_line && index < ${4 * count}; index += p.team) {
    let ${few}_index = first_few + index / 4;
    let ${many}_index = first_many + index % 4;
    if (a_index < p.rows && b_index < p.columns) { finish(slice, a_index, b_index, sums[index / 4][index % 4]); }
  }
}`;
});

/** @internal */
export function multiplyFewLines(job: Product): void {
  const { batches, rows, columns } = sizesOf(job);
  const [few, many] = rows <= columns ? (['a', 'b'] as const) : (['b', 'a'] as const);
  const count = Math.min(rows, columns) === 1 ? 1 : 4;
  const teams = [Math.ceil(Math.min(rows, columns) / count), Math.ceil(Math.max(rows, columns) / 4)] as const;
  const sums = batches * teams[0] * teams[1];
  const { liesAcross, span } = job[many].reading;
  const step = Math.max(span, 4);
  const most = liesAcross ? THREADS / Math.min(COALESCED, powerOfTwoFrom(teams[1])) : THREADS;
  const team = Math.min(
    most,
    powerOfTwoFrom(job.depth / step),
    powerOfTwoFrom(Math.max(AMPLE_THREADS / sums, COALESCED)),
  );
  const parts = partsOf(job.depth, AMPLE_THREADS / (sums * team), team * step * LEAST_STEPS);
  const lines = parts * sums;
  fewKernel(
    { few, count },
    { ...job, [few]: alongDepth(job[few]) },
    {
      parts,
      groups: Math.ceil((lines * team) / THREADS),
      ints: { teams, team, team_step: liesAcross ? THREADS / team : 1, lines },
    },
  );
}
