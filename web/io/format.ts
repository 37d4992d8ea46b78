// The contract between the loaders and the file formats. registry.ts lists the formats.
import type { DType } from '../dtype.js';
import { fail, type TensorErrorCode } from '../errors.js';
import type { Blocks } from '../tensor/packed-weight.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Loading } from './loading.js';
import type { SkippedTensor } from './types.js';

/** A run of a file's bytes. */
export interface Span {
  readonly offset: number;
  readonly length: number;
}

/**
 * A file, wherever it comes from. It sees to progress, abort, retries and `maxBytes`, and a read past the end is
 * a FORMAT error with the expected and actual size. Make one call at a time, and pass on whatever it throws.
 *
 * Reads must move forward through the file, unless they lie within what `peek` returned, or follow `seekable`
 * or `whole`. Returned bytes are never in WASM memory, may start at any address, and must not be written to.
 */
export interface ByteSource {
  /** The file's length, if that is known yet. */
  readonly size: number | undefined;
  /** The first `length` bytes, or all of a shorter file. They can be read again. */
  peek(length: number): Promise<Uint8Array>;
  /** The whole file, which can then be read in any order. */
  whole(): Promise<Uint8Array>;
  /** Whether reads can come in any order as it is. */
  readonly canSeek: boolean;
  /**
   * Allows reads in any order, and returns the size. A source that cannot seek is read into memory. So is a whole
   * download of moderate size, unless `isFrugal` prefers more requests to that.
   */
  seekable(isFrugal?: boolean): Promise<number>;
  /** Announces the next reads, so that neighbours share a request. The loaders announce each entry's `span`. */
  plan(spans: readonly Span[]): void;
  /** Refuses a span that the file evidently lacks. Call it before allocating for a length that the file claims. */
  expect(offset: number, length: number): Promise<void>;
  /** Exactly these bytes. */
  read(offset: number, length: number): Promise<Uint8Array>;
  /** From one to `length` bytes, or undefined at the end of the file. */
  readSome(offset: number, length: number): Promise<Uint8Array | undefined>;
  /** Exactly these bytes, as they arrive. */
  chunks(offset: number, length: number): AsyncIterable<Uint8Array>;
  /** Fills `target`, usually a tensor's storage. `onFilled` is told how much of it is ready, as that grows. */
  readInto(offset: number, target: Uint8Array, onFilled?: (length: number) => void): Promise<void>;
  /** Ends the reading. The loaders do that; a format does it before it turns to another file. */
  finish(): Promise<void>;
}

/** Large copies go in pieces of this size, which a core's cache holds. */
export const PIECE_BYTES = 2 ** 20;

/** A file being written. */
export interface ByteSink {
  /** The end of the furthest write so far. */
  readonly size: number;
  /** Tells the final size, if that is known beforehand, which saves a copy. */
  reserve(size: number): void;
  /**
   * Writes at `offset`, by default the end; an earlier offset patches a header. Gaps hold zeros. Up to
   * {@link PIECE_BYTES} are copied at once; more can be reused once the promise has settled. Give a tensor to
   * `writeElements`. Make one call at a time.
   */
  write(bytes: Uint8Array, offset?: number): Promise<void>;
}

/** A tensor that is described, and can be had on demand. Readers give these, and writers take them. */
export interface Entry {
  /** Unique in its file. A nameless tensor has ''. */
  readonly name: string;
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly requiresGrad: boolean;
  /** The name of the encoding, if the tensor is quantised. Its dtype is then float32, which `read` gives. */
  readonly encoding?: string;
  /** The layout of an encoding that can be read. A vector's shape here is that of a matrix with the same elements. */
  readonly blocks?: Blocks;
  /** Where users see it listed, if that is not its place among the data. */
  readonly place?: number;
  /** The bytes that `read` will ask its source for, if any. */
  readonly span?: Span;
  /**
   * A new contiguous tensor, which the caller disposes; on failure nothing is left allocated. Its own gradient flag
   * is unset: the loaders set it. Entries are read in the order of their list, each at most once, and some not at all.
   */
  read(): Promise<Tensor>;
  /**
   * In place of `read`, a few rows at a time, each piece lent until the next is asked for: as uint8 [rows, bytes] of
   * blocks if it has those, or else as they are. Damage may show only at the end. `rowsOf` serves any entry.
   * `isFlat` lets a plain entry give runs of its elements instead, since one row can be most of a tensor.
   */
  readonly rows?: (isFlat?: boolean) => AsyncIterable<Tensor> | Iterable<Tensor>;
}

/** A file's text, by key. Make it with no prototype, since keys come from the file. */
export type Metadata = Record<string, string>;

/** What a file holds. */
export interface Contents {
  readonly metadata: Metadata;
  /** In the order of their data. The loaders check the count, the ranks and that names are unique. */
  readonly entries: readonly Entry[];
  /** The members that no tensor can hold. The loaders refuse a request for one. */
  readonly skipped?: readonly SkippedTensor[];
  /** The file's exact length, if its header implies one. The loaders refuse a file of another length. */
  readonly size?: number;
  /** Its usual length, where that may vary. */
  readonly likelySize?: number;
  /** The bytes that describe the entries, if those do not simply precede the first. */
  readonly headerBytes?: number;
  /** Ends the reading of this and other files, once all has gone well. */
  finish?(): Promise<void>;
  /** Frees any tensors and files that the entries depend on. Always called, last of all. */
  close?(): Promise<void> | void;
}

/** What a format's module exports. */
export interface Format {
  /** Lists a file, reading no more of it than the format demands. If it has all of `names`, others may be left out. */
  open(source: ByteSource, names: readonly string[] | undefined, loading: Loading): Promise<Contents>;
  /** Writes a file, holding one tensor at a time. What the format cannot hold is refused before any is read. */
  write(sink: ByteSink, contents: Contents): Promise<void>;
}

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);

/** A new array with the bytes of all the parts. */
export function joinBytes(parts: readonly Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  let filled = 0;
  for (const part of parts) {
    bytes.set(part, filled);
    filled += part.length;
  }
  return bytes;
}

/**
 * Refuses a file, with a message such as "the header is not JSON". The loaders put their own name and the file's
 * in front of it, as they do for any TensorError from an op.
 */
export function refuse(code: TensorErrorCode, message: string): never {
  return fail(code, 'file', message);
}
