// Compares a model with native onnxruntime on each set of inputs, in one loaded model: check.ts NAME [RUNTIME]
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { modelFolder } from '../prepare.js';
import { PEER, type RuntimeName, startRuntime } from '../runtimes/runtime.js';
import { parseSafetensors, type Plain } from '../values.js';
import { type Differences, differencesOf, limitOf, needsPeer } from './differences.js';

const [model, runtime = 'relaxed'] = process.argv.slice(2);
const folder = modelFolder(model);

const [inputSets, outputSets] = ['inputs', 'outputs'].map((kind) =>
  readdirSync(folder)
    .filter((file) => file.startsWith(kind))
    .sort()
    .map((file) => parseSafetensors(readFileSync(join(folder, file)))),
);

async function differencesOn(name: RuntimeName): Promise<Differences[]> {
  // The first set comes again at the end, in case the others have left something behind.
  const order = [...inputSets.keys(), 0];
  const inputs = order.map((index) => inputSets[index]);
  const results = await (await startRuntime(name)).run(join(folder, 'model.onnx'), inputs);
  return order.map((index, at) => differencesOf(model, results[at] as Record<string, Plain>, outputSets[index]));
}

const ours = await differencesOn(runtime as RuntimeName);
const theirs = needsPeer(model) ? await differencesOn(PEER) : [];
for (const [index, differences] of ours.entries()) {
  const lines = Object.entries(differences).map(([measure, difference]) => {
    const limit = limitOf(model, measure, theirs);
    const peer = needsPeer(model) ? `; ${PEER} ${theirs[index][measure].toExponential(1)}` : '';
    const text = `${measure} ${difference.toExponential(1)} (limit ${limit.toExponential(1)}${peer})`;
    return { text, holds: difference <= limit };
  });
  const faults = lines.filter(({ holds }) => !holds);
  if (faults.length > 0) process.exitCode = 1;
  const shown = (faults.length > 0 ? faults : lines).slice(0, 3).map(({ text }) => text);
  console.log(`${faults.length > 0 ? 'WRONG' : 'ok'} inputs-${index % inputSets.length}: ${shown.join(', ')}`);
}
