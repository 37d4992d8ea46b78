// Finds each build tool on PATH if a suitable one is there, or else installs a pinned one.
import { existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

import { condaPrefix } from './conda.js';
import { findProgram, outputOf, run } from './shell.js';

function onPath(name: string, major: number, minor = 0): string | undefined {
  const program = findProgram(name);
  const [, found = 0, foundMinor = 0] = /(\d+)\.(\d+)/.exec((program && outputOf(program, ['--version'])) ?? '') ?? [];
  return Number(found) * 1000 + Number(foundMinor) >= major * 1000 + minor ? program : undefined;
}

function cmakeProgram(): string {
  return onPath('cmake', 3, 24) ?? join(condaPrefix('cmake', '3.31.8', 'CMake 3.24 or later'), 'bin', 'cmake');
}

function ninjaProgram(): string {
  return onPath('ninja', 1, 10) ?? join(condaPrefix('ninja', '1.13.1', 'Ninja 1.10 or later'), 'bin', 'ninja');
}

/** A prefix with both `bin/flatc` and the headers that its output needs. */
export function flatbuffersPrefix(): string {
  const flatc = onPath('flatc', 24);
  const prefix = flatc && dirname(dirname(realpathSync(flatc)));
  if (prefix && existsSync(join(prefix, 'include', 'flatbuffers', 'flatbuffers.h'))) return prefix;
  return condaPrefix('flatbuffers', '25.9.23', 'flatc 24 or later, with its headers');
}

/** The pinned Emscripten. It also holds a native Clang and a Node that has relaxed SIMD. */
export function emscriptenPrefix(): string {
  return condaPrefix('emscripten', '4.0.9', 'Emscripten 4 or later (emcc)');
}

function emscripten(): { emcmake: string; env: NodeJS.ProcessEnv } {
  const emcc = onPath('emcc', 4);
  if (emcc) return { emcmake: join(dirname(emcc), 'emcmake'), env: process.env };
  const bin = join(emscriptenPrefix(), 'bin');
  // The Binaryen that conda-forge pairs with this Emscripten is too old to link at -O3.
  const binaryen = condaPrefix('binaryen', '121', 'Emscripten 4 or later (emcc)');
  const PATH = [bin, process.env.PATH].join(delimiter);
  return { emcmake: join(bin, 'emcmake'), env: { ...process.env, PATH, EM_BINARYEN_ROOT: binaryen } };
}

/** Configures a CMake build folder if its settings have changed, and builds it. */
export function buildWithCMake(
  folder: string,
  target: 'wasm' | 'native',
  definitions: Record<string, string> = {},
): void {
  const cmake = cmakeProgram();
  const { emcmake, env } = target === 'wasm' ? emscripten() : { emcmake: undefined, env: process.env };
  const all = { CMAKE_MAKE_PROGRAM: ninjaProgram(), FLATBUFFERS_PREFIX: flatbuffersPrefix(), ...definitions };
  const flags = Object.entries(all).map(([name, value]) => `-D${name}=${value}`);
  const configure = ['-S', '.', '-B', folder, '-G', 'Ninja', '--log-level=WARNING', ...flags];
  const stamp = join(folder, 'configured-with.txt');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== flags.join(' ')) {
    run(emcmake ?? cmake, emcmake ? [cmake, ...configure] : configure, { env });
    writeFileSync(stamp, flags.join(' '));
  }
  run(cmake, ['--build', folder, '--parallel', String(availableParallelism())], { env });
}
