// What the arrays of a file are listed as: an entry for each column that a tensor can hold, and the rest as skipped.
import { call } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';
import { flattened, type Layout } from '../entries.js';
import type { Entry, Span } from '../format.js';
import { uniqueNames } from '../formats/common.js';
import { checkBudget, checkLimit } from '../limits.js';
import type { SkippedTensor } from '../types.js';
import type { Column } from './columns.js';
import { decodeColumn, gatherColumn, valuesLayoutOf } from './decode.js';
import { decodeLatin1, type NpyHeader } from './header.js';
import { dtypeOf, whyUnreadable } from './scalars.js';

/** An array's data, which can be had once: whole, or as an entry's `rows`. */
export interface ArrayData {
  readonly span: Span;
  read(layout: Layout): Promise<Tensor>;
  rows(layout: Layout): AsyncIterable<Tensor>;
}

export interface Listing {
  readonly entries: Entry[];
  readonly skipped: SkippedTensor[];
}

/* eslint-disable no-control-regex -- Signatures are binary. */
const OTHER_DATA = [
  [/^\x93NUMPY/, 'another array'],
  [/^PK(\x03\x04|\x05\x06)/, 'a zip archive'],
  [/^\x80[\x02-\x05]/, 'a pickle'],
] as const;
/* eslint-enable no-control-regex */

export const onlySkipped = (name: string, reason: string): Listing => ({ entries: [], skipped: [{ name, reason }] });

/** Lists what follows an array if its first bytes show saved data. Anything else is padding. */
export function listTrailer(start: Uint8Array): Listing {
  const [, what] = OTHER_DATA.find(([signature]) => signature.test(decodeLatin1(start))) ?? [];
  return what ? onlySkipped('(trailing data)', `it is ${what}, saved after an array`) : { entries: [], skipped: [] };
}

/** The name of a part of an array that has a name. */
export function nameWithin(array: string, part: string): string {
  if (!part) return array;
  checkLimit('characters in a nested name', array.length + 1 + part.length, 'a field');
  return `${array}.${part}`;
}

export function renamed({ entries, skipped }: Listing, rename: (name: string) => string): Listing {
  const change = <Part extends { name: string }>(part: Part): Part => ({ ...part, name: rename(part.name) });
  return { entries: entries.map(change), skipped: skipped.map(change) };
}

export function append(whole: Listing, { entries, skipped }: Listing): void {
  checkLimit('tensors', whole.entries.length + whole.skipped.length + entries.length + skipped.length);
  whole.entries.push(...entries);
  whole.skipped.push(...skipped);
}

async function* swapped(pieces: AsyncIterable<Tensor>): AsyncIterable<Tensor> {
  for await (const piece of pieces) {
    call('swapBytes', piece);
    yield piece;
  }
}

/** Lists the arrays of one file. It keeps the bytes of one record array at a time, while its fields are read. */
export class Lister {
  #records: { readonly data: ArrayData; readonly bytes: Tensor } | undefined;

  constructor(private readonly maxBytes: number) {}

  /** A plain array is nameless, and a field is named by its path. */
  list(header: NpyHeader, data: ArrayData): Listing {
    const { columns, dataBytes } = header;
    if (columns.length === 0) return onlySkipped('', 'it is a record array with no fields');
    const isPlain = columns[0]?.path.length === 0;
    if (dataBytes === undefined) {
      return onlySkipped('', isPlain ? whyUnreadable('O') : 'it has records with objects, so its data is a pickle');
    }
    const listing: Listing = { entries: [], skipped: [] };
    const unique = uniqueNames();
    for (const column of columns) {
      const path = column.path.join('.');
      checkLimit('characters in a nested name', path.length, 'a field');
      const [name, dtype] = [unique(path), dtypeOf(column.scalar)];
      if (dtype) {
        const layout = { dtype, shape: [...header.shape, ...column.shape] };
        const ways = isPlain ? this.#plain(header, column, layout, data) : this.#field(header, column, layout, data);
        listing.entries.push({ name, ...layout, requiresGrad: false, span: data.span, ...ways });
      } else {
        listing.skipped.push({ name, reason: whyUnreadable(column.scalar.kind) });
      }
    }
    return listing;
  }

  release(): void {
    this.#records?.bytes.dispose();
    this.#records = undefined;
  }

  #plain(header: NpyHeader, column: Column, layout: Layout, data: ArrayData): Pick<Entry, 'read' | 'rows'> {
    const read = async (): Promise<Tensor> => {
      this.release();
      return decodeColumn(await data.read(valuesLayoutOf(layout, column)), header, column);
    };
    if (header.isFortran || layout.dtype === 'string' || layout.shape.length === 0) return { read };
    const rows = (isFlat?: boolean): AsyncIterable<Tensor> => {
      this.release();
      const pieces = data.rows(isFlat ? flattened(layout) : layout);
      return column.scalar.isBigEndian ? swapped(pieces) : pieces;
    };
    return { read, rows };
  }

  #field(header: NpyHeader, column: Column, layout: Layout, data: ArrayData): Pick<Entry, 'read'> {
    const read = async (): Promise<Tensor> => {
      if (this.#records?.data !== data) {
        this.release();
        const { dataBytes = 0 } = header;
        checkBudget(dataBytes, this.maxBytes);
        this.#records = { data, bytes: await data.read({ dtype: 'uint8', shape: [dataBytes] }) };
      }
      const values = await gatherColumn(this.#records.bytes, header, column, valuesLayoutOf(layout, column));
      return decodeColumn(values, header, column);
    };
    return { read };
  }
}
