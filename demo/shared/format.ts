export const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;

export const count = (value: number): string => value.toLocaleString('en');

export const counted = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export const showShape = (shape: readonly (number | string)[]): string => `[${shape.join(', ')}]`;

export const milliseconds = (time: number): string => `${time.toFixed(time < 10 ? 2 : 0)} ms`;

export function byteSize(bytes: number): string {
  if (bytes < 1e3) return `${String(bytes)} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

const MOST_CHARACTERS = 500;

/** A vocabulary in a file's metadata, say, would take the browser long to lay out. */
export const shortened = (text: string): string =>
  text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}… (${count(text.length)} characters)` : text;
