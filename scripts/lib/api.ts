// Describes the public API from the declarations in dist/, without comments, so that only real changes show.
import { join } from 'node:path';

import ts from 'typescript';

import { ENTRIES } from './entries.js';
import { projectRoot, stop } from './shell.js';

export const REPORT_PATH = join(projectRoot, 'tests', 'package', 'api-report.txt');

const folder = join(projectRoot, 'dist', 'types');
const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });
const byName = (a: ts.Symbol, b: ts.Symbol): number => a.name.localeCompare(b.name, 'en');

/** The top-level statements of the package that declare a symbol. */
function statementsOf(symbol: ts.Symbol): ts.Node[] {
  return (symbol.declarations ?? [])
    .map((node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node))
    .filter((node) => !ts.isSourceFile(node) && ts.isSourceFile(node.parent))
    .filter((node) => node.getSourceFile().fileName.startsWith(folder));
}

function print(symbol: ts.Symbol): string[] {
  return statementsOf(symbol).map((node) =>
    printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(/^(export )?(declare )?/, ''),
  );
}

/** Each entry's exports, and then the types that they use but that no entry exports. */
export function describeApi(): string {
  const paths = ENTRIES.map(({ name }) => join(folder, `${name}.d.ts`));
  const program = ts.createProgram(paths, { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const resolve = (symbol: ts.Symbol): ts.Symbol =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

  const lines = ['// The public API. `npm run api` writes this file, and `npm test` fails if it is out of date.'];
  const exported = new Set<ts.Symbol>();
  for (const entry of ENTRIES) {
    const source = program.getSourceFile(join(folder, `${entry.name}.d.ts`));
    const module =
      (source && checker.getSymbolAtLocation(source)) ?? stop(`${entry.specifier} has no declarations in dist/.`);
    lines.push(`\n// ${entry.specifier}\n`);
    for (const name of checker.getExportsOfModule(module).sort(byName)) {
      const symbol = resolve(name);
      exported.add(symbol);
      if (name.name !== symbol.name) lines.push(`// Exported as ${name.name}`);
      if (name.declarations?.some(ts.isTypeOnlyExportDeclaration) && symbol.flags & ts.SymbolFlags.Value)
        lines.push('// Exported as a type only');
      lines.push(...print(symbol));
    }
  }

  const reached = new Set(exported);
  const visit = (node: ts.Node): void => {
    const symbol = ts.isIdentifier(node) ? checker.getSymbolAtLocation(node) : undefined;
    if (symbol) reached.add(resolve(symbol));
    node.forEachChild(visit);
  };
  for (const symbol of reached) statementsOf(symbol).forEach(visit);
  const unexported = [...reached].filter((symbol) => !exported.has(symbol)).sort(byName);
  return [...lines, '\n// Used above, but not exported\n', ...unexported.flatMap(print), ''].join('\n');
}
