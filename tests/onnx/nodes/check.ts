// The node tests of the onnx package, on both binaries and on onnxruntime-web.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { projectRoot, stop } from '../../../scripts/lib/shell.js';
import { PEER } from '../runtimes/runtime.js';
import { caseNames, readCase } from './cases.js';
import { operatorPage, passedAmong } from './table.js';
import { type Verdicts, verdictsOf } from './verdicts.js';

const LEAST_SHARE = 0.95;
const PAGE = join(projectRoot, 'docs', 'onnx-operators.md');

const namesWith = (verdicts: Verdicts, outcome: string): string[] =>
  [...verdicts].flatMap(([name, verdict]) => (verdict.outcome === outcome ? name : []));

function print(runtime: string, verdicts: Verdicts, shown: (name: string, outcome: string) => boolean): void {
  for (const [name, { outcome, reason }] of verdicts) {
    if (reason && shown(name, outcome)) console.log(`${outcome} ${name}: ${reason}`);
  }
  const counts = ['passed', 'refused', 'random', 'wrong'].map((each) => `${namesWith(verdicts, each).length} ${each}`);
  console.log(`${runtime}: ${counts.join(', ')}`);
}

/** Runs the cases that match on one binary. It says why each one failed, unless for a dtype that we lack. */
export async function someNodesPass(pattern: RegExp): Promise<boolean> {
  const names = caseNames().filter((name) => pattern.test(name));
  if (names.length === 0) stop(`No case matches ${String(pattern)}.`);
  const verdicts = await verdictsOf('relaxed', names);
  print('relaxed', verdicts, (name, outcome) => outcome === 'wrong' || readCase(name).ourDtypes);
  const held = names.map(readCase).filter(({ ourDtypes }) => ourDtypes);
  console.log(`with our dtypes: ${passedAmong(held, verdicts)} of ${held.length} passed`);
  return namesWith(verdicts, 'wrong').length === 0;
}

export async function allNodesPass(writesPage: boolean): Promise<boolean> {
  const names = caseNames();
  const [baseline, relaxed, theirs] = await Promise.all(
    (['baseline', 'relaxed', PEER] as const).map(async (runtime) => {
      const verdicts = await verdictsOf(runtime, names);
      print(runtime, verdicts, (_, outcome) => outcome === 'wrong' && runtime !== PEER);
      return verdicts;
    }),
  );
  const cases = names.map(readCase);
  const held = cases.filter(({ ourDtypes }) => ourDtypes);
  const share = passedAmong(held, baseline) / held.length;
  console.log(`${(share * 100).toFixed(1)}% of the ${held.length} cases with our dtypes passed`);

  const isSound = [baseline, relaxed].every((verdicts) => namesWith(verdicts, 'wrong').length === 0);
  const page = await operatorPage(PAGE, cases, baseline, theirs);
  if (writesPage && isSound) writeFileSync(PAGE, page);
  const claims = {
    'No case may give a wrong answer.': isSound,
    'Both binaries must pass the same cases.':
      namesWith(baseline, 'passed').join() === namesWith(relaxed, 'passed').join(),
    [`At least ${LEAST_SHARE * 100}% of the cases with our dtypes must pass.`]: share >= LEAST_SHARE,
    [`More cases must pass than on ${PEER}.`]: passedAmong(cases, baseline) > passedAmong(cases, theirs),
    'docs/onnx-operators.md must be current: npm run test:onnx -- nodes --write':
      existsSync(PAGE) && readFileSync(PAGE, 'utf8') === page,
  };
  for (const [claim, holds] of Object.entries(claims)) if (!holds) console.error(claim);
  return Object.values(claims).every(Boolean);
}
