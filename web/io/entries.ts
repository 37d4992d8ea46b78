// What most formats do with an entry.
import { dtypeCode, type DType } from '../dtype.js';
import { quote } from '../errors.js';
import { DTYPES } from '../generated/constants.js';
import { call } from '../runtime/call.js';
import { runtime } from '../runtime/native.js';
import type { Tensor } from '../tensor/tensor.js';
import { refuse, type ByteSource, type Entry } from './format.js';

type Layout = Pick<Entry, 'dtype' | 'shape'>;

/** How messages refer to an entry. */
export const titleOf = ({ name }: Pick<Entry, 'name'>): string => (name ? `tensor ${quote(name)}` : 'the tensor');

/** The number of elements. It is inexact only far past every limit. */
export const countOf = (shape: readonly number[]): number =>
  shape.includes(0) ? 0 : shape.reduce((product, size) => product * size, 1);

/** The bytes that the elements take; 0 for strings. */
export const byteLengthOf = ({ dtype, shape }: Layout): number => countOf(shape) * DTYPES[dtype].bytes;

/** A new tensor, whose bytes `fill` writes. It is freed if that fails. */
export async function fillTensor(
  layout: Layout,
  fill: (bytes: Uint8Array, tensor: Tensor) => Promise<void> | void,
): Promise<Tensor> {
  const tensor = call<Tensor>('empty', layout.shape, dtypeCode('empty', layout.dtype));
  try {
    // `.data` would cost more than all else that is done for a small tensor.
    const bytes = new Uint8Array(
      runtime('load').memory.buffer,
      call<number>('dataAddress', tensor),
      byteLengthOf(layout),
    );
    await fill(bytes, tensor);
    return tensor;
  } catch (error) {
    tensor.dispose();
    throw error;
  }
}

/** Streams little-endian, row-major elements into a new tensor. */
export async function readTensor(source: ByteSource, offset: number, layout: Layout): Promise<Tensor> {
  await source.expect(offset, byteLengthOf(layout));
  return fillTensor(layout, (bytes) => source.readInto(offset, bytes));
}

/** Reads an entry, lends its tensor to `use`, and frees it. */
export async function withTensor<T>(entry: Entry, use: (tensor: Tensor) => Promise<T> | T): Promise<T> {
  const tensor = await entry.read();
  try {
    return await use(tensor);
  } finally {
    tensor.dispose();
  }
}

/** For writers: refuses a dtype that the format lacks, and suggests the cast to `nearest`, if there is one. */
export function refuseDType(format: string, entry: Entry, nearest?: DType): never {
  const advice = nearest ? `convert it with astype('${nearest}'), or use` : 'use';
  return refuse('DTYPE', `${titleOf(entry)} is ${entry.dtype}, which ${format} cannot hold; ${advice} the ften format`);
}
