// What each kind of source provides. reader.ts builds a ByteSource on it.
import { TensorError, type TensorErrorCode } from '../../errors.js';

export interface Origin {
  /** The file's length, once that is known. */
  readonly size: number | undefined;
  /** Whether the bytes are at hand, so that the size is a fact and not a claim. */
  readonly isLocal: boolean;
  /** If not, each `next` starts where the last one ended. */
  readonly canSeek: boolean;
  /** Whether it is a stream, which cannot be opened again. */
  readonly isOnce?: boolean;
  /** The file itself, if it is in memory already. */
  readonly bytes?: Uint8Array;
  /** One or more bytes from `offset` on, or undefined at the end of the file. The caller means to go on to `end`. */
  next(offset: number, end: number): Promise<Uint8Array | undefined>;
  /** Fills the start of `target` with no copy in between, and returns how many bytes that was. */
  readInto?(offset: number, target: Uint8Array): Promise<number>;
  /** Told that `canSeek` is worth more requests, where it is a matter of choice. */
  preferSeeking?(): void;
  /** Told that the file should reach this far, so that it can refuse that at once. */
  expect?(end: number): void;
  /** Told that the format's checksums will show a mix of two versions of the file. */
  relyOnChecksums?(): void;
  /** Told that all that was wanted has been read, and is sound. */
  accept?(): Promise<void>;
  /** Told that the file is unsound. Returns whether there is another copy, or another way to get it. */
  reject?(): Promise<boolean> | boolean;
  close(): Promise<void> | void;
}

/** What has been read so far cannot be continued. The load starts again, or after a few tries fails with this. */
export class Restart extends TensorError {
  constructor(code: TensorErrorCode, message: string) {
    super(code, `file: ${message}`);
  }
}

/** The words for a file that ends early. */
export const describeCut = (actual: number, expected: number | string | undefined): string =>
  `cut off: ${expected === undefined ? '' : `expected ${String(expected)} bytes, `}got ${String(actual)} bytes`;
