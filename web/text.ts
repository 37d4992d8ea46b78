const encoder = new TextEncoder();
// A byte-order mark at the start of a string element is part of the element.
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export const encodeText = (text: string): Uint8Array => encoder.encode(text);

/** `bytes` must not be a view of WASM memory, which TextDecoder refuses. */
export const decodeText = (bytes: Uint8Array): string => decoder.decode(bytes);

/** For a text file that starts with these bytes. Notepad and PowerShell can save UTF-16, which they mark. */
export const decoderFor = (start: Uint8Array): TextDecoder =>
  new TextDecoder({ '255,254': 'utf-16le', '254,255': 'utf-16be' }[start.subarray(0, 2).join()] ?? 'utf-8');

/** A part of a URL's path. One whose escapes are not valid stays as it is. */
export function unescaped(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
