// What each of PyTorch's layouts provides.
import type { Contents, Span } from '../format.js';
import type { Cursor } from './cursor.js';
import type { Storage, Value } from './values.js';

export interface OpenStorage {
  readonly storage: Storage;
  /** At its first byte. */
  readonly cursor: Cursor;
  /** In a zip archive: told the CRC-32 of all its bytes, once the cursor has passed them. */
  readonly verify?: (crc: number) => Promise<void> | void;
}

export interface Checkpoint extends Pick<Contents, 'size' | 'likelySize' | 'headerBytes'> {
  readonly root: Value;
  /** The tuple of a script's constants. */
  readonly constants?: Value;
  readonly isBigEndian?: boolean;
  /** The storages in the order of the file, or in the likeliest one if that shows only as it is read. */
  readonly storages: readonly Storage[];
  /** What is fetched for these bytes of a storage, if that is known. */
  spanOf?(storage: Storage, start: number, end: number): Span;
  /** Gives the wanted storages in the order of the file. Run to its end, it checks what follows them. */
  read(wanted: ReadonlySet<Storage>): AsyncIterable<OpenStorage>;
}
