// npm run lint [-- STEP… FILE… FOLDER…]. With paths, only the files there are checked.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

import { layerFaults } from './lib/layers.js';
import { pythonEnvironment } from './lib/python.js';
import { outputOf, stop } from './lib/shell.js';
import { passes, runSteps, type Step } from './lib/steps.js';
import { tidyPasses } from './lib/tidy.js';

function listFiles(paths: string[]): string[] {
  const list = outputOf('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', ...paths]);
  return (list ?? stop('The linters need a git clone.')).split('\0').filter(existsSync);
}

const STEP_NAME = /^(prettier|ruff|mypy|clang-format|layers|tsc|eslint|clang-tidy)$/;
const args = process.argv.slice(2);
const paths = args.filter((arg) => !STEP_NAME.test(arg));
const files = listFiles(paths);
if (files.length === 0) stop(`There is no step or file named ${paths.join(' or ')}.`);

const fromPyPI = (name: string): string => join(pythonEnvironment('lint'), name);
const fromNpm = (name: string): string => join('node_modules', '.bin', name);

/** A step that checks the files that match, and passes if there are none. */
function on(pattern: RegExp, check: (matching: string[]) => ReturnType<Step>): Step {
  const matching = files.filter((file) => pattern.test(file));
  return () => matching.length === 0 || check(matching);
}

const PROJECTS = {
  web: /^web\//,
  '.': /^(scripts|demo)\//,
  bench: /^bench\//,
  'tests/onnx': /^tests\/onnx\//,
  'tests/llm': /^tests\/llm\//,
  'tests/models': /^tests\/models\//,
};

function typesPass(sources: string[]): boolean {
  return Object.entries(PROJECTS)
    .filter(([, pattern]) => sources.some((source) => pattern.test(source)))
    .map(([project]) => passes(fromNpm('tsc'), ['--noEmit', '--project', project]))
    .every(Boolean);
}

// The peers' types come from the benchmark's own packages.
if (files.some((file) => /^(bench|tests\/onnx)\//.test(file)))
  passes('node', ['scripts/install-dependencies.mjs', 'bench']);

await runSteps(
  {
    prettier: on(/\.([cm]?[jt]sx?|json|md|html|css)$/, (some) => passes(fromNpm('prettier'), ['--check', ...some])),
    ruff: on(/\.py$/, (some) =>
      [['check'], ['format', '--check']].map((verb) => passes(fromPyPI('ruff'), [...verb, ...some])).every(Boolean),
    ),
    mypy: on(/\.py$/, (some) => passes(fromPyPI('mypy'), some)),
    'clang-format': on(/\.(h|cpp)$/, (some) => passes(fromPyPI('clang-format'), ['--dry-run', '--Werror', ...some])),
    layers() {
      const faults = layerFaults(listFiles([]));
      for (const fault of faults) console.error(fault);
      return faults.length === 0;
    },
    tsc: on(/\.ts$/, typesPass),
    eslint: on(/\.[cm]?[jt]sx?$/, (some) => passes(fromNpm('eslint'), ['--no-warn-ignored', ...some])),
    'clang-tidy': on(/\.cpp$/, (some) => tidyPasses(fromPyPI('clang-tidy'), some)),
  },
  args.filter((arg) => STEP_NAME.test(arg)),
);
