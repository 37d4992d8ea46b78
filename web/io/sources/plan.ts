import type { Span } from '../format.js';

/** Reading through a gap of this size costs less than another request. */
export const MERGE_GAP_BYTES = 2 ** 15;

/** The parts of a file that are about to be read, with neighbours merged. */
export class Plan {
  readonly #runs: { start: number; end: number }[] = [];

  constructor(spans: readonly Span[]) {
    for (const { offset, length } of spans.filter((span) => span.length > 0).sort((a, b) => a.offset - b.offset)) {
      const last = this.#runs.at(-1);
      if (last && offset - last.end <= MERGE_GAP_BYTES) last.end = Math.max(last.end, offset + length);
      else this.#runs.push({ start: offset, end: offset + length });
    }
  }

  /** The end of the run that holds `offset`, if any does. */
  endOfRun(offset: number): number | undefined {
    let [low, high] = [0, this.#runs.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#runs[middle]?.end ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    const run = this.#runs[low];
    return run && run.start <= offset ? run.end : undefined;
  }

  /** The bytes still to fetch, when those from `start` to `end` are at hand. */
  remainingBytes(start: number, end: number, canSeek: boolean): number {
    if (!canSeek) return Math.max(0, (this.#runs.at(-1)?.end ?? 0) - end);
    const held = (run: { start: number; end: number }): number =>
      Math.max(0, Math.min(run.end, end) - Math.max(run.start, start));
    return this.#runs.reduce((sum, run) => sum + run.end - run.start - held(run), 0);
  }
}
