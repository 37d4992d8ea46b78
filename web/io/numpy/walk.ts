// Reads a .npy file from front to back, since each call of np.save on one open file adds an array to it.
import { quote } from '../../errors.js';
import type { Tensor } from '../../tensor/tensor.js';
import { castEntry } from '../cast.js';
import { memoryNeeded } from '../checks.js';
import { readRows, readTensor } from '../entries.js';
import { refuse, type ByteSource, type Contents, type Entry, type Span } from '../format.js';
import { withoutMetadata } from '../formats/common.js';
import { checkBudget, checkLimit } from '../limits.js';
import type { Loading } from '../loading.js';
import type { Reader } from '../sources/reader.js';
import { beginsMagic, MAGIC, readHeader, type NpyHeader } from './header.js';
import { append, Lister, listTrailer, nameWithin, renamed, type Listing } from './listing.js';

/** NumPy's name for an array that was given none. */
const arrayName = (index: number): string => `arr_${String(index)}`;

const numbered = (listing: Listing, index: number): Listing =>
  renamed(listing, (name) => nameWithin(arrayName(index), name));

/** As many bytes as the magic has, or those that the file still has. */
async function signatureAt(source: ByteSource, offset: number): Promise<Uint8Array> {
  const bytes: number[] = [];
  while (bytes.length < MAGIC.length) {
    const part = await source.readSome(offset + bytes.length, MAGIC.length - bytes.length);
    if (!part) break;
    bytes.push(...part);
  }
  return Uint8Array.from(bytes);
}

function refuseIfEmpty({ entries, skipped: [first] }: Listing): void {
  if (entries.length > 0 || !first) return;
  refuse('FORMAT', `${first.name ? `field ${quote(first.name)}` : 'the array'} cannot be read: ${first.reason}`);
}

class Walk {
  readonly #lister: Lister;
  /** The tensors of arrays that had to be passed to see what follows them. */
  readonly #held = new Set<Tensor>();
  #heldBytes = 0;
  /** The names that were asked for, and have not been found yet. */
  readonly #missing: Set<string> | undefined;

  constructor(
    private readonly source: Reader,
    private readonly loading: Loading,
    names: readonly string[] | undefined,
  ) {
    this.#lister = new Lister(loading.maxBytes);
    this.#missing = names && new Set(names);
  }

  readonly close = (): void => {
    this.#lister.release();
    for (const tensor of this.#held) tensor.dispose();
  };

  async contents(): Promise<Contents> {
    const { source } = this;
    if (!beginsMagic(await signatureAt(source, 0))) refuse('FORMAT', 'it does not start as a .npy file does');
    const all: Listing = { entries: [], skipped: [] };
    for (let index = 0, start = 0; ; ++index) {
      const header = await this.#headerAt(start, index);
      const span = { offset: start + header.dataOffset, length: header.dataBytes ?? 0 };
      const end = span.offset + span.length;
      const isPickle = header.dataBytes === undefined;
      // The array that ends the file is left for the loader to read, and to find cut off.
      const isLast = !isPickle && end >= (source.size ?? Infinity);
      let listing = this.#list(header, span, index);
      let next: Uint8Array = new Uint8Array();
      if (!isLast && !isPickle) {
        listing = await this.#pass(listing, span, index);
        next = await signatureAt(source, end);
      }
      const hasNext = beginsMagic(next);
      if (index === 0 && hasNext) listing = numbered(listing, 0);
      else if (index === 0) refuseIfEmpty(listing);
      append(all, listing);
      for (const { name } of listing.entries) this.#missing?.delete(name);
      if (!hasNext) append(all, listTrailer(next));
      if (!hasNext || this.#missing?.size === 0)
        return { ...withoutMetadata(all.entries), ...all, size: isLast ? end : undefined, close: this.close };
      start = end;
    }
  }

  #headerAt(start: number, index: number): Promise<NpyHeader> {
    let position = start + MAGIC.length;
    const take = (length: number): Promise<Uint8Array> => this.source.read((position += length) - length, length);
    return readHeader(take, index === 0 ? 'the array' : `array ${quote(arrayName(index))}`);
  }

  /** The first array gets no number yet, since it may be the only one. */
  #list(header: NpyHeader, span: Span, index: number): Listing {
    const listing = this.#lister.list(header, {
      span,
      read: (layout) => readTensor(this.source, span.offset, layout),
      rows: (layout) => readRows(this.source, span.offset, layout),
    });
    if (index === 0) return listing;
    const note = header.dataBytes === undefined ? '; its length is unknown, so nothing after it is read' : '';
    const skipped = listing.skipped.map(({ name, reason }) => ({ name, reason: reason + note }));
    return numbered({ ...listing, skipped }, index);
  }

  #wants({ name }: Entry, index: number): boolean {
    if (this.loading.scope === 'index') return false;
    return (
      !this.#missing || this.#missing.has(name) || (index === 0 && this.#missing.has(nameWithin(arrayName(0), name)))
    );
  }

  /** Moves past an array's data, and holds the tensors of those of its entries that are wanted. */
  async #pass({ entries, skipped }: Listing, span: Span, index: number): Promise<Listing> {
    const { source, loading } = this;
    const casts = entries.map((entry) => castEntry(entry, loading.dtype));
    const wanted = new Set(casts.filter((entry) => this.#wants(entry, index)));
    this.#heldBytes += memoryNeeded([...wanted]);
    checkBudget(this.#heldBytes, loading.maxBytes);
    checkLimit('bytes of tensors to load', this.#heldBytes);
    // A stream most likely ends with this array, which gives its progress a total.
    if (wanted.size > 0) source.begin(undefined, [span], span.offset + span.length);
    const passed: Entry[] = [];
    for (const entry of casts) passed.push(wanted.has(entry) ? await this.#hold(entry) : entry);
    this.#lister.release();
    // A file that is cut off within data that nobody wants would seem to end after it.
    if (source.size === undefined) await source.read(span.offset + span.length - 1, 1);
    return { entries: passed, skipped };
  }

  async #hold(entry: Entry): Promise<Entry> {
    const tensor = await entry.read();
    this.#held.add(tensor);
    const read = (): Promise<Tensor> => {
      this.#held.delete(tensor);
      return Promise.resolve(tensor);
    };
    return { ...entry, span: undefined, rows: undefined, read };
  }
}

export async function openArrays(
  source: Reader,
  names: readonly string[] | undefined,
  loading: Loading,
): Promise<Contents> {
  const walk = new Walk(source, loading, names);
  try {
    return await walk.contents();
  } catch (error) {
    walk.close();
    throw error;
  }
}
