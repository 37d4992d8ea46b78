// Files that match no format's signature: zip archives, formats that have none, and what is not read but can be named.
import { quote } from '../errors.js';
import { decoderFor, decodeText } from '../text.js';
import { fetchCode } from './checks.js';
import { STAND_INS, type Impostors } from './detect.js';
import { refuse, type ByteSource } from './format.js';
import { FORMATS, SIGNATURE_BYTES, type FormatName } from './registry.js';

/* eslint-disable no-control-regex -- Signatures are binary. */

const ZIP_MEMBER = 'PK\x03\x04';
/** A zip archive is looked for behind this many other bytes, and at the end of a file that can seek. */
const PREFIX_BYTES = 2 ** 16;
const END_RECORD_BYTES = 22;

/** These match the first bytes, each as the character of that code. */
const BINARY: Impostors = [
  [/^$/, 'empty'],
  [
    /^(\x80[\x02-\x05]|\(*([\]}]q[\0\x01]|\([dl]p\d+\n|c[\w.]+\n[\w.]+\n[(pq]|\([FIL][-+.\de]+L?\n)|L\d{24}L\n)/,
    'a Python pickle; save its arrays with np.savez, or its tensors with torch.save at protocol 2 or later',
  ],
  [/^\x89HDF/, 'an HDF5 file; export its arrays with h5py and np.savez'],
  [/^MATLAB \d\.\d MAT-file/, 'a MATLAB file; export its arrays with scipy.io.loadmat and np.savez'],
  [/^.{4}TFL3/s, 'a TFLite model; convert it to ONNX'],
  [/^.{4}ORTM/s, "in onnxruntime's own .ort format; use the .onnx file that it was made from"],
  [/^PAR1[^ -~]/, 'a Parquet file'],
  [/^(ARROW1\0|FEA1)/, 'an Arrow (Feather) file'],
  [/^CDF[\x01\x02\x05]/, 'a NetCDF file'],
  [/^\x89PNG/, 'a PNG image'],
  [/^\xff\xd8\xff/, 'a JPEG image'],
  [/^GIF8[79]a/, 'a GIF image'],
  [/^RIFF.{4}WEBP/s, 'a WebP image'],
  [/^BM.{4}\0{4}/s, 'a BMP image'],
  [/^(II\*\0|MM\0\*)/, 'a TIFF image'],
  [/^.{4}ftyp(avif|hei[cx]|mif1)/s, 'an AVIF or HEIF image'],
  [/^.{257}ustar/s, 'a tar archive; unpack it, or if an early PyTorch wrote it, save it again with torch.save'],
  [/^\x1f\x8b\x08/, 'a gzip file; decompress it, or serve it with Content-Encoding: gzip'],
  [/^BZh\d(1AY|\x17rE)/, 'a bzip2 file; decompress it'],
  [/^\xfd7zXZ\0/, 'an xz file; decompress it'],
  [/^\x28\xb5\x2f\xfd/, 'a Zstandard file; decompress it'],
  [/^7z\xbc\xaf/, 'a 7z archive; unpack it'],
];

/** These match the name of a zip archive's member. */
const ARCHIVES: Impostors = [
  [
    /^[^/]+\/(archive_format|model\.json)$/,
    'from torch.export or an early TorchScript; save its state_dict() with torch.save',
  ],
  [/^model\.weights\.h5$/, 'a Keras model, whose weights are in HDF5; export them with np.savez'],
  [/^xl\/workbook\.xml$/, 'an Excel workbook'],
];

/** These match the text of the first bytes. */
const DOCUMENTS: Impostors = [...STAND_INS, [/^\s*<(\?xml|[a-z]+[\s>][^\0]*<\/)/i, 'an XML or HTML document']];

/** Rows of numbers, or rows with equally many cells. The last may be cut short. */
function isTable(text: string): boolean {
  if (/[\0-\x08\x0e-\x1f]/.test(text)) return false;
  if (/^\s*[-+.\d][-+.\deE]*[,;\s]+[-+.\d][-+.\deE,;\s]*$/.test(text)) return true;
  const rows = text.replaceAll(/"[^"]*("|$)/g, '').split(/[\r\n]+/);
  // A sentence is no header.
  if (/[,;] .*\p{L}[.!?]$/u.test(rows[0] ?? '')) return false;
  return [',', ';', '\t'].some((separator) => {
    const [cells = 0, ...others] = rows.map((row) => row.split(separator).length);
    const last = others.pop() ?? 0;
    const isLongHeader = rows.length === 1 && cells > 16 && !text.includes(`${separator} `);
    return isLongHeader || (cells > 1 && (others.length > 0 ? others : [last]).every((count) => count === cells));
  });
}

/** A message quotes these, since they may be a server's excuse. */
function kindOf(text: string): string | undefined {
  if (/^\s*(\{\s*["}]|\[\s*[\d"{[\]-])[^\0-\x08]*$/.test(text)) return 'JSON';
  if (isTable(text)) return 'CSV text';
  return /^[\t\r\n -~\xa0-\ufffc]+\ufffd?$/.test(text) ? 'text' : undefined;
}

const nameIn = (impostors: Impostors, start: string): string | undefined =>
  impostors.find(([pattern]) => pattern.test(start))?.[1];

async function hasZipInside(source: ByteSource): Promise<boolean> {
  if (decodeText(await source.peek(PREFIX_BYTES)).includes(ZIP_MEMBER)) return true;
  const { canSeek, size = 0 } = source;
  if (!canSeek || size <= PREFIX_BYTES) return false;
  return decodeText(await source.read(size - END_RECORD_BYTES, 4)) === 'PK\x05\x06';
}

async function identifyZip(source: ByteSource): Promise<FormatName> {
  const { pickleIn, readDirectory } = await fetchCode(import('./formats/zip.js'), 'zip archives');
  const members = await readDirectory(source, true);
  if (pickleIn(members) !== undefined) return 'torch';
  for (const { name } of members.some((member) => member.name.endsWith('.npy')) ? [] : members) {
    const impostor = nameIn(ARCHIVES, name);
    if (impostor) refuse('FORMAT', `it is ${impostor}`);
  }
  return 'npz';
}

/** A CNTK file whose fields are in an unusual order has no signature, or that of ONNX. */
export async function isCntk(source: ByteSource): Promise<boolean> {
  const { startsAsCntk } = await fetchCode(import('./formats/cntk-start.js'), 'the cntk format');
  return startsAsCntk(await source.peek(SIGNATURE_BYTES));
}

async function identifyUnmarked(source: ByteSource): Promise<FormatName | undefined> {
  const unmarked = await fetchCode(import('./formats/unmarked.js'), 'spaGO and GraphPipe');
  return (await unmarked.identify(source)) ?? ((await isCntk(source)) ? 'cntk' : undefined);
}

/** As `detectFormat`, for a file with no signature. */
export async function identify(source: ByteSource, wanted: FormatName | undefined): Promise<FormatName> {
  const bytes = await source.peek(SIGNATURE_BYTES);
  const [start, text] = [String.fromCharCode(...bytes), decoderFor(bytes).decode(bytes)];
  const refuseAs = (what: string): never =>
    refuse('FORMAT', `not ${wanted === 'onnx' ? 'an ONNX model' : 'a tensor file'}: it is ${what}`);
  const mayBeZip = wanted === undefined || wanted === 'npz' || wanted === 'torch';
  if (start.startsWith(ZIP_MEMBER)) return mayBeZip ? (wanted ?? identifyZip(source)) : refuseAs('a zip archive');

  const impostor = nameIn(BINARY, start) ?? nameIn(DOCUMENTS, text);
  if (impostor) refuseAs(impostor);
  const kindOfText = kindOf(text);
  const found = kindOfText ? undefined : (wanted ?? (await identifyUnmarked(source)));
  if (found) return found;
  if (mayBeZip && (await hasZipInside(source))) return wanted ?? identifyZip(source);
  if (kindOfText) refuseAs(`${kindOfText}, ${quote(text)}`);
  const hex = Array.from(bytes.subarray(0, 8), (byte) => byte.toString(16).padStart(2, '0')).join(' ');
  return refuse('FORMAT', `it is in none of the formats ${Object.keys(FORMATS).join(', ')}; it starts with ${hex}`);
}
