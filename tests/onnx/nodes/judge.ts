// Runs one node test, and judges the outcome.
import type { Runtime } from '../runtimes/runtime.js';
import { describe, elementsOf, mapValues, numbersOf, type Plain, type Value } from '../values.js';
import { fileOf, readCase, readValue } from './cases.js';

export interface Verdict {
  /** A `random` case ran and gave the right dtypes and shapes. It does not count as passed. */
  outcome: 'passed' | 'refused' | 'random' | 'wrong';
  reason?: string;
}

interface Tolerance {
  rtol: number;
  atol: number;
}

/** Their answers come from NumPy's generator, which the standard does not ask for. */
const RANDOM_CASES = /^(bernoulli|training_dropout(_default)?(_mask)?$)/;

// As in the onnx package's own runner: two units in the last place.
const BFLOAT16_RTOL = 2 ** -6;

function elementFault(got: Plain, wanted: Plain, { rtol, atol }: Tolerance): string | undefined {
  const isFloat = /^b?float\d+$/.test(wanted.dtype);
  const [ours, theirs] = [got, wanted].map((tensor): unknown[] => [...(isFloat ? numbersOf : elementsOf)(tensor)]);
  const share = wanted.dtype === 'bfloat16' ? Math.max(rtol, BFLOAT16_RTOL) : rtol;
  const isClose = (a: number, b: number) => Number.isFinite(b) && Math.abs(a - b) <= atol + share * Math.abs(b);
  const index = theirs.findIndex(
    (value, at) => !Object.is(ours[at], value) && !(isFloat && isClose(ours[at] as number, value as number)),
  );
  return index < 0 ? undefined : `has ${String(ours[index])} at ${index}, not ${String(theirs[index])}`;
}

function outline(value: Value | undefined): string {
  if (Array.isArray(value)) return `a sequence of ${value.length}`;
  return value ? describe(value) : String(value);
}

/** Without a tolerance, the elements are not compared. */
function faultOf(got: Value | undefined, wanted: Value, tolerance?: Tolerance): string | undefined {
  if (outline(got) !== outline(wanted)) return `is ${outline(got)}, not ${outline(wanted)}`;
  if (!Array.isArray(wanted)) return wanted && tolerance ? elementFault(got as Plain, wanted, tolerance) : undefined;
  return wanted.map((item, index) => faultOf((got as Value[])[index], item, tolerance)).find(Boolean);
}

export async function judge(runtime: Runtime, name: string): Promise<Verdict> {
  const { dataSets, ...tolerance } = readCase(name);
  const read = (side: 'inputs' | 'outputs') =>
    dataSets.map((set) => mapValues(set[side], (stored) => readValue(name, stored)));
  let results;
  try {
    results = await runtime.run(fileOf(name, 'model.onnx'), read('inputs'));
  } catch (error) {
    return { outcome: runtime.isRefusal(error) ? 'refused' : 'wrong', reason: String(error) };
  }
  const isRandom = RANDOM_CASES.test(name);
  for (const [index, outputs] of read('outputs').entries()) {
    for (const [output, wanted] of Object.entries(outputs)) {
      const fault = faultOf(results[index][output], wanted, isRandom ? undefined : tolerance);
      if (fault) return { outcome: 'wrong', reason: `${output} ${fault}` };
    }
  }
  return { outcome: isRandom ? 'random' : 'passed' };
}
