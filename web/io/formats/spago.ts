// spaGO's dense matrices, alone or inside the gob stream of a whole model.
import type { Tensor } from '../../tensor/tensor.js';
import { refuseDType } from '../entries.js';
import { refuse, type ByteSink, type ByteSource, type Contents, type Entry } from '../format.js';
import { onlyEntry, uniqueNames, unpack, viewOf, withoutMetadata } from './common.js';
import { contentsOf, writePacked } from './flatbuffer.js';
import { isGob, walkGob, type GobType } from './gob.js';

const OLD_HEADER_BYTES = 17;

/** Before 1.1, a matrix was a precision byte, two 64-bit sizes and the elements. */
export function isOldMatrix(bytes: Uint8Array): boolean {
  const precision = bytes[0] ?? 0;
  if (bytes.length < OLD_HEADER_BYTES || precision > 1) return false;
  const view = viewOf(bytes);
  const count = Number(view.getBigUint64(1, true) * view.getBigUint64(9, true));
  return bytes.length === OLD_HEADER_BYTES + count * (4 << precision);
}

function refuseOldLayout(): never {
  return refuse('FORMAT', 'it has the layout of spaGO v1.0, from before FlatBuffers; save it with spaGO v1.1 or later');
}

function readMatrix(bytes: Uint8Array): Tensor {
  return isOldMatrix(bytes) ? refuseOldLayout() : unpack('readSpago', bytes);
}

/** nn.Param, nn.Buffer and ag.GradientBlocker embed their matrix, so Go code reaches it without this field's name. */
function isEmbedded({ fields }: GobType, field: string): boolean {
  return field === 'Tensor'
    ? fields.length === 1
    : field === 'Matrix' && fields.length === 2 && fields[1]?.name === 'State';
}

/** Gob names no type that is reached through a pointer, so there the root offset and vtable of a matrix must tell. */
const isMatrix = (typeName: string, bytes: Uint8Array): boolean =>
  typeName ? /\bDense\[/.test(typeName) : /^(16,0,0,0|20,0,0,0,0,0,0,0),12,0,/.test(bytes.subarray(0, 12).join());

function openModel(file: Uint8Array): Contents {
  const entries: Entry[] = [];
  const unique = uniqueNames();
  const found: { name: string; bytes: Uint8Array }[] = [];
  walkGob(file, isEmbedded, (path, typeName, bytes) => {
    if (typeName === '*nn.BaseParam') refuseOldLayout();
    if (isMatrix(typeName, bytes)) found.push({ name: unique(path.toName()), bytes });
  });
  if (found.length === 0) refuse('FORMAT', 'it is a Go gob stream with no spaGO matrix in it');
  for (const { name, bytes } of found) {
    // Read now and again when wanted, so that only one matrix is in memory at a time.
    const matrix = readMatrix(bytes);
    const { dtype, shape, requiresGrad } = matrix;
    matrix.dispose();
    const read = (): Promise<Tensor> => Promise.resolve(Object.assign(readMatrix(bytes), { requiresGrad: false }));
    entries.push({ name, dtype, shape, requiresGrad, read });
  }
  return withoutMetadata(entries);
}

export async function open(source: ByteSource): Promise<Contents> {
  const file = await source.whole();
  return isGob(file) ? openModel(file) : contentsOf(readMatrix(file));
}

export async function write(sink: ByteSink, contents: Contents): Promise<void> {
  const entry = onlyEntry('a spaGO matrix file', contents);
  if (entry.dtype !== 'float32' && entry.dtype !== 'float64') {
    refuseDType('spaGO', entry, entry.dtype === 'string' ? undefined : 'float32');
  }
  await writePacked(sink, 'writeSpago', entry);
}
