// The limits on files, which docs/files.md states. Past one, a file is refused with LIMIT before memory is spent on it.
import { MAX_RANK } from '../generated/constants.js';
import { refuse } from './format.js';

export const LIMITS = {
  /** An index, a JSON header or a zip directory. The figure is that of safetensors. */
  'header bytes': 100_000_000,
  tensors: 2 ** 17,
  'metadata entries': 2 ** 16,
  axes: MAX_RANK,
  /** In JSON, protobuf, gob, GGUF and a checkpoint's containers. */
  'levels of nesting': 64,
  /** What one allocation in 32-bit memory can hold. It also bounds what a zip member inflates to. */
  'bytes in a tensor': 0xfff0_0000,
  /** In one tensor, as for the elements of any other. */
  'quantised values': 2 ** 32 - 1,
  /** All of 32-bit memory. It binds `load`, and not a conversion, which holds one tensor at a time. */
  'bytes of tensors to load': 2 ** 32,
  /** For formats and sources that need the whole file at once. Engines refuse larger arrays. */
  'bytes held in memory': 2 ** 31 - 1,
  'bytes in a .npy header': 2 ** 16,
  /** As JSON its text can grow sixfold, and must still fit in a string. */
  'bytes in a GGUF header': 2 ** 26,
  /** In a .npy file, where they take no room. */
  'strings of no width': 2 ** 20,
  /** For a gzip file, or summed over a zip archive's members. It lets a gigabyte of zeros through, and stops a zip bomb. */
  'bytes inflated beyond a ratio of 100': 2 ** 30,
  /** The path that names a tensor in a gob stream, a CNTK dictionary or a pickle. */
  'characters in a nested name': 1024,
  /** Its containers, its memo and its stack, each. A tensor takes about eight containers. */
  'objects in a pickle': 2 ** 22,
  /** Containers and calls that are not yet a part of another. Python adds them to their holder a thousand at a time. */
  'open objects in a pickle': 2 ** 15,
  /** Also of foreign objects, which are passed over. */
  'objects within one another': 2 ** 14,
  /** The values of containers that are reached again by another path, beyond four times those that it has. */
  'values that a pickle repeats': 2 ** 15,
  /** What copies of a checkpoint's views take beyond the bytes that they view, as those of an expanded tensor do. */
  'bytes that strided views repeat': 2 ** 30,
  'Go types and fields': 2 ** 12,
  /** In an ONNX model: its nodes, attributes, tensors, declared sizes and so on. */
  'protobuf messages': 2 ** 20,
  /** In an ONNX model, apart from the elements of numeric tensors, and in a GGUF file's metadata. */
  'strings and listed numbers': 2 ** 23,
  /** Summed over an ONNX model's sparse tensors, once they are dense. */
  'bytes of sparse tensors': 2 ** 30,
  'files of external data': 2 ** 12,
  'shards or parts': 2 ** 12,
  'nodes, values and attributes once functions are inlined': 2 ** 20,
} as const;

/** A LIMIT error if `count` is past the limit. `subject` is what has that many, such as `tensor "w"`. */
export function checkLimit(limit: keyof typeof LIMITS, count: number, subject = 'the file'): void {
  if (count > LIMITS[limit]) {
    refuse('LIMIT', `${subject} has ${String(count)} ${limit}; the limit is ${String(LIMITS[limit])}`);
  }
}

/** Real data seldom shrinks by more. */
const USUAL_RATIO = 100;

/** The shortest data that may inflate to this size. */
export const leastPackedSize = (size: number): number =>
  (size - LIMITS['bytes inflated beyond a ratio of 100']) / USUAL_RATIO;

export function checkInflation(size: number, packedSize: number): void {
  checkLimit('bytes inflated beyond a ratio of 100', size - USUAL_RATIO * packedSize);
}

/** A LIMIT error if the caller's `maxBytes` does not allow this many. */
export function checkBudget(bytes: number, maxBytes: number): void {
  if (bytes > maxBytes)
    refuse('LIMIT', `it takes at least ${String(bytes)} bytes, but maxBytes is ${String(maxBytes)}`);
}
