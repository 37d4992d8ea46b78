// Finds each build tool on PATH if a suitable one is there, or else installs a pinned one.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

import { condaPrefix, findConda } from './conda.js';
import { findProgram, outputOf, projectRoot, run, stop } from './shell.js';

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
function flatbuffersPrefix(): string {
  const flatc = onPath('flatc', 24);
  const prefix = flatc && dirname(dirname(realpathSync(flatc)));
  if (prefix && existsSync(join(prefix, 'include', 'flatbuffers', 'flatbuffers.h'))) return prefix;
  return condaPrefix('flatbuffers', '25.9.23', 'flatc 24 or later, with its headers');
}

/** The pinned Emscripten. It also holds a native Clang and a Node that has relaxed SIMD. */
function emscriptenPrefix(): string {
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

/** This Node if it has relaxed SIMD, which came with version 21, or else the toolchain's. */
export function nodeWithRelaxedSimd(): string {
  return Number.parseInt(process.versions.node) >= 21 ? process.execPath : join(emscriptenPrefix(), 'bin', 'node');
}

/** Configures a folder of build/ if its settings have changed, builds it, and returns the folder's path. */
function buildWithCMake(
  name: string,
  definitions: Record<string, string>,
  { emcmake, env }: { emcmake?: string; env?: NodeJS.ProcessEnv } = {},
): string {
  const folder = join(projectRoot, 'build', name);
  const cmake = cmakeProgram();
  const all = { CMAKE_MAKE_PROGRAM: ninjaProgram(), FLATBUFFERS_PREFIX: flatbuffersPrefix(), ...definitions };
  const flags = Object.entries(all).map(([key, value]) => `-D${key}=${value}`);
  const configure = ['-S', '.', '-B', folder, '-G', 'Ninja', '--log-level=WARNING', ...flags];
  const stamp = join(folder, 'configured-with.txt');
  const read = (path: string): string => (existsSync(path) ? readFileSync(path, 'utf8') : '');
  // A folder that has been moved or copied would go on building the sources in its old place.
  if (!read(join(folder, 'CMakeCache.txt')).includes(`=${folder}\n`)) rmSync(folder, { recursive: true, force: true });
  if (read(stamp) !== flags.join(' ')) {
    run(emcmake ?? cmake, emcmake ? [cmake, ...configure] : configure, { env });
    writeFileSync(stamp, flags.join(' '));
  }
  run(cmake, ['--build', folder, '--parallel', String(availableParallelism())], { env });
  return folder;
}

export function buildWasm(linkLevel: string): string {
  return buildWithCMake('wasm', { LINK_LEVEL: linkLevel }, emscripten());
}

const googleTestPrefix = (): string => condaPrefix('gtest', '1.17.0', 'GoogleTest');

/** What another Clang needs to read any of the project's sources as Emscripten does, once the wasm is built. */
export function wasmCompilerFlags(): string[] {
  const { emcmake, env } = emscripten();
  const features = ['-mrelaxed-simd', '-fwasm-exceptions', '-sSHARED_MEMORY'];
  const target = execFileSync(join(dirname(emcmake), 'em++'), ['--cflags', ...features], { env, encoding: 'utf8' });
  const googleTest = findConda() ? join(googleTestPrefix(), 'include') : '/usr/include';
  return [
    ...target.trim().split(' '),
    ...['-std=c++20', '-Wall', '-Wextra', '-mrelaxed-simd', '-fwasm-exceptions', '-Isrc', '-Ibindings'],
    // Halves the headers to parse.
    '-D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES',
    ...['-isystem', 'build/wasm/generated', '-idirafter', googleTest],
  ];
}

/** The errors that the wasm build would give for a source, if the headers in the folder `overrides` replaced those in src/. */
export function compileErrors(source: string, overrides: string): string[] {
  const database = readFileSync(join(projectRoot, 'build/wasm/compile_commands.json'), 'utf8');
  const entries = JSON.parse(database) as { file: string; command: string }[];
  const entry = entries.find(({ file }) => file.endsWith(source)) ?? stop(`The build has no ${source}.`);
  // The compiler searches -iquote before any -I.
  const args = ['-c', `${entry.command} -fsyntax-only -iquote "$0"`, overrides];
  const { stderr } = spawnSync('sh', args, { env: emscripten().env, encoding: 'utf8' });
  return stderr.split('\n').filter((line) => line.includes('error: '));
}

/**
 * The toolchain's Clang has every sanitizer and libFuzzer, but sees none of the system's libraries, so GoogleTest comes
 * from conda-forge too. Without conda, CMake looks for the system's compiler and GoogleTest.
 */
function nativeCompiler(): Record<string, string> {
  if (!findConda()) return {};
  return {
    CMAKE_CXX_COMPILER: join(emscriptenPrefix(), 'bin', 'clang++'),
    GTest_ROOT: googleTestPrefix(),
  };
}

/** Builds the tests and the fuzzers, and returns the folder that holds them. */
export function buildNatively(): string {
  return buildWithCMake('native', nativeCompiler());
}

/** Sizes wrap sooner in 32 bits, as they do in wasm, but the toolchain's Clang has no sanitizers for that. */
export function buildFuzzers(): string {
  const compiler = process.env.FLATTENSOR_CLANG32;
  if (compiler === undefined) return buildNatively();
  return buildWithCMake('fuzz32', { CMAKE_CXX_COMPILER: compiler, CMAKE_CXX_FLAGS: '-m32 -msse2', FUZZERS_ONLY: 'ON' });
}
