// The weights of an ONNX model, as a file of tensors.
import type { DType } from '../../dtype.js';
import { TensorError } from '../../errors.js';
import { tidy } from '../../runtime/handle.js';
import type { Tensor } from '../../tensor/tensor.js';
import { castWithoutLoss, loadedDType } from '../cast.js';
import { refuse, type ByteSource, type Contents, type Entry } from '../format.js';
import type { Loading } from '../loading.js';
import { DTYPE_OF, elementTypeName, float8Of, type GraphDefinition, type StoredTensor } from '../onnx/model.js';
import { readModel } from '../onnx/read.js';
import type { SkippedTensor } from '../types.js';
import { uniqueNames } from './common.js';
import { widen } from './float8.js';

type Named = readonly [name: string, stored: StoredTensor<Tensor>];

/** A graph's initialisers and then those of its subgraphs. A model with none keeps its weights in Constant nodes. */
function weightsOf(main: GraphDefinition<Tensor>): Named[] {
  const [initializers, constants]: [Named[], Named[]] = [[], []];
  const visit = (graph: GraphDefinition<Tensor>): void => {
    for (const stored of graph.initializers) initializers.push([stored.name, stored]);
    for (const { op, domain, outputs, attributes } of graph.nodes) {
      for (const { kind, value } of attributes.values()) {
        if (kind === 'graph') visit(value);
        if (kind === 'tensor' && op === 'Constant' && !domain) constants.push([outputs[0] ?? '', value]);
      }
    }
  };
  visit(main);
  return initializers.length > 0 ? initializers : constants;
}

/** One that overflows may prove to be no weight, as the constant of a mask is. If it is one, the loaders refuse it. */
function castIfPossible(values: Tensor, wanted: DType | undefined): Tensor {
  const dtype = loadedDType(values.dtype, wanted);
  try {
    return dtype === values.dtype ? values : castWithoutLoss({ name: '' }, values, dtype);
  } catch (error) {
    if (error instanceof TensorError && error.code === 'DTYPE') return values;
    throw error;
  }
}

export async function open(
  source: ByteSource,
  names: readonly string[] | undefined,
  loading: Loading,
): Promise<Contents> {
  // A model has no index, so the tensors are held from when they pass.
  const held = new Set<Tensor>();
  const close = (): void => {
    for (const tensor of held) tensor.dispose();
  };
  const isReading = loading.scope !== 'index';
  const hold = (raw: Tensor, stored: StoredTensor<Tensor>): Tensor => {
    const float8 = float8Of(stored.elementType);
    const tensor = tidy(() => castIfPossible(float8 ? widen(raw, float8) : raw, loading.dtype));
    if (tensor !== raw) raw.dispose();
    held.add(tensor);
    return tensor;
  };
  // Subgraphs may repeat a name, which then gets a number.
  const stems = names && new Set(names.flatMap((name) => [name, name.replace(/_\d+$/, '')]));
  try {
    const { graph, metadata } = await readModel<Tensor>(source, loading, {
      hold,
      takesFloat8: true,
      wants: (name) => isReading && (name === undefined || (stems?.has(name) ?? true)),
    });
    const unique = uniqueNames();
    const entries: Entry[] = [];
    const skipped: SkippedTensor[] = [];
    for (const [given, { elementType, shape, isSparse, held: tensor }] of weightsOf(graph)) {
      const name = unique(given);
      const dtype = tensor?.dtype ?? (float8Of(elementType) && !isSparse ? 'float32' : DTYPE_OF[elementType]);
      const read = (): Promise<Tensor> => {
        held.delete(tensor as Tensor);
        return Promise.resolve(tensor as Tensor);
      };
      if (dtype) entries.push({ name, dtype, shape, requiresGrad: false, read });
      else skipped.push({ name, reason: `there is no dtype for ${elementTypeName(elementType)}` });
    }
    return { metadata, entries, close, skipped };
  } catch (error) {
    close();
    throw error;
  }
}

export const write = (): never =>
  refuse('UNSUPPORTED', 'ONNX models can be read but not written; use the ften or safetensors format');
