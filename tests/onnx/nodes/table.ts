// The text of docs/onnx-operators.md.
import { format, resolveConfig } from 'prettier';

import type { Case } from './cases.js';
import type { Verdicts } from './verdicts.js';

export const passedAmong = (cases: Case[], verdicts: Verdicts): number =>
  cases.filter(({ name }) => verdicts.get(name)?.outcome === 'passed').length;

export async function operatorPage(path: string, cases: Case[], ours: Verdicts, theirs: Verdicts): Promise<string> {
  const row = (label: string, some: Case[]) => {
    const counts = [some.length, some.filter(({ ourDtypes }) => ourDtypes).length];
    return `| ${[label, ...counts, passedAmong(some, ours), passedAmong(some, theirs)].join(' | ')} |`;
  };
  const table = (title: string, rows: string[]) =>
    [`| ${title} | Tests | With our dtypes | Passed | Passed by onnxruntime-web |`, '|-|-:|-:|-:|-:|', ...rows].join(
      '\n',
    );
  // A case that is named `X_expanded` spells out the operator of the case `X` in others.
  const byName = new Map(cases.map((each) => [each.name, each]));
  const subjects = (each: Case) => (byName.get(each.name.replace(/_expanded(_ver\d+)?$/, '')) ?? each).topOperators;
  const operators = [...new Set(cases.flatMap(subjects))].sort();
  const rows = operators.map((name) =>
    row(
      `\`${name}\``,
      cases.filter((each) => subjects(each).includes(name)),
    ),
  );
  const text = `# ONNX operators

These are the results of the node tests of the \`onnx\` package, 1.24.0, beside those of onnxruntime-web 1.31.1.
\`npm run test:onnx -- nodes --write\` writes this page.

${table('Operators', [row('All', cases)])}

No test gives a wrong answer. One that does not pass is refused with \`UNSUPPORTED\`, or else expects the numbers of NumPy's
random generator, and is checked only for dtypes and shapes. "Our dtypes" leaves out tests whose inputs or outputs are
narrower than 8 bits, or 8-bit floats. Most tests that onnxruntime-web does not pass are in a newer IR
version or opset than it reads.

The answers of two tests, \`dft_inverse\` and \`dft_inverse_opset19\`, are computed again in float64, for both runtimes. As
published, they expect a rounding error of 1.9e-7, which is more than their tolerance, where the answer is 0.

onnxruntime's own operators, such as \`MatMulNBits\` and \`GatherBlockQuantized\`, have no node tests.
[What runs](onnx.md#what-runs) lists them, and \`npm run test:interop\` compares them with native onnxruntime.

A test counts under each operator of its main graph. One that spells an operator out in others counts under that operator.

${table('Operator', rows)}
`;
  return format(text, { ...(await resolveConfig(path)), filepath: path });
}
