// Several files as one: the shards of an index, and the parts of a split GGUF. Every header is read first, so that
// the entries and the total of progress are known. Then each file is opened again, when its first entry is wanted.
import type { Tensor } from '../tensor/tensor.js';
import { storedBytesOf } from './entries.js';
import { refuse, type ByteSource, type Contents, type Entry, type Metadata } from './format.js';
import { checkBudget, checkLimit } from './limits.js';
import type { Lender, Loading } from './loading.js';
import { siblingOf } from './siblings.js';
import { Restart } from './sources/origin.js';
import type { Reader } from './sources/reader.js';

/** How the files of one format are read. */
export interface PartFormat {
  /** What messages call one of the files. */
  readonly kind: string;
  /** Also checks that the file is in that format. */
  open(source: ByteSource): Promise<Contents>;
}

interface Part {
  /** Undefined for the load's own source, which is open already. */
  readonly lend: Lender | undefined;
  /** Those that it contributes. */
  readonly entries: readonly Entry[];
  /** The bytes that it counts for in progress. */
  readonly share: number;
}

/** A file that stays open between the reads of its entries. */
interface Loan {
  readonly part: Part;
  readonly entries: ReadonlyMap<string, Entry>;
  /** Closes the file. A failure is thrown again, as its lender words it. */
  end(failure?: { error: unknown }): Promise<void>;
}

const byName = (entries: readonly Entry[]): Map<string, Entry> => new Map(entries.map((entry) => [entry.name, entry]));

const headerBytesOf = ({ headerBytes, entries, size, likelySize }: Contents): number =>
  headerBytes ?? entries[0]?.span?.offset ?? size ?? likelySize ?? 0;

/** A reader that cannot seek may not know where the data lies. */
function isSame(known: Entry, found: Entry | undefined): boolean {
  const identityOf = ({ dtype, shape, encoding, span }: Entry): string =>
    JSON.stringify([dtype, shape, encoding, known.span && found?.span && span]);
  return found !== undefined && identityOf(known) === identityOf(found);
}

export class Parts {
  readonly #parts: Part[] = [];
  readonly #names: ReadonlySet<string> | undefined;
  #loan: Loan | undefined;
  #headerBytes = 0;
  #tensors = 0;
  #places = 0;

  constructor(
    private readonly source: ByteSource,
    private readonly loading: Loading,
    private readonly reading: PartFormat,
  ) {
    this.#names = loading.names && new Set(loading.names);
  }

  /** Takes the contents of the load's own source as the first part. */
  addOwn(contents: Contents): void {
    const part = this.#add(undefined, contents, contents.entries);
    this.loading.meter.share = part.share;
    this.#loan = {
      part,
      entries: byName(part.entries),
      end: async (failure) => {
        if (failure) throw failure.error;
        await this.source.finish();
      },
    };
  }

  /** Reads the header of the file of this name. `choose` checks it, and gives the entries that it contributes. */
  async add(name: string, choose: (contents: Contents) => readonly Entry[]): Promise<void> {
    const lend = siblingOf(this.loading, this.reading.kind, name);
    await lend(async (reader, origin) => {
      if (origin.isOnce && this.loading.scope !== 'index')
        refuse('ARGUMENT', 'it is opened twice, so it cannot be a stream or a Response; pass a Blob, a URL or a path');
      const contents = await this.reading.open(reader);
      reader.begin(contents.size, []);
      this.#add(lend, contents, choose(contents));
    }, 'header');
  }

  /** All that was added, as one file. */
  join(metadata: Metadata): Contents {
    const { meter, maxBytes } = this.loading;
    for (const { lend, share } of this.#parts) if (lend) meter.ahead += share;
    if (!this.#names) checkBudget(meter.behind + (meter.share ?? 0) + meter.ahead, maxBytes);
    return {
      metadata,
      entries: this.#parts.flatMap((part) => part.entries.map((entry) => this.#standIn(part, entry))),
      finish: async () => {
        await this.#end();
        meter.behind += meter.ahead;
        meter.ahead = 0;
      },
      close: () => this.#end({ error: undefined }).catch(() => undefined),
    };
  }

  #wanted(entries: readonly Entry[]): readonly Entry[] {
    return this.loading.scope === 'index' ? [] : entries.filter(({ name }) => this.#names?.has(name) ?? true);
  }

  #add(lend: Lender | undefined, contents: Contents, entries: readonly Entry[]): Part {
    const headerBytes = headerBytesOf(contents);
    checkLimit('header bytes', (this.#headerBytes += headerBytes));
    checkLimit('tensors', (this.#tensors += entries.length));
    checkBudget(this.#headerBytes, this.loading.maxBytes);
    const wantedBytes = this.#wanted(entries).reduce(
      (sum, entry) => sum + (entry.span?.length ?? storedBytesOf(entry)),
      headerBytes,
    );
    const size = this.loading.isWhole ? (contents.size ?? contents.likelySize) : undefined;
    const listed = entries.map((entry, index) => ({ ...entry, place: this.#places + (entry.place ?? index) }));
    this.#places += contents.entries.length;
    const part = { lend, entries: listed, share: size ?? wantedBytes };
    this.#parts.push(part);
    return part;
  }

  /** An entry that opens its file when it is read. */
  #standIn(part: Part, entry: Entry): Entry {
    const find = async (): Promise<Required<Entry>> => {
      if (this.#loan?.part !== part) {
        await this.#end();
        this.#loan = await this.#borrow(part);
      }
      return this.#loan.entries.get(entry.name) as Required<Entry>;
    };
    const rethrow = async (error: unknown): Promise<never> => {
      await this.#end({ error });
      throw error;
    };
    async function* rows(isFlat?: boolean): AsyncIterable<Tensor> {
      try {
        yield* (await find()).rows(isFlat);
      } catch (error) {
        await rethrow(error);
      }
    }
    return {
      ...entry,
      span: part.lend ? undefined : entry.span,
      read: async () => (await find()).read().catch(rethrow),
      rows: entry.rows && rows,
    };
  }

  #borrow(part: Part): Promise<Loan> {
    const { meter } = this.loading;
    meter.ahead -= meter.share = part.share;
    return new Promise((resolve, reject) => {
      const lent = (part.lend as Lender)(async (reader) => {
        const contents = await this.reading.open(reader);
        try {
          const entries = this.#resume(part, reader, contents);
          const failure = await new Promise<{ error: unknown } | undefined>((settle) => {
            resolve({ part, entries, end: (outcome) => (settle(outcome), lent) });
          });
          if (failure) throw failure.error;
          await contents.finish?.();
          await reader.finish();
        } finally {
          await contents.close?.();
        }
      });
      lent.catch(reject);
    });
  }

  #resume(part: Part, reader: Reader, contents: Contents): Map<string, Entry> {
    const entries = byName(contents.entries);
    if (part.entries.some((entry) => !isSame(entry, entries.get(entry.name))))
      throw new Restart('IO', 'the file changed while it was read');
    const spans = this.#wanted(part.entries).flatMap(({ span }) => span ?? []);
    reader.begin(contents.size, spans, contents.likelySize);
    return entries;
  }

  async #end(failure?: { error: unknown }): Promise<void> {
    const loan = this.#loan;
    this.#loan = undefined;
    await loan?.end(failure);
  }
}
