// The inputs of `flattensor run`. In a file, the tensors of a sequence are named `x.0`, `x.1` and so on.
import { quote, showList } from '../errors.js';
import { zeros } from '../functions/create.js';
import type { OnnxValue } from '../onnx/model.js';
import { showShape } from '../shapes.js';
import type { ValueInfo } from '../tensor/declared.js';
import type { Tensor } from '../tensor/tensor.js';

export interface Inputs {
  readonly values: Record<string, OnnxValue | undefined>;
  /** What the user should know of them. */
  readonly note: string | undefined;
}

export function zeroInputs(infos: readonly ValueInfo[]): Inputs {
  const made: string[] = [];
  const zerosFor = ({ name, dtype, shape = [], isSequence, isOptional }: ValueInfo): OnnxValue => {
    if (isOptional) return null;
    const sizes = shape.map((size) => (typeof size === 'number' ? size : 1));
    made.push(`${quote(name)} ${showShape(sizes)}`);
    const x = zeros(sizes, { dtype });
    return isSequence ? [x] : x;
  };
  const values = Object.fromEntries(infos.map((info) => [info.name, zerosFor(info)]));
  return { values, note: made.length > 0 ? `With no --inputs, these are zeros: ${showList(made)}` : undefined };
}

/** A nameless tensor, as in a .npy file, serves a model with one input. */
export function inputsFrom(infos: readonly ValueInfo[], tensors: Readonly<Record<string, Tensor>>): Inputs {
  const unused = new Set(Object.keys(tensors));
  const take = (name: string): Tensor | undefined => (unused.delete(name), tensors[name]);
  const valueOf = ({ name, isSequence, isOptional }: ValueInfo): OnnxValue | undefined => {
    if (!isSequence) return take(name) ?? (infos.length === 1 ? take('') : undefined);
    const items: Tensor[] = [];
    for (let item; (item = take(`${name}.${String(items.length)}`));) items.push(item);
    return isOptional && items.length === 0 ? null : items;
  };
  const values = Object.fromEntries(infos.map((info) => [info.name, valueOf(info)]));
  return {
    values,
    note: unused.size > 0 ? `The model has no input for ${showList([...unused].map(quote))}` : undefined,
  };
}
