// Turns files into lines, and lines into passages that are short enough to have one meaning.

export function textOf(bytes: AllowSharedBufferSource, name: string): string {
  const refusal = `${name} is not UTF-8 text; save it as UTF-8, and add it again`;
  let text;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(refusal, { cause });
  }
  if (text.includes('\0')) throw new Error(refusal);
  return text;
}

const trimmed = (parts: string[]) => parts.map((part) => part.trim()).filter(Boolean);

/** Each line that has any text, once. */
export const linesOf = (text: string): string[] => [...new Set(trimmed(text.split(/[\r\n]+/)))];

const SENTENCE_END = /(?<=[.!?]["'”’)]?)\s+|(?<=[。！？])/;

/** At a space near the middle, or in text without any, between two characters. */
function halvesOf(text: string): string[] {
  const words = text.split(/(?<=\S)(?=\s)/);
  const parts = words.length > 1 ? words : Array.from(text);
  const middle = parts.length >> 1;
  return trimmed([parts.slice(0, middle).join(''), parts.slice(middle).join('')]);
}

/** A line as it is if that fits, or else its sentences, which are halved until they do. */
export function passagesOf(line: string, fits: (text: string) => boolean): string[] {
  if (fits(line)) return [line];
  const sentences = trimmed(line.split(SENTENCE_END));
  return (sentences.length > 1 ? sentences : halvesOf(line)).flatMap((part) => passagesOf(part, fits));
}
