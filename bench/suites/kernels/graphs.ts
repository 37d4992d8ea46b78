// The one-op models for onnxruntime-web and LiteRT.js, made once and kept in the cache folder.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

import { pythonEnvironment } from '../../../scripts/lib/python.js';
import { cacheRoot, run } from '../../../scripts/lib/shell.js';
import { fillRandom } from '../../lib/random.js';
import { operandsOf, type Row } from './rows.js';

const FOLDER = join(cacheRoot, 'bench-graphs');
const SCRIPT = fileURLToPath(new URL('make_graphs.py', import.meta.url));
const RECIPE = readFileSync(SCRIPT, 'utf8') + fillRandom(new Float32Array(8), 1).join();

/** The path of a row's models, without `.onnx` or `.tflite`. */
export function graphPath(row: Row): string {
  const digest = createHash('sha256').update(RECIPE).update(JSON.stringify(row)).digest('hex');
  return join(FOLDER, digest.slice(0, 16));
}

export function makeMissingGraphs(rows: Row[]): void {
  const missing = rows.filter((row) => !existsSync(`${graphPath(row)}.onnx`));
  if (missing.length === 0) return;
  const python = join(pythonEnvironment('bench'), 'python');
  console.error(`Making ${String(missing.length)} one-op models in ${FOLDER}`);
  mkdirSync(FOLDER, { recursive: true });
  for (const row of missing) {
    const weights = operandsOf(row).slice(row.inputs.length);
    writeFileSync(`${graphPath(row)}.json`, JSON.stringify(row));
    writeFileSync(`${graphPath(row)}.weights`, Buffer.concat(weights.map(({ values }) => Buffer.from(values.buffer))));
  }
  run(python, [SCRIPT, ...missing.map(graphPath)], { env: { ...process.env, TF_CPP_MIN_LOG_LEVEL: '3' } });
}
