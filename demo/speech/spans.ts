// Turns each chunk's probability of voice into spans of time, with the defaults of Silero's own package.
import { CHUNK, RATE, type Span } from './sound.js';

const START_ABOVE = 0.5;
const END_BELOW = 0.35;
const LEAST_PAUSE = 0.1;
const LEAST_VOICE = 0.25;
const MARGIN = 0.03;

export class VoiceSpans {
  readonly #ended: Span[] = [];
  #chunks = 0;
  #start: number | undefined;
  #pause: number | undefined;

  add(probability: number): void {
    const time = (this.#chunks++ * CHUNK) / RATE;
    if (probability >= START_ABOVE) {
      this.#start ??= time;
      this.#pause = undefined;
    } else if (probability < END_BELOW && this.#start !== undefined) {
      this.#pause ??= time;
      if (time - this.#pause < LEAST_PAUSE) return;
      if (this.#pause - this.#start > LEAST_VOICE) this.#ended.push([this.#start, this.#pause]);
      this.#start = this.#pause = undefined;
    }
  }

  /** Those of a sound that has lasted until `now`, with one that may still go on. */
  until(now: number): Span[] {
    const open: Span[] = this.#start !== undefined && now - this.#start > LEAST_VOICE ? [[this.#start, now]] : [];
    return [...this.#ended, ...open].map(([start, end]) => [Math.max(start - MARGIN, 0), Math.min(end + MARGIN, now)]);
  }
}
