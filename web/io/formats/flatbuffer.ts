// Passes FlatBuffers, which C++ reads and writes, in and out of WASM memory.
import { fromBytes } from '../../functions/from-values.js';
import { call, callAs } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';
import { withTensor } from '../entries.js';
import type { ByteSink, Contents, Entry } from '../format.js';
import { withoutMetadata } from './common.js';

/** Runs an op that takes a buffer. `label` starts the message of an error. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- The op decides the result's type.
export function unpack<Result = Tensor>(op: string, bytes: Uint8Array, label = op): Result {
  const buffer = fromBytes(bytes, { shape: bytes.length, dtype: 'uint8' });
  try {
    return callAs<Result>(label, op, buffer);
  } finally {
    buffer.dispose();
  }
}

/** The contents of a file that is this one tensor, which they take over. */
export function contentsOf(tensor: Tensor): Contents {
  const { dtype, shape, requiresGrad } = tensor;
  tensor.requiresGrad = false;
  const read = (): Promise<Tensor> => Promise.resolve(tensor.contiguous());
  return {
    ...withoutMetadata([{ name: '', dtype, shape, requiresGrad, read }]),
    close: () => {
      tensor.dispose();
    },
  };
}

/** Writes the buffer that the op makes of the entry's tensor. */
export async function writePacked(sink: ByteSink, op: string, entry: Entry): Promise<void> {
  const buffer = await withTensor(entry, (tensor) => {
    tensor.requiresGrad = entry.requiresGrad;
    return call<Tensor<'uint8'>>(op, tensor);
  });
  try {
    sink.reserve(buffer.size);
    await sink.write(buffer.data);
  } finally {
    buffer.dispose();
  }
}
