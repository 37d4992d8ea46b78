// From views to tensors. Views that overlap share a block of their storage, which is read once, and no more than they reach.
import { call } from '../../runtime/call.js';
import { tidy } from '../../runtime/handle.js';
import { countOf } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { castWithoutLoss, loadedDType } from '../cast.js';
import { byteLengthOf, fillTensor, joinPieces, lend, mapPieces, piecesOf, titleOf, type Layout } from '../entries.js';
import type { Entry } from '../format.js';
import { decodeElements, storedDTypeOf, widthOf, type Element } from '../formats/elements.js';
import { checkBudget, checkLimit } from '../limits.js';
import type { Loading } from '../loading.js';
import type { Checkpoint, OpenStorage } from './checkpoint.js';
import { Cursor } from './cursor.js';
import type { Storage, View } from './values.js';

/** A view that will be read, and its place in the checkpoint's listing. */
export interface Wanted {
  readonly name: string;
  readonly view: View;
  readonly place: number;
}

interface Block {
  readonly element: Element;
  /** In bytes of the storage. */
  readonly start: number;
  end: number;
  readonly users: Wanted[];
  /** The vector of its elements, from when it is read until its last user has been. */
  tensor?: Tensor;
  unread: number;
}

const lengthOf = ({ element, start, end }: Block): number => (end - start) / widthOf(element);

/** The blocks of one storage, by their start. */
function blocksOf(users: Wanted[]): Block[] {
  const blocks: Block[] = [];
  const latest = new Map<Element, Block>();
  for (const user of users.sort((a, b) => a.view.start - b.view.start)) {
    const { element, start, end } = user.view;
    let block = latest.get(element);
    if (!block || block.end <= start || (start - block.start) % widthOf(element) !== 0) {
      blocks.push((block = { element, start, end, users: [], unread: 0 }));
      latest.set(element, block);
    }
    block.end = Math.max(block.end, end);
    block.unread = block.users.push(user);
  }
  return blocks;
}

const isRowMajor = ({ shape, strides }: View): boolean =>
  shape.every((size, axis) => size === 1 || strides[axis] === countOf(shape.slice(axis + 1)));

const needsCopy = (view: View): boolean => !isRowMajor(view) || Object.values(view.pending).includes(true);

function tensorOf(view: View, block: Block): Tensor {
  const offset = (view.start - block.start) / widthOf(view.element);
  return tidy(() => {
    let tensor = (block.tensor as Tensor).asStrided(view.shape, view.strides, offset);
    if (view.pending.isConjugate) tensor = tensor.conj();
    if (view.pending.isNegative) tensor = tensor.neg();
    return tensor.contiguous();
  });
}

export class BlockReader {
  /** In the order of their data. */
  readonly entries: Entry[] = [];
  readonly #blocks = new Map<Storage, Block[]>();
  /** Each step reads the next block. */
  readonly #steps: AsyncIterator<void>;

  /** None of the views is empty. */
  constructor(
    private readonly checkpoint: Checkpoint,
    wanted: readonly Wanted[],
    private readonly loading: Loading,
  ) {
    const users = new Map(checkpoint.storages.map((storage) => [storage, [] as Wanted[]]));
    for (const user of wanted) users.get(user.view.storage)?.push(user);
    for (const [storage, own] of users) if (own.length > 0) this.#blocks.set(storage, blocksOf(own));
    let [blockBytes, copiedBytes] = [0, 0];
    for (const [storage, blocks] of this.#blocks) {
      for (const block of blocks) {
        blockBytes += byteLengthOf(this.#layoutOf(block));
        const span = checkpoint.spanOf?.(storage, block.start, block.end);
        for (const [index, user] of block.users.entries()) {
          const entry = this.#entryOf(user, block);
          this.entries.push({ ...entry, span: index === 0 ? span : span && { ...span, length: 0 } });
          if (needsCopy(user.view)) copiedBytes += byteLengthOf(entry);
        }
      }
    }
    checkLimit('bytes that strided views repeat', copiedBytes - blockBytes);
    checkBudget(blockBytes, loading.maxBytes);
    this.#steps = this.#readAll();
  }

  /** Reads on to the end of the file. */
  async finish(): Promise<void> {
    while (!(await this.#steps.next()).done);
  }

  close(): void {
    for (const blocks of this.#blocks.values()) for (const { tensor } of blocks) tensor?.dispose();
  }

  #layoutOf(block: Block): Layout {
    return { dtype: loadedDType(block.element.dtype, this.loading.dtype), shape: [lengthOf(block)] };
  }

  #entryOf({ name, view, place }: Wanted, block: Block): Entry {
    const read = async (): Promise<Tensor> => {
      while (!block.tensor && !(await this.#steps.next()).done);
      const tensor = tensorOf(view, block);
      if (--block.unread === 0) block.tensor?.dispose();
      return tensor;
    };
    return { name, dtype: this.#layoutOf(block).dtype, shape: view.shape, requiresGrad: false, place, read };
  }

  async *#readAll(): AsyncGenerator<void> {
    for await (const opened of this.checkpoint.read(new Set(this.#blocks.keys()))) yield* this.#readStorage(opened);
  }

  async *#readStorage({ storage, cursor, verify }: OpenStorage): AsyncGenerator<void> {
    const blocks = this.#blocks.get(storage) ?? [];
    const origin = cursor.offset;
    const tiles = blocks.every(({ start }, index) => start === (blocks[index - 1]?.end ?? 0));
    const isChecked = verify && tiles && blocks.at(-1)?.end === storage.byteLength;
    // Views of different dtypes can overlap, and a stream cannot go back.
    const overlaps = blocks.some(({ start }, index) => start < (blocks[index - 1]?.end ?? 0));
    if (overlaps) checkLimit('bytes held in memory', storage.byteLength, 'a storage with views of several dtypes');
    const held = overlaps ? await cursor.take(storage.byteLength) : undefined;
    let crc = 0;
    for (const block of blocks) {
      if (!held) cursor.skip(origin + block.start - cursor.offset);
      block.tensor = await this.#readBlock(block, held ? Cursor.over(held.subarray(block.start)) : cursor, (stored) => {
        if (isChecked) crc = call('crc32', stored, crc);
      });
      if (isChecked && block === blocks.at(-1)) await verify(crc);
      yield;
    }
  }

  /** `onStored` is shown the bytes as they are in the file. */
  async #readBlock(block: Block, cursor: Cursor, onStored: (stored: Tensor) => void): Promise<Tensor> {
    const element = { ...block.element, isBigEndian: this.checkpoint.isBigEndian };
    const layout = this.#layoutOf(block);
    const stored = { dtype: storedDTypeOf(element), shape: layout.shape };
    const [user] = block.users as [Wanted];
    checkLimit('bytes in a tensor', byteLengthOf(layout), `the storage of ${titleOf(user)}`);
    await cursor.expect(byteLengthOf(stored));
    const readStored = (part: Layout): Promise<Tensor> =>
      fillTensor(part, async (bytes, tensor) => {
        await cursor.readInto(bytes);
        onStored(tensor);
      });
    if (stored.dtype === layout.dtype && !element.isBigEndian) return readStored(stored);
    async function* pieces(): AsyncIterable<Tensor> {
      for (const [, piece] of piecesOf(stored)) yield* lend(await readStored(piece));
    }
    const convert = (piece: Tensor): Tensor => castWithoutLoss(user, decodeElements(piece, element), layout.dtype);
    return joinPieces(layout, mapPieces(pieces(), convert));
  }
}
