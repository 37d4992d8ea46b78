// The formats, and how each is recognised. All but the native one are loaded on demand.
import { fail } from '../errors.js';
import { refuse, type ByteSource, type Format } from './format.js';
import * as ften from './formats/ften.js';

/** The file formats that can be read. All but `'onnx'` and `'gguf'` can be written too. */
export type FormatName = 'ften' | 'spago' | 'graphpipe' | 'cntk' | 'safetensors' | 'npy' | 'npz' | 'onnx' | 'gguf';

interface Registration {
  /** Matches the file's first 512 bytes, each as the character of that code. It must match no text file. */
  readonly signature?: RegExp;
  load(): Promise<Format>;
}

/* eslint-disable no-control-regex -- Signatures are binary. */

/** @internal Signatures are tried in this order. */
export const FORMATS: Record<FormatName, Registration> = {
  ften: { signature: /^.{8}FTEN/s, load: () => Promise.resolve(ften) },
  safetensors: {
    signature: /^(?!GGUF).{7}\0[ \t\r\n]*\{[ \t\r\n]*["}]/s,
    load: () => import('./formats/safetensors.js'),
  },
  npy: { signature: /^\x93NUMPY/, load: () => import('./formats/npy.js') },
  npz: { signature: /^PK(\x03\x04|\x05\x06)/, load: () => import('./formats/npz.js') },
  // The IR version and the next field. Versions 1 and 2 start as CNTK does, but go on with a producer's name.
  onnx: {
    signature: /^\x08([\x03-\x3f]\x12|[\x01\x02]\x12[\x01-\x7f][ -~]|[\x01-\x3f][\x1a"(2:Br\xca])/,
    load: () => import('./formats/onnx.js'),
  },
  gguf: { signature: /^GGUF(?![\t\r\n -~]{4})/, load: () => import('./formats/gguf.js') },
  // A dictionary's version and first entry; the split layout; a v1 model, which is refused by name.
  cntk: {
    signature: /^(\x08[\x01\x02](\x12(?![\x01-\x7f][ -~])|$)|ktnc.{4}\x08|B\0C\0N\0\0\0)/s,
    load: () => import('./formats/cntk.js'),
  },
  spago: { load: async () => (await import('./formats/unmarked.js')).spago },
  graphpipe: { load: async () => (await import('./formats/unmarked.js')).graphpipe },
};

/** @internal The format that a path's extension clearly names. `.model` names none, since many libraries use it. */
export function formatOfPath(path: string): FormatName | undefined {
  const extension = /\.(\w+)$/.exec(path)?.[1]?.toLowerCase();
  return extension === 'cmf' ? 'cntk' : (Object.keys(FORMATS) as FormatName[]).find((name) => name === extension);
}

/** @internal The format of a file that matches no signature, and is not a web page or the like. */
export async function identifyUnmarked(source: ByteSource): Promise<FormatName> {
  const { identify } = await import('./formats/unmarked.js').catch((cause: unknown) =>
    fail('IO', 'file', 'cannot fetch the code that tells the format', { cause }),
  );
  const found = await identify(source);
  if (found) return found;
  const start = Array.from(await source.peek(8), (byte) => byte.toString(16).padStart(2, '0')).join(' ');
  return refuse('FORMAT', `it is in none of the formats ${Object.keys(FORMATS).join(', ')}; it starts with ${start}`);
}
