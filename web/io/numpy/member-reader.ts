// Reads a member of an .npz from its start, unpacking little more than is asked for.
import { call } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';
import { fillTensor, type Layout } from '../entries.js';
import { PIECE_BYTES, refuse, type ByteSource } from '../format.js';
import { crcOfBytes, INFLATE_STEP, STORED, titleOfMember, unpacker } from '../formats/zip-member.js';
import { damagedZip, type ZipMember } from '../formats/zip.js';
import { copyToShared } from '../sources/copy.js';

/** Steps start at this and double, since a few bytes too many can inflate to a megabyte. */
const FIRST_STEP_BYTES = 128;

export class MemberReader {
  readonly #feed: (packed: Uint8Array) => void;
  readonly #unpacked: Uint8Array[] = [];
  #packedUsed = 0;
  #position = 0;
  #crc = 0;

  /** The member's data starts at `offset` in the file, with the `known` bytes. */
  constructor(
    private readonly source: ByteSource,
    private readonly member: ZipMember,
    private readonly offset: number,
    private readonly known: Uint8Array = new Uint8Array(),
  ) {
    this.#feed = unpacker(member, (bytes) => this.#unpacked.push(bytes));
  }

  /** The next bytes. The checksum misses them, so `finish` cannot follow. */
  async take(length: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(length);
    await this.#advance(length, (part, done) => {
      bytes.set(part, done);
    });
    return bytes;
  }

  skip(length: number): Promise<void> {
    return this.#advance(length, (part) => {
      this.#crc = crcOfBytes(part, this.#crc);
    });
  }

  /** The next bytes, as a new tensor. */
  tensor(layout: Layout): Promise<Tensor> {
    return fillTensor(layout, async (target, tensor) => {
      await this.#advance(target.length, (part, done) => {
        copyToShared(target, done, part);
      });
      this.#crc = call('crc32', tensor, this.#crc);
    });
  }

  /** Passes over the rest, and checks the member's size and checksum. */
  async finish(): Promise<void> {
    await this.skip(this.member.size - this.#position);
    while (this.#packedUsed < this.member.packedSize) await this.#unpackMore();
    if (this.#crc !== this.member.crc) damagedZip(`${titleOfMember(this.member)} fails its checksum`);
  }

  async #advance(length: number, use: (part: Uint8Array, done: number) => void): Promise<void> {
    for (let done = 0; done < length;) {
      const first = this.#unpacked.shift();
      if (first) {
        const part = first.subarray(0, length - done);
        if (part.length < first.length) this.#unpacked.unshift(first.subarray(part.length));
        use(part, done);
        done += part.length;
        this.#position += part.length;
      } else {
        await this.#unpackMore();
      }
    }
  }

  async #unpackMore(): Promise<void> {
    const { member, known } = this;
    const used = this.#packedUsed;
    const most = member.method === STORED ? PIECE_BYTES : INFLATE_STEP;
    const step = Math.min(member.packedSize - used, used + FIRST_STEP_BYTES, most);
    if (step === 0) this.#refuseCut();
    const packed =
      used < known.length
        ? known.subarray(used, used + step)
        : ((await this.source.readSome(this.offset + used, step)) ?? this.#refuseCut());
    this.#packedUsed += packed.length;
    this.#feed(packed);
  }

  #refuseCut(): never {
    return refuse('FORMAT', `${titleOfMember(this.member)} is cut off after ${String(this.#position)} bytes`);
  }
}
