// Checks of values. The answer comes too late for the op, so it goes to whoever reads what the op computes afterwards.
import { showShape } from '../../shapes.js';
import { Fault } from '../faults.js';
import type { TensorErrorCode } from '../../errors.js';
import { viewOf } from '../owners.js';
import type { Attributes } from '../primitive.js';
import { addDoubt, type Doubt } from '../runtime/doubts.js';
import { running, workingGpu } from '../runtime/state.js';
import type { Operand } from '../shaders/kernel.js';
import { isFloatLane, laneOf } from '../shaders/lanes.js';
import { sizeOf, uploaded, type View } from '../views.js';
import { eachKernel } from './each.js';

/** Enough for a flag, a spare word, and four values of 64 bits. */
const WORDS = 10;

/**
 * @internal `find` runs a kernel that leaves the first word of `finding` zero unless something is wrong. Any thread may write
 * it, and the words after it. `describe` then makes the message from those. Gives the finding, for later kernels to see.
 */
export function check(
  code: TensorErrorCode,
  find: (finding: Operand) => void,
  describe: (words: Int32Array) => string,
): View {
  const finding = uploaded(new Int32Array(WORDS), [WORDS], 'int32');
  find({ ...finding, isContended: true });
  const doubts: Doubt[] = [];
  addDoubt(doubts, finding.memory.doubt);
  const { op } = running;
  const judge = (words: Int32Array): Fault | undefined =>
    words[0] === 0 ? undefined : new Fault(code, `an earlier ${op().replace(/^_/, '')} failed: ${describe(words)}`);
  // Each kernel depends on the checks before it, so the newest stands for them all.
  running.check = workingGpu().check(finding.memory.slab, 4 * WORDS, doubts, judge);
  return finding;
}

const requireKernel = eachKernel((_, { lanes }) => {
  const details = [0, 1, 2, 3].filter((index) => lanes[`detail${index}`]);
  const stores = details.map(
    (index) =>
      `set_finding(${2 + 2 * index}, i32(detail${index}(0).x)); set_finding(${3 + 2 * index}, i32(detail${index}(0).y));`,
  );
  return `if (truth == 0) { set_finding(0, 1); ${stores.join(' ')} }`;
});

type Requirement = NonNullable<Attributes<'Require'>['requirement']>;

function textOf({ type, integer, real, text, dims }: Requirement['details'][number]['value']): string {
  if (type === 'dims') return showShape(dims() ?? []);
  return String({ integer, real, text }[type]());
}

/** @internal */
export function requireTruths({ requirement }: Attributes<'Require'>, truths: View): void {
  if (sizeOf(truths) === 0) return;
  const { code, pattern, details } = requirement as Requirement;
  const elements = details.map(({ tensor }): Operand | undefined => {
    const view = tensor && viewOf(tensor);
    return view && { ...view, lane: isFloatLane(laneOf(view.dtype)) ? 'f64' : 'i64' };
  });
  const known = details.map(({ value }) => textOf(value));
  const tables = Object.fromEntries(elements.map((element, index) => [`detail${index}`, element]));
  check(
    code.replaceAll(/[A-Z]/g, '_$&').toUpperCase() as TensorErrorCode,
    (finding) => {
      requireKernel(null, { shape: truths.shape, reads: { truth: truths }, writes: {}, tables, targets: { finding } });
    },
    (words) => {
      const found = new DataView(words.slice().buffer);
      const parts = elements.map((element, index) => {
        if (!element) return known[index];
        return element.lane === 'f64' ? found.getFloat64(8 + 8 * index, true) : found.getBigInt64(8 + 8 * index, true);
      });
      return pattern().replaceAll('{}', () => String(parts.shift()));
    },
  );
}
