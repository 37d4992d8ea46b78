/** Fills an array with values spread evenly over [low, high), the same ones for a seed on every engine. */
export function fillRandom<T extends Float32Array | Float64Array>(values: T, seed: number, low = -1, high = 1): T {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  for (let index = 0; index < values.length; index++) {
    // Marsaglia's xorshift32.
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    values[index] = low + ((state >>> 8) / 2 ** 24) * (high - low);
  }
  return values;
}
