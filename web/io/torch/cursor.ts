// A place in a file, with a look ahead. It never asks its source to go back, so it serves a stream too.
import { type ByteSource, joinBytes } from '../format.js';
import { refuseCutOff } from '../formats/common.js';
import { copyToShared } from '../sources/copy.js';

export class Cursor {
  /** Without a source, `ahead` is all that there is. */
  constructor(
    private readonly source: ByteSource | undefined,
    public offset: number,
    /** The bytes at hand, from `offset` on. */
    public ahead: Uint8Array = new Uint8Array(),
  ) {}

  static over(bytes: Uint8Array): Cursor {
    return new Cursor(undefined, 0, bytes);
  }

  get #end(): number {
    return this.offset + this.ahead.length;
  }

  /** Has `length` bytes at hand, unless the file ends first, and up to `wish` if they come at once. */
  async look(length: number, wish = length): Promise<Uint8Array> {
    const parts = this.ahead.length > 0 ? [this.ahead] : [];
    let held = this.ahead.length;
    while (held < length) {
      const part = await this.source?.readSome(this.offset + held, Math.max(length, wish) - held);
      if (!part) break;
      parts.push(part);
      held += part.length;
    }
    return (this.ahead = parts.length > 1 ? joinBytes(parts) : (parts[0] ?? this.ahead));
  }

  /** The same, but an early end is an error. */
  async need(length: number, wish?: number): Promise<Uint8Array> {
    const bytes = await this.look(length, wish);
    return bytes.length < length ? refuseCutOff(this.offset + length, this.source?.size ?? this.#end) : bytes;
  }

  skip(length: number): void {
    this.offset += length;
    this.ahead = this.ahead.subarray(length);
  }

  async take(length: number): Promise<Uint8Array> {
    const bytes = (await this.need(length)).subarray(0, length);
    this.skip(length);
    return bytes;
  }

  /** Comes before memory is spent on so many bytes. */
  async expect(length: number): Promise<void> {
    if (length > this.ahead.length) await this.source?.expect(this.#end, length - this.ahead.length);
  }

  async readInto(target: Uint8Array): Promise<void> {
    const held = this.ahead.subarray(0, target.length);
    copyToShared(target, 0, held);
    await this.source?.readInto(this.offset + held.length, target.subarray(held.length));
    this.skip(target.length);
  }
}
