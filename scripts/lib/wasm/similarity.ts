// gzip only finds repeats within 32 kB, so it gains from having alike things side by side.

// These four gave the smallest binary, and their neighbours are within 0.3%.
const PHRASE_BYTES = 6;
/** The distance over which a phrase's worth falls by a factor of e. */
const REACH_BYTES = 16_000;
/** A phrase that many items have is likely to be near anyway. */
const RARITY_POWER = 0.5;
/** Below 1, a long item goes before a short one that matches as well. */
const LENGTH_POWER = 0.7;

interface Phrase {
  holders: Candidate[];
  lastSeenAt: number;
}

interface Candidate {
  index: number;
  bytes: number;
  /** Those that it shares with another item. */
  phrases: Phrase[];
  /** The worth of its phrases in what has been placed. */
  matched: number;
  /** What makes `matched` comparable between items. */
  scale: number;
}

const worthOf = ({ holders }: Phrase): number => holders.length ** -RARITY_POWER;

function candidatesOf(items: Uint8Array[]): Candidate[] {
  const phrases = new Map<string, Phrase>();
  const candidates = items.map((item, index) => {
    const candidate: Candidate = { index, bytes: item.length, phrases: [], matched: 0, scale: 0 };
    const text = Buffer.from(item).toString('latin1');
    for (let end = PHRASE_BYTES; end <= text.length; end++) {
      const key = text.slice(end - PHRASE_BYTES, end);
      let phrase = phrases.get(key);
      if (!phrase) phrases.set(key, (phrase = { holders: [], lastSeenAt: -Infinity }));
      if (phrase.holders.at(-1) === candidate) continue;
      phrase.holders.push(candidate);
      candidate.phrases.push(phrase);
    }
    return candidate;
  });
  for (const candidate of candidates) {
    candidate.phrases = candidate.phrases.filter(({ holders }) => holders.length > 1);
    candidate.scale = candidate.phrases.reduce((sum, phrase) => sum + worthOf(phrase), 1e-3) ** -LENGTH_POWER;
  }
  return candidates;
}

/** Orders each group of indices into `items`, and joins them. Each next item is the one most like those just before it. */
export function orderBySimilarity(items: Uint8Array[], groups: number[][]): number[] {
  const candidates = candidatesOf(items);
  const order: number[] = [];
  let position = 0;
  for (const group of groups) {
    const waiting = group.flatMap((index) => candidates[index] ?? []);
    while (waiting.length > 0) {
      const next = waiting.reduce((a, b) => (b.matched * b.scale > a.matched * a.scale ? b : a));
      waiting.splice(waiting.indexOf(next), 1);
      order.push(next.index);
      position += next.bytes;
      const fading = Math.exp(-next.bytes / REACH_BYTES);
      for (const candidate of candidates) candidate.matched *= fading;
      for (const phrase of next.phrases) {
        const regained = worthOf(phrase) * (1 - Math.exp((phrase.lastSeenAt - position) / REACH_BYTES));
        phrase.lastSeenAt = position;
        for (const holder of phrase.holders) holder.matched += regained;
      }
    }
  }
  return order;
}
