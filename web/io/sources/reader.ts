// Random access over an origin's chunks, with progress, abort and maxBytes.
import { joinBytes, PIECE_BYTES, refuse, type ByteSource, type Span } from '../format.js';
import { checkBudget, checkLimit } from '../limits.js';
import { copyToShared } from './copy.js';
import { describeCut, type Origin } from './origin.js';
import { MERGE_GAP_BYTES, Plan } from './plan.js';
import type { ProgressMeter } from './progress.js';

/** The least that is fetched for a read that no plan announced. */
const READ_AHEAD_BYTES = 2 ** 14;
const UNCOUNTED_BYTES = 2 ** 17;
/** Memory is spent on a remote file's claim only once this share of it has arrived. */
const EARNEST_SHARE = 1 / 64;

export interface ReaderOptions {
  /** Whether all of the file is wanted. */
  isWhole: boolean;
  maxBytes: number;
  signal: AbortSignal | undefined;
  meter: ProgressMeter;
}

export class Reader implements ByteSource {
  readonly #origin: Origin;
  readonly #options: ReaderOptions;
  /** The start of the file, which stays. */
  #head: Uint8Array = new Uint8Array();
  /** The chunks at hand, which run from #start to #end. */
  #queue: Uint8Array[] = [];
  #start = 0;
  #end = 0;
  #requestedEnd = 0;
  #plan: Plan;
  #received = 0;
  #total: number | undefined;
  #declaredSize: number | undefined;
  #observedSize: number | undefined;
  #isFinished = false;

  constructor(origin: Origin, options: ReaderOptions) {
    this.#origin = origin;
    this.#options = options;
    this.#plan = new Plan(options.isWhole ? [{ offset: 0, length: Infinity }] : []);
    if (options.isWhole) this.#setTotal(origin.size);
  }

  get size(): number | undefined {
    return this.#observedSize ?? this.#origin.size;
  }

