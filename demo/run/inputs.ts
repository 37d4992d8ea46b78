// Makes a model's inputs from what the user has typed, or from a file of tensors.
import { dtypeInfo, normal, Rng, type Scalar, type Tensor, tensor } from 'flattensor';
import type { OnnxValue, ValueInfo } from 'flattensor/onnx';

import { counted, messageOf, showShape } from '../shared/format.js';
import { RANDOM, type Settings, sizeNameOf } from './settings.js';

const READERS: Partial<Record<string, (word: string) => Scalar>> = {
  bool: (word) => word === 'true' || (word !== 'false' && BigInt(word) !== 0n),
  int: BigInt,
  uint: BigInt,
};

function readNumber(word: string): number {
  if (Number.isNaN(Number(word)) && word !== 'NaN') throw new Error(`${word} is not a number`);
  return Number(word);
}

function make(info: ValueInfo, text: string, sizes: Settings['sizes']): Tensor {
  const { dtype = 'float32' } = info;
  const { kind } = dtypeInfo(dtype);
  const shape = (info.shape ?? []).map((size, axis) =>
    typeof size === 'number' ? size : (sizes[sizeNameOf(info, axis)] ?? 1),
  );
  if (kind === 'float' && text.trim() === RANDOM) return normal(shape, { rng: new Rng(1) }).astype(dtype);
  const words = text.split(/[\s,[\]]+/).filter(Boolean);
  const values = tensor(kind === 'string' ? [text] : words.map(READERS[kind] ?? readNumber), { dtype });
  if (values.size === 1) return values.reshape([]).broadcastTo(shape).contiguous();
  if (!info.shape) return values;
  const size = shape.reduce((a, b) => a * b, 1);
  if (values.size === size) return values.reshape(shape);
  throw new Error(`${showShape(shape)} takes one value or ${size}, and it has ${counted(values.size, 'value')}`);
}

/** Call it in a `tidy`. A tensor of the file takes precedence. */
export function inputsOf(
  infos: readonly ValueInfo[],
  { sizes, values }: Settings,
  given: ReadonlyMap<string, Tensor>,
): Record<string, OnnxValue> {
  const valueOf = (info: ValueInfo, index: number): OnnxValue => {
    const text = values[index] ?? '';
    const fromFile = given.get(info.name)?.asReadOnly();
    if (!fromFile && info.isOptional && !text.trim()) return null;
    try {
      const x = fromFile ?? make(info, text, sizes);
      return info.isSequence ? [x] : x;
    } catch (cause) {
      throw new Error(`${info.name}: ${messageOf(cause)}`, { cause });
    }
  };
  return Object.fromEntries(infos.map((info, index) => [info.name, valueOf(info, index)]));
}
