// What the page's form says of a model's inputs.
import type { ValueInfo } from 'flattensor/onnx';

export interface Settings {
  /** The sizes that may vary, by `sizeNameOf`. */
  sizes: Record<string, number>;
  /** For each input, one value, all of them, or `RANDOM`. */
  values: string[];
}

export const RANDOM = 'random';

/** Inputs share the sizes that have names. */
export function sizeNameOf({ name, shape }: ValueInfo, axis: number): string {
  return shape?.[axis] === '?' ? `${name}, axis ${axis}` : String(shape?.[axis]);
}
