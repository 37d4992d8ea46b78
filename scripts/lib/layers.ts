// Checks that includes and imports point one way.
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';

import ts from 'typescript';

import { ENTRIES } from './entries.js';
import { portabilityFaults } from './portable.js';

/** Each folder may use those in the rows above it, but not the others in its own row. */
const LAYERS = [
  [
    ['src/base'],
    ['src/kernels'],
    ['src/core'],
    ['src/primitives', 'src/io'],
    ['src/backends', 'src/ops'],
    ['src/autograd'],
    ['src/optim'],
    ['bindings'],
  ],
  [
    ['web/generated'],
    ['web'],
    ['web/platform'],
    ['web/runtime'],
    ['web/tensor'],
    ['web/functions'],
    ['web/autograd', 'web/io'],
    ['web/http'],
    ['web/nn', 'web/optim', 'web/graphpipe', 'web/remote', 'web/linalg', 'web/fft', 'web/webgpu'],
    ['web/onnx', 'web/llm'],
    ['web/ort', 'web/cli'],
  ],
  [['scripts'], ['demo'], ['bench']],
].flatMap((rows) => rows.flatMap((folders, rank) => folders.map((folder) => ({ folder, rank }))));

/** Headers that only one layer may include. */
const RESERVED = [
  { header: /^base\/simd\.h$/, folder: 'src/kernels' },
  { header: /^emscripten\//, folder: 'bindings' },
];

function layerOf(file: string): { folder: string; rank: number } | undefined {
  if (ENTRIES.some(({ source }) => source === file)) return { folder: file, rank: Infinity };
  const top = posix.dirname(file).split('/');
  const wanted = top.slice(0, top[0] === 'src' || top[0] === 'web' ? 2 : 1).join('/');
  return LAYERS.find(({ folder }) => folder === wanted);
}

const read = (file: string): string => readFileSync(file, 'utf8');

const includesOf = (text: string): string[] => text.match(/(?<=^#include ["<])[^">]+/gm) ?? [];

/** The files whose code this one needs in order to run. Types vanish, so they may point either way. */
function importsOf(file: string, text: string): string[] {
  return ts.createSourceFile(file, text, ts.ScriptTarget.Latest).statements.flatMap((statement) => {
    const isImport =
      ts.isImportDeclaration(statement) && statement.importClause?.phaseModifier !== ts.SyntaxKind.TypeKeyword;
    const isExport = ts.isExportDeclaration(statement) && !statement.isTypeOnly;
    const name = isImport || isExport ? statement.moduleSpecifier : undefined;
    if (!name || !ts.isStringLiteral(name) || !name.text.startsWith('.')) return [];
    return posix.join(posix.dirname(file), name.text).replace(/\.js$/, '.ts');
  });
}

function cyclesOf(graph: Map<string, string[]>): string[] {
  const cycles: string[] = [];
  const finished = new Set<string>();
  const visit = (file: string, path: string[]): void => {
    if (path.includes(file)) cycles.push(`a cycle: ${[...path.slice(path.indexOf(file)), file].join(' -> ')}`);
    else if (!finished.has(file)) for (const used of graph.get(file) ?? []) visit(used, [...path, file]);
    finished.add(file);
  };
  for (const file of graph.keys()) visit(file, []);
  return cycles;
}

/** What is wrong among the project's files, a sentence for each fault. */
export function layerFaults(files: string[]): string[] {
  const faults: string[] = [];
  const graph = new Map<string, string[]>();
  for (const file of files.filter((name) => /^(src|bindings|web|scripts|demo|bench)\/.*\.(h|cpp|def|ts)$/.test(name))) {
    const text = read(file);
    const layer = layerOf(file);
    const headers = includesOf(text);
    const included = headers.flatMap((name) => [`src/${name}`, `bindings/${name}`]);
    const used = file.endsWith('.ts') ? importsOf(file, text) : included.filter((path) => files.includes(path));
    graph.set(file, used);
    if (!layer) {
      faults.push(`${file} is in no layer of scripts/lib/layers.ts`);
      continue;
    }
    for (const other of used) {
      const { folder, rank } = layerOf(other) ?? layer;
      if (folder !== layer.folder && rank >= layer.rank) faults.push(`${file} uses ${other}, which is not below it`);
    }
    for (const { header, folder } of RESERVED) {
      const found = headers.find((name) => header.test(name));
      if (found && layer.folder !== folder) faults.push(`${file} includes ${found}, which is only for ${folder}`);
    }
  }
  return [...faults, ...cyclesOf(graph), ...portabilityFaults(graph, read)];
}
