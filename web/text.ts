const encoder = new TextEncoder();
// A byte-order mark at the start of a string element is part of the element.
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export const encodeText = (text: string): Uint8Array => encoder.encode(text);

/** `bytes` must not be a view of WASM memory, which TextDecoder refuses. */
export const decodeText = (bytes: Uint8Array): string => decoder.decode(bytes);
