// PyTorch's checkpoints and libtorch's archives. web/io/torch has their parts.
import { loadedDType } from '../cast.js';
import { fillTensor } from '../entries.js';
import { refuse, type ByteSource, type Contents, type Entry } from '../format.js';
import type { Loading } from '../loading.js';
import { openArchive } from '../torch/archive.js';
import { BlockReader, type Wanted } from '../torch/blocks.js';
import type { Checkpoint } from '../torch/checkpoint.js';
import { openLegacy } from '../torch/legacy.js';
import { membersOf } from '../torch/members.js';
import { isStreamable, openStreamedArchive } from '../torch/streamed-archive.js';

const PICKLE_START = 0x80;

async function openCheckpoint(source: ByteSource): Promise<Checkpoint> {
  if ((await source.peek(1))[0] === PICKLE_START) return openLegacy(source);
  return !source.canSeek && (await isStreamable(source)) ? openStreamedArchive(source) : openArchive(source);
}

export async function open(
  source: ByteSource,
  names: readonly string[] | undefined,
  loading: Loading,
): Promise<Contents> {
  const checkpoint = await openCheckpoint(source);
  const { views, metadata, skipped } = membersOf(checkpoint.root, checkpoint.constants);
  const picked = names && new Set(names);
  const wanted: Wanted[] = [];
  // Those that are empty, or only listed.
  const others: Entry[] = [];
  for (const [place, [name, view]] of views.entries()) {
    const layout = { dtype: loadedDType(view.element.dtype, loading.dtype), shape: view.shape };
    if (loading.scope !== 'index' && view.end > view.start && (picked?.has(name) ?? true))
      wanted.push({ name, view, place });
    else others.push({ name, ...layout, requiresGrad: false, place, read: () => fillTensor(layout, () => undefined) });
  }
  const reader = new BlockReader(checkpoint, wanted, loading);
  const { size, likelySize, headerBytes } = checkpoint;
  return {
    metadata,
    entries: [...others, ...reader.entries],
    skipped,
    size,
    likelySize,
    headerBytes,
    finish: loading.isWhole ? () => reader.finish() : undefined,
    close: () => {
      reader.close();
    },
  };
}

export const write = (): never =>
  refuse('UNSUPPORTED', 'PyTorch files can be read but not written; use safetensors, which PyTorch users can load');
