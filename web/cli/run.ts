// `flattensor run`. What it allocates lasts until the process ends.
import { isComplexNumber, showComplex } from '../complex.js';
import { isComplex } from '../dtype.js';
import { printable, quote } from '../errors.js';
import { load } from '../io/load.js';
import { writeFile } from '../io/save.js';
import { loadOnnx } from '../onnx/load.js';
import type { OnnxValue, ProfileEntry } from '../onnx/model.js';
import { tidy } from '../runtime/handle.js';
import { showShape } from '../shapes.js';
import { Tensor } from '../tensor/tensor.js';
import type { RunCommand } from './arguments.js';
import { alignColumns, showCount, withAdviceForShell, withProgressBar } from './display.js';
import { inputsFrom, zeroInputs } from './model-inputs.js';

const SHOWN_ELEMENTS = 6;
const DIGITS = 6;

type Named = readonly [name: string, tensor: Tensor];

/** An empty optional has no tensor, and a sequence has one for each place. */
const tensorsOf = (outputs: Record<string, OnnxValue>): Named[] =>
  Object.entries(outputs).flatMap(([name, value]): Named[] =>
    value instanceof Tensor ? [[name, value]] : (value ?? []).map((item, index) => [`${name}.${String(index)}`, item]),
  );

function showElement(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (isComplexNumber(value)) return showComplex(value, showElement);
  return String(typeof value === 'number' && !Number.isSafeInteger(value) ? Number(value.toPrecision(DIGITS)) : value);
}

function showValues(x: Tensor): string {
  if (x.size > SHOWN_ELEMENTS && x.dtype !== 'string' && !isComplex(x.dtype)) {
    const figures = { min: x.min(), mean: x.astype('float64').mean(), max: x.max() };
    return Array.from(Object.entries(figures), ([name, figure]) => `${name} ${showElement(figure.item())}`).join(', ');
  }
  const flat = x.flatten();
  const shown = Array.from({ length: Math.min(x.size, SHOWN_ELEMENTS) }, (_, index) => showElement(flat.get(index)));
  return [...shown, ...(x.size > SHOWN_ELEMENTS ? ['…'] : [])].join(', ');
}

function outputTable(tensors: readonly Named[]): string[] {
  const rows = tensors.map(([name, x]) => [name, x.dtype, showShape(x.shape), tidy(() => showValues(x))]);
  return alignColumns([['output', 'dtype', 'shape', 'values'], ...rows]);
}

function profileTable(entries: readonly ProfileEntry[]): string[] {
  const sum = (key: 'calls' | 'milliseconds'): number => entries.reduce((total, entry) => total + entry[key], 0);
  const total = { op: 'total', calls: sum('calls'), milliseconds: sum('milliseconds') };
  const rows = [...entries, total].map(({ op, calls, milliseconds }) => [
    op,
    String(calls),
    milliseconds.toFixed(2),
    `${((100 * milliseconds) / total.milliseconds || 0).toFixed(0)}%`,
  ]);
  return alignColumns([['step', 'calls', 'ms', 'share'], ...rows]);
}

async function saveOutputs(
  { path, to }: NonNullable<RunCommand['output']>,
  tensors: readonly Named[],
  signal: AbortSignal,
): Promise<void> {
  const entries = tensors.map(([name, x]) => {
    const read = (): Promise<Tensor> => (signal.throwIfAborted(), Promise.resolve(x.contiguous()));
    return { name, dtype: x.dtype, shape: x.shape, requiresGrad: false, read };
  });
  await writeFile('run', path, async (write) => {
    await write(to, { metadata: {}, entries });
    signal.throwIfAborted();
  });
  process.stderr.write(`Wrote ${showCount(entries.length)} to ${printable(path)} as ${to}.\n`);
}

/** Signals are caught only while saving. A run is synchronous, so a handler would keep them from ending it. */
async function run(
  { source, inputs, from, output, isProfiled }: RunCommand,
  catchSignals: () => AbortSignal,
): Promise<void> {
  const file = inputs === undefined ? undefined : await load(inputs, { format: from });
  const model = await withProgressBar((onProgress) => loadOnnx(source, { onProgress }));
  for (const x of Object.values(file?.tensors ?? {})) x.requiresGrad = false;
  const { values, note } = file ? inputsFrom(model.inputs, file.tensors) : zeroInputs(model.inputs);
  if (note) process.stderr.write(`${note}.\n`);
  const tensors = tensorsOf(model.run<OnnxValue>(values));
  const lines = [...outputTable(tensors), ...(isProfiled ? ['', ...profileTable(model.profile(values))] : [])];
  process.stdout.write(`${lines.join('\n')}\n`);
  if (output) await saveOutputs(output, tensors, catchSignals());
}

export const runModel: typeof run = (...args) => run(...args).catch(withAdviceForShell);
