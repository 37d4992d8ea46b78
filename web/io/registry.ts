// The formats, and how each is recognised. All but the native one are loaded on demand.
import type { Format } from './format.js';
import * as ften from './formats/ften.js';

/** The file formats that can be read. All but `'onnx'`, `'gguf'`, `'torch'` and `'idx'` can be written too. */
export type FormatName =
  'ften' | 'spago' | 'graphpipe' | 'cntk' | 'safetensors' | 'npy' | 'npz' | 'onnx' | 'gguf' | 'torch' | 'idx';

/** @internal */
export const SIGNATURE_BYTES = 512;

interface Registration {
  /** Matches the file's first `SIGNATURE_BYTES`, each as the character of that code. It must match no text file. */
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
  // These two know a zip archive by its first member's name. Any other is told by its directory.
  npz: { signature: /^PK(\x03\x04.{26}[^/\0]*\.npy(?![ -~]*\/)|\x05\x06)/s, load: () => import('./formats/npz.js') },
  torch: {
    signature: /^(PK\x03\x04.{26}[^/\0]+\/(data\.pkl|data\/\d+|version)FB|\x80.(\x95.{8})?\x8a\n\x6c\xfc\x9c\x46)/s,
    load: () => import('./formats/torch.js'),
  },
  idx: { signature: /^\0\0[\x08\t\x0b-\x0e][\0-\x1f]/, load: () => import('./formats/idx.js') },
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

/** @internal The formats that the shards of an index can have. */
export const SHARD_FORMATS: readonly FormatName[] = ['safetensors', 'torch'];

/**
 * @internal The format that a path's extension clearly names. `.model` names none, since many libraries use it, and
 * nor do `.torch` and `.idx`.
 */
export function formatOfPath(path: string): FormatName | undefined {
  const extension = /\.(?!torch$|idx$)(\w+)$/i.exec(path)?.[1]?.toLowerCase();
  return extension === 'cmf' ? 'cntk' : (Object.keys(FORMATS) as FormatName[]).find((name) => name === extension);
}
