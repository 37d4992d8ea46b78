// The patterns that cut text into words before their bytes are merged, as steps of a tokenizer.json.

export const GPT2_WORDS = String.raw`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`;

/** Cuts by each pattern in turn, and then turns bytes into the vocabulary's characters unless `toBytes` is false. */
export const splitting = (patterns: readonly string[], toBytes = true): object => ({
  type: 'Sequence',
  pretokenizers: [
    ...patterns.map((Regex) => ({ type: 'Split', pattern: { Regex }, behavior: 'Isolated', invert: false })),
    ...(toBytes ? [{ type: 'ByteLevel', use_regex: false }] : []),
  ],
});
