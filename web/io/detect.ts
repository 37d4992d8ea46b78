// Finds a file's format from its first bytes. identify.ts, which is loaded on demand, has the hard cases.
import { decoderFor } from '../text.js';
import { fetchCode } from './checks.js';
import { refuse, type ByteSource } from './format.js';
import { FORMATS, SIGNATURE_BYTES, type FormatName } from './registry.js';

const INDEX_NAME = /\.index\.json$/i;
/** Splits the name of a part of a GGUF file around its number. */
export const PART_NAME = /^(.*-)\d{5}(-of-\d{5}\.gguf)$/is;

/** Whether a file's name suggests that it is one of several. */
export const suggestsOthers = (fileName: string): boolean => INDEX_NAME.test(fileName) || PART_NAME.test(fileName);

export type Impostors = readonly (readonly [RegExp, string])[];

/** What a server or a checkout gives in place of a file of any kind. */
export const STAND_INS: Impostors = [
  [
    /^\s*(<\?xml[^>]*>\s*)?<(!doctype html|!--|(html|head|body|meta|title|script|link|div|h1|p)[\s>])/i,
    'an HTML page; the server may answer with one for a path that it lacks',
  ],
  [
    /^version https:\/\/\S*(git-lfs|hawser)/,
    'a Git LFS pointer; run `git lfs pull`, or use the URL of the file itself',
  ],
];

/** The first bytes, each as the character of that code. */
export const startOf = async (source: ByteSource): Promise<string> =>
  String.fromCharCode(...(await source.peek(SIGNATURE_BYTES)));

const formatsMatching = (start: string): FormatName[] =>
  (Object.keys(FORMATS) as FormatName[]).filter((name) => FORMATS[name].signature?.test(start));

/** For a file of bare elements, which may start with nearly anything. */
export async function refuseStandIn(source: ByteSource): Promise<void> {
  const start = await startOf(source);
  for (const [pattern, what] of STAND_INS) if (pattern.test(start)) refuse('FORMAT', `it is ${what}`);
}

/** The length that a .ften or safetensors file starts with can look like gzip's mark. */
export async function isGzip(source: ByteSource): Promise<boolean> {
  const start = await startOf(source);
  return start.startsWith('\x1f\x8b\x08') && formatsMatching(start).length === 0;
}

/** Whether the file is the JSON index of shards, whose `weight_map` may come late. */
export async function isShardIndex(source: ByteSource, fileName: string): Promise<boolean> {
  const bytes = await source.peek(SIGNATURE_BYTES);
  const start = decoderFor(bytes).decode(bytes);
  return /^\s*\{\s*"[^\0]*$/.test(start) && (start.includes('"weight_map"') || INDEX_NAME.test(fileName));
}

/** The format to read a file as. `wanted`, the user's choice, is refused if the file is evidently something else. */
export async function detectFormat(source: ByteSource, wanted: FormatName | undefined): Promise<FormatName> {
  const matching = formatsMatching(await startOf(source));
  const [found] = matching;
  if (wanted && matching.includes(wanted)) return wanted;
  const hardCases = () => fetchCode(import('./identify.js'), 'files with no signature');
  if (!found) return (await hardCases()).identify(source, wanted);
  if (wanted === 'cntk' && found === 'onnx' && (await (await hardCases()).isCntk(source))) return wanted;
  return wanted ? refuse('FORMAT', `it is in the ${found} format, not ${wanted}`) : found;
}
