// A GraphPipe Tensor as a file.
import { dtypeInfo } from '../../dtype.js';
import { refuseDType } from '../entries.js';
import type { ByteSink, ByteSource, Contents } from '../format.js';
import { onlyEntry, unpack } from './common.js';
import { contentsOf, writePacked } from './flatbuffer.js';

export async function open(source: ByteSource): Promise<Contents> {
  return contentsOf(unpack('readGraphPipe', await source.whole()));
}

export async function write(sink: ByteSink, contents: Contents): Promise<void> {
  const entry = onlyEntry('GraphPipe', contents);
  const { graphpipeCode, kind } = dtypeInfo(entry.dtype);
  if (graphpipeCode === undefined) refuseDType('GraphPipe', entry, kind === 'float' ? 'float32' : 'uint8');
  await writePacked(sink, 'writeGraphPipe', entry);
}
