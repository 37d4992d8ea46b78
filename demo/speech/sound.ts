// What the page and its worker agree on. Silero hears 32 ms at a time.

export const RATE = 16_000;
export const CHUNK = 512;

/** The spectrogram has four frames to a chunk. */
export const HOP = 128;
export const BANDS = 80;

/** In seconds. */
export type Span = [start: number, end: number];
