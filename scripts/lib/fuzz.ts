// Runs the libFuzzer programs of tests/fuzz, starting from files that the package itself writes, and a few einsums.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

import { arange, init, save, tensor, zeros } from 'flattensor';
import { createHandler, GraphPipeClient } from 'flattensor/graphpipe';
import { pack } from 'flattensor/nn';

import { projectRoot } from './shell.js';
import { passes, skipLoudly } from './steps.js';
import { buildFuzzers } from './toolchain.js';

async function makeSeeds(): Promise<Uint8Array[]> {
  await init();
  const matrices = (['float32', 'float64'] as const).map((dtype) => arange(6).astype(dtype).reshape([2, 3]));
  const tensors = { words: tensor(['', 'a', 'ünï']), counts: arange(5).astype('int64'), none: zeros([0, 2]) };
  const seeds: Uint8Array[] = await Promise.all([
    ...matrices.map((matrix) => save(matrix, { format: 'spago' })),
    ...[...matrices, ...Object.values(tensors)].map((each) => save(each, { format: 'graphpipe' })),
    save(tensors, { metadata: { name: 'seed' } }),
    save({ one: tensor(1) }),
    save({ packed: pack(zeros([2, 3]), { dtype: 'int4' }) }),
  ]);

  const signature = [{ name: 'words', dtype: 'string', shape: [-1] }] as const;
  const handle = createHandler({ metadata: { name: 'echo', outputs: signature }, infer: (inputs) => inputs });
  const client = new GraphPipeClient('http://localhost/', {
    async fetch(url, options) {
      const request = new Request(url, options);
      const copy = request.clone();
      const response = await handle(request);
      for (const message of [copy, response.clone()]) seeds.push(new Uint8Array(await message.arrayBuffer()));
      return response;
    },
  });
  await client.metadata();
  await client.infer(tensors, { config: 'seed' });
  return [...seeds, ...['ij,jk->ik', 'ii', '...ab, ...b ,c->c...a'].map((spec) => Buffer.from(spec))];
}

/** The names of the fuzzers. */
export const NATIVE_FUZZERS = readdirSync(join(projectRoot, 'tests', 'fuzz'))
  .filter((file) => file.endsWith('_fuzz.cpp'))
  .map((file) => basename(file, '_fuzz.cpp'));

/** Runs a fuzzer with these libFuzzer flags. An input that fails is left in the build folder. */
export async function fuzzerPasses(name: string, flags: string[]): Promise<boolean> {
  const folder = buildFuzzers();
  const program = join(folder, `${name}_fuzz`);
  if (!existsSync(program)) return skipLoudly(`the ${name} fuzzer, since the compiler has no libFuzzer.`);
  const seeds = join(folder, 'seeds');
  mkdirSync(seeds, { recursive: true });
  const paths = (await makeSeeds()).map((bytes, index) => {
    const path = join(seeds, String(index));
    writeFileSync(path, bytes);
    return path;
  });
  // Inputs are a few kilobytes, so none has a reason to take seconds, or to ask for much memory.
  const limits = ['-max_len=4096', '-timeout=10', '-malloc_limit_mb=16'];
  const output = ['-verbosity=0', '-print_funcs=0', '-print_final_stats=1', `-artifact_prefix=${program}-`];
  return passes(program, [`-seed_inputs=${paths.join()}`, ...limits, ...output, ...flags]);
}