  async peek(length: number): Promise<Uint8Array> {
    if (this.#head.length < length && this.#head.length !== this.size) this.#head = await this.#gather(0, length);
    return this.#head.subarray(0, length);
  }

  async whole(): Promise<Uint8Array> {
    const { size } = this;
    if (this.#head.length === size) return this.#head;
    this.#checkBudget(size ?? 0);
    checkLimit('bytes held in memory', size ?? 0);
    this.#total ??= size;
    if (this.#origin.bytes) {
      this.#head = this.#origin.bytes;
      this.#received = this.#head.length;
    } else {
      this.#head = size === undefined ? await this.#gather(0, Infinity) : await this.read(0, size);
    }
    return this.#head;
  }

  get canSeek(): boolean {
    return this.#origin.canSeek;
  }

  async seekable(isFrugal = false): Promise<number> {
    if (isFrugal) this.#origin.preferSeeking?.();
    return (this.#origin.canSeek ? this.size : undefined) ?? (await this.whole()).length;
  }

  plan(spans: readonly Span[]): void {
    this.#plan = new Plan(spans);
  }

  async expect(offset: number, length: number): Promise<void> {
    const end = offset + length;
    if (end > (this.size ?? Infinity)) this.#failCut(end);
    this.#origin.expect?.(end);
    if (this.#origin.isLocal || length <= PIECE_BYTES || end <= this.#head.length) return;
    const earnestEnd = offset + length * EARNEST_SHARE;
    if (earnestEnd <= this.#head.length) return;
    await this.#chunkAt(Math.max(offset, this.#head.length), end);
    while (this.#end < earnestEnd) if (!(await this.#pull(end))) this.#failCut(end);
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    await this.expect(offset, length);
    if (length === 0) return new Uint8Array();
    const first = (await this.#chunkAt(offset, offset + length)) ?? this.#failCut(offset + length);
    if (first.length === length) return first;
    checkLimit('bytes held in memory', length, 'a part of the file');
    const bytes = new Uint8Array(length);
    await this.readInto(offset, bytes);
    return bytes;
  }

  readSome(offset: number, length: number): Promise<Uint8Array | undefined> {
    return this.#chunkAt(offset, offset + length);
  }

  async *chunks(offset: number, length: number): AsyncIterable<Uint8Array> {
    const end = offset + length;
    if (end > (this.size ?? Infinity)) this.#failCut(end);
    for (let position = offset; position < end;) {
      const chunk = (await this.#chunkAt(position, end)) ?? this.#failCut(end);
      position += chunk.length;
      yield chunk;
    }
  }

  async readInto(offset: number, target: Uint8Array, onFilled?: (length: number) => void): Promise<void> {
    const end = offset + target.length;
    for (let filled = 0; filled < target.length;) {
      const position = offset + filled;
      if (
        this.#origin.readInto &&
        position >= Math.max(this.#end, this.#head.length) &&
        end - position >= PIECE_BYTES
      ) {
        this.#checkIn();
        const count = await this.#origin.readInto(position, target.subarray(filled, filled + 4 * PIECE_BYTES));
        if (count === 0) this.#observedSize = position;
        this.#jumpTo(position + (count || this.#failCut(end)));
        this.#count(count);
        filled += count;
      } else {
        const chunk = (await this.#chunkAt(position, end)) ?? this.#failCut(end);
        copyToShared(target, filled, chunk);
        filled += chunk.length;
      }
      onFilled?.(filled);
    }
  }

  /** Takes in what the header says: the file's size, and the spans of the entries that will be read. */
  begin(declaredSize: number | undefined, spans: readonly Span[], likelySize = declaredSize): void {
    if (this.#isFinished) return;
    this.#declaredSize = declaredSize;
    if (this.#options.isWhole) this.#origin.expect?.(likelySize ?? 0);
    this.#checkSize();
    this.plan(spans);
    if (this.#options.isWhole) this.#setTotal(this.size ?? likelySize);
    else if (this.#head.length !== this.size)
      this.#total = this.#received + this.#plan.remainingBytes(this.#start, this.#end, this.#origin.canSeek);
  }

  /** Ends a load that went well. A whole file's stream is read to its end, where a cut or an excess would show. */
  async finish(): Promise<void> {
    if (this.#isFinished) return;
    this.#isFinished = true;
    if (this.#options.isWhole && !this.#origin.canSeek) {
      while (await this.#pull(Infinity)) {
        this.#jumpTo(this.#end);
        if (this.#end > (this.#declaredSize ?? Infinity)) this.#observedSize = this.#end;
        this.#checkSize();
      }
      this.#checkSize();
    }
    this.#options.meter.endFile(this.#total ?? this.#received);
  }

  #checkBudget(bytes: number): void {
    checkBudget(this.#options.meter.behind + bytes, this.#options.maxBytes);
  }

  #setTotal(total: number | undefined): void {
    this.#checkBudget(total ?? 0);
    this.#total = total;
  }

  #checkSize(): void {
    const [size, declared] = [this.size, this.#declaredSize];
    if (size === undefined || declared === undefined || size === declared) return;
    if (size < declared) this.#failCut(declared);
    refuse('FORMAT', `the file should end after ${String(declared)} bytes, but has ${String(size)} or more`);
  }

  #failCut(needed: number): never {
    const expected = this.#declaredSize ?? `at least ${String(needed)}`;
    return refuse('FORMAT', `the file is ${describeCut(this.size ?? this.#end, expected)}`);
  }

  /** The bytes from `offset` to `end`, or to the end of the file. */
  async #gather(offset: number, end: number): Promise<Uint8Array> {
    const parts: Uint8Array[] = [];
    let length = 0;
    for (let part; offset + length < end && (part = await this.#chunkAt(offset + length, end)); length += part.length) {
      checkLimit('bytes held in memory', length + part.length);
      parts.push(part);
    }
    return joinBytes(parts);
  }

  /** One or more of the bytes from `offset` to `end`, or undefined at the end of the file. */
  async #chunkAt(offset: number, end: number): Promise<Uint8Array | undefined> {
    this.#options.signal?.throwIfAborted();
    if (offset < this.#head.length) return this.#head.subarray(offset, end);
    if (offset >= (this.size ?? Infinity)) return undefined;
    const isFarAhead = offset > this.#end && (offset >= this.#requestedEnd || offset - this.#end > MERGE_GAP_BYTES);
    if (this.#origin.canSeek && (offset < this.#start || isFarAhead)) this.#jumpTo(offset);
    if (offset < this.#start) refuse('FORMAT', 'its parts overlap or are out of order');
    for (;;) {
      const first = this.#queue[0];
      if (first === undefined) {
        if (!(await this.#pull(end))) return undefined;
      } else if (offset < this.#start + first.length) {
        return first.subarray(offset - this.#start, end - this.#start);
      } else {
        this.#start += first.length;
        this.#queue.shift();
      }
    }
  }

  #jumpTo(offset: number): void {
    this.#queue = [];
    this.#start = this.#end = offset;
  }

  /** Queues the next chunk, if there is one. */
  async #pull(wantedEnd: number): Promise<boolean> {
    this.#checkIn();
    const offset = this.#end;
    this.#requestedEnd = Math.max(wantedEnd, this.#plan.endOfRun(offset) ?? offset + READ_AHEAD_BYTES);
    const chunk = await this.#origin.next(offset, this.#requestedEnd);
    if (chunk === undefined) {
      this.#observedSize ??= Math.min(offset, this.#origin.size ?? offset);
      return false;
    }
    this.#queue.push(chunk);
    this.#end += chunk.length;
    this.#count(chunk.length);
    return true;
  }

  /** Comes before each wait, and so after the last chunk has been parsed and may have told the total. */
  #checkIn(): void {
    this.#options.meter.report(this.#received, this.#total);
    this.#options.signal?.throwIfAborted();
  }

  /** A partial load is not blamed for reading ahead, nor for the rest of the chunk that it needed. */
  #count(bytes: number): void {
    this.#checkBudget(this.#received + (this.#options.isWhole ? bytes : -UNCOUNTED_BYTES));
    this.#received += bytes;
  }
}
