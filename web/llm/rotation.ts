// The frequencies of rotary embeddings, and the ways to slow them for a longer context.

export interface Rotation {
  readonly base: number;
  /** What the slowest frequencies are divided by. */
  readonly factor?: number;
  /** The share of a pair's frequency that escapes that division. By default none does. */
  readonly spared?: (pair: number, frequency: number, depth: number) => number;
  /** Multiplies both queries and keys. */
  readonly gain?: number;
}

/** From 0 at `low` to 1 at `high`. */
const ramp = (value: number, low: number, high: number): number =>
  Math.min(1, Math.max(0, (value - low) / (high - low || 0.001)));

interface Stretch {
  readonly base: number;
  readonly factor: number;
  /** The context before it was stretched. */
  readonly context: number;
  /** A pair that turns fewer times than the first over that context is slowed in full, and past the second not at all. */
  readonly turns: readonly [few: number, many: number];
}

export const llama3 = ({ base, factor, context, turns }: Stretch): Rotation => ({
  base,
  factor,
  spared: (_, frequency) => ramp((context * frequency) / (2 * Math.PI), ...turns),
});

export const yarnGain = (factor: number, weight = 1): number => 1 + 0.1 * weight * Math.log(Math.max(factor, 1));

/** YaRN blends by a pair's index, between bounds that are whole unless `isRounded` is false. */
export function yarn({ base, factor, context, turns: [few, many] }: Stretch, gain: number, isRounded = true): Rotation {
  function spared(pair: number, _: number, depth: number): number {
    const pairThatTurns = (times: number) => (depth * Math.log(context / (2 * Math.PI * times))) / (2 * Math.log(base));
    const [first, last] = [pairThatTurns(many), pairThatTurns(few)];
    const [low, high] = isRounded ? [Math.floor(first), Math.ceil(last)] : [first, last];
    return 1 - ramp(pair, Math.max(low, 0), Math.min(high, depth - 1));
  }
  return { base, factor, spared, gain };
}

/** In radians a position, for each pair of a head's features. */
export const frequenciesOf = ({ base, factor = 1, spared }: Rotation, depth: number): number[] =>
  Array.from({ length: depth / 2 }, (_, pair) => {
    const frequency = base ** ((-2 * pair) / depth);
    const share = spared?.(pair, frequency, depth) ?? 0;
    return frequency * (share + (1 - share) / factor);
  });
