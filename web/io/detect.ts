// Finds a file's format from its content, and names what is often got in place of a tensor file.
import { quote } from '../errors.js';
import { refuse, type ByteSource } from './format.js';
import { FORMATS, identifyUnmarked, type FormatName } from './registry.js';

const SNIFFED_BYTES = 512;

const INDEX_NAME = /\.index\.json$/i;
/** Splits the name of a part of a GGUF file around its number. */
export const PART_NAME = /^(.*-)\d{5}(-of-\d{5}\.gguf)$/is;

/** Whether a file's name suggests that it is one of several. */
export const suggestsOthers = (fileName: string): boolean => INDEX_NAME.test(fileName) || PART_NAME.test(fileName);

type Impostors = readonly (readonly [RegExp, string])[];

/** What a server or a checkout gives in place of a file of any kind. */
const STAND_INS: Impostors = [
  [
    /^\s*(<\?xml[^>]*>\s*)?<(!doctype html|!--|(html|head|body|meta|title|script|link|div|h1|p)[\s>])/i,
    'an HTML page; the server may answer with one for a path that it lacks',
  ],
  [
    /^version https:\/\/\S*(git-lfs|hawser)/,
    'a Git LFS pointer; run `git lfs pull`, or use the URL of the file itself',
  ],
];

/* eslint-disable no-control-regex -- Signatures are binary. */
const IMPOSTORS: Impostors = [
  [/^$/, 'empty'],
  ...STAND_INS,
  [/^\s*<(\?xml|[a-z]+[\s>][^\0]*<\/)/i, 'an XML or HTML document'],
  [/^\s*(\{\s*["}]|\[\s*[\d"{[\]-])[^\0-\x08]*$/, 'JSON'],
  [/^\x1f\x8b\x08/, 'a gzip file; decompress it, or serve it with Content-Encoding: gzip'],
  [/^.{4}ORTM/s, "in onnxruntime's own .ort format; use the .onnx file that it was made from"],
  [/^\x89HDF/, 'an HDF5 file'],
  [/^[\t\r\n -~]+$/, 'text'],
];

const startOf = async (source: ByteSource): Promise<string> =>
  String.fromCharCode(...(await source.peek(SNIFFED_BYTES)));

/** For a file of bare elements, which may start with nearly anything. */
export async function refuseStandIn(source: ByteSource): Promise<void> {
  const start = await startOf(source);
  for (const [pattern, what] of STAND_INS) if (pattern.test(start)) refuse('FORMAT', `it is ${what}`);
}

/** Whether the file is the JSON index of sharded safetensors, whose `weight_map` may come late. */
export async function isShardIndex(source: ByteSource, fileName: string): Promise<boolean> {
  const start = await startOf(source);
  return (
    /^(\xef\xbb\xbf)?\s*\{\s*"[^\0]*$/.test(start) && (start.includes('"weight_map"') || INDEX_NAME.test(fileName))
  );
}

/** The format to read a file as. `wanted`, the user's choice, is refused if the file is evidently something else. */
export async function detectFormat(source: ByteSource, wanted: FormatName | undefined): Promise<FormatName> {
  const start = await startOf(source);
  const matching = (Object.keys(FORMATS) as FormatName[]).filter((name) => FORMATS[name].signature?.test(start));
  const [found] = matching;
  if (wanted && matching.includes(wanted)) return wanted;
  if (found) return wanted ? refuse('FORMAT', `it is in the ${found} format, not ${wanted}`) : found;

  const text = start.replace(/^\xef\xbb\xbf/, '');
  const impostor = IMPOSTORS.find(([pattern]) => pattern.test(text))?.[1];
  if (impostor)
    refuse(
      'FORMAT',
      `not ${wanted === 'onnx' ? 'an ONNX model' : 'a tensor file'}: it is ${impostor}${impostor === 'JSON' || impostor === 'text' ? `, ${quote(text)}` : ''}`,
    );
  return wanted ?? identifyUnmarked(source);
}
