// How a weight with blocks lies on the GPU, in as many bytes as its portable rows. Each plane of all its codes comes in the
// order of the weights, so that threads read whole, aligned words. Then come all the headers.
import { ENCODINGS } from '../../../generated/commands.js';
import { countOf } from '../../../shapes.js';
import { isQuantized, type QuantizedEncoding } from '../../../tensor/packed-weight.js';
import { clear, copy, eachKernel, reshaped } from '../../kernels/each.js';
import { allocateFor, memoryOf } from '../../owners.js';
import type { Attributes } from '../../primitive.js';
import { checkCount, denseView, dim, narrowed, sizeOf, widthOf, type Stored, type View } from '../../views.js';
import { FORMATS, type Plane } from './formats.js';

/** @internal */
export type Weight = NonNullable<Attributes<'MakeWeight'>['packed']>;

/** @internal */
export type BlockWeight = Weight & { readonly encoding: QuantizedEncoding };

/** @internal */
export const hasBlocks = (weight: Weight): weight is BlockWeight => isQuantized(weight.encoding);

/** @internal Each is uint8 of shape [rows, blocks, bytes]. */
export interface Sections {
  readonly planes: readonly View[];
  readonly headers: View;
}

/** @internal How many weights an output has. */
export const lengthOf = ({ shape }: Weight): number => countOf(shape.slice(1));

const blocksIn = (weight: Weight): number => Math.ceil(lengthOf(weight) / weight.blockSize);

const blockBytesOf = ({ encoding, blockSize }: Weight): number =>
  ENCODINGS[encoding].headerBytes + (blockSize / 8) * ENCODINGS[encoding].bits;

/** @internal Of these rows. */
export function sectionsOf(weight: BlockWeight, first = 0, count = weight.shape[0] as number): Sections {
  const { address, encoding, shape, blockSize } = weight;
  let offset = 0;
  const next = (bytes: number): View => {
    const whole = denseView(memoryOf(address), 'uint8', [shape[0] as number, blocksIn(weight), bytes], offset);
    offset += sizeOf(whole);
    return narrowed(whole, 0, first, count);
  };
  return {
    planes: FORMATS[encoding].planes.map(([, bits]) => next((blockSize / 8) * bits)),
    headers: next(ENCODINGS[encoding].headerBytes),
  };
}

/** @internal The same bytes as another dtype, whose width divides the last axis. */
export const reinterpreted = (bytes: View, dtype: Stored): View =>
  denseView(bytes.memory, dtype, bytes.shape.with(-1, dim(bytes, -1) / widthOf(dtype)), bytes.offset / widthOf(dtype));

/** @internal Gives the bytes that it takes. */
export function makeBlocks(weight: BlockWeight): number {
  const bytes = (weight.shape[0] as number) * blocksIn(weight) * blockBytesOf(weight);
  checkCount(bytes);
  allocateFor(weight.address, bytes);
  // Scales of zero make the rows zeros.
  clear(sectionsOf(weight).headers);
  return bytes;
}

const planeKernel = eachKernel<number>(
  (bits) => /* wgsl */ `
  const PER_BYTE = ${8 / bits}u;
  for (var slot = 0u; slot < PER_BYTE; slot++) {
    let code = u32(byte) * PER_BYTE + slot;
    let runs = code >> u32(p.log_run);
    let held = portable(block + i32(((runs / PER_BYTE) << u32(p.log_run)) + extractBits(code, 0, u32(p.log_run))));
    result.codes |= i32(extractBits(u32(held), runs % PER_BYTE * ${bits}, ${bits}) << (slot * ${bits}));
  }`,
);

/** @internal Appends uint8 rows in the portable layout. */
export function importRows(weight: BlockWeight, rows: View): void {
  const { codesAt, planes } = FORMATS[weight.encoding];
  const blocks = reshaped(rows, [dim(rows, 0), blocksIn(weight), blockBytesOf(weight)]);
  const sections = sectionsOf(weight, weight.rowsFilled, dim(rows, 0));
  const rest = dim(sections.headers, -1) - codesAt;
  copy(narrowed(sections.headers, 2, 0, codesAt), narrowed(blocks, 2, 0, codesAt));
  copy(narrowed(sections.headers, 2, codesAt, rest), narrowed(blocks, 2, dim(blocks, -1) - rest, rest));
  for (const [index, codes] of sections.planes.entries()) {
    const [at, bits, run] = planes[index] as Plane;
    planeKernel(bits, {
      shape: codes.shape,
      places: { block: blocks.strides.with(-1, 0), byte: [0, 0, 1] },
      tables: { portable: narrowed(blocks, 2, codesAt + at, dim(codes, -1)) },
      writes: { codes },
      ints: { log_run: Math.log2(run) },
    });
  }
}
