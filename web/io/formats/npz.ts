// NumPy's .npz files: a zip archive with a .npy file for each array.
import { call } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';
import { encodeText } from '../../text.js';
import { writeElements } from '../entries.js';
import type { ByteSink, Contents } from '../format.js';
import { SUFFIX } from '../numpy/archive.js';
import { entriesOnly } from './common.js';
import { checkWritable, withEncoded } from './npy.js';
import { crcOfBytes } from './zip-member.js';
import { encodeDirectory, encodeMember } from './zip.js';

export { openArchive as open } from '../numpy/archive.js';

const crcOf = (header: Uint8Array, data: Tensor): number => call('crc32', data, crcOfBytes(header));

export async function write(sink: ByteSink, contents: Contents): Promise<void> {
  const entries = entriesOnly('an .npz file', contents);
  entries.forEach(checkWritable);
  const headers: Uint8Array[] = [];
  for (const entry of entries) {
    // NumPy's name for an array that was given none.
    const name = encodeText((entries.length === 1 ? entry.name || 'arr_0' : entry.name) + SUFFIX);
    await withEncoded(entry, async (header, data) => {
      const size = header.length + data.byteLength;
      const [local, central] = encodeMember(name, crcOf(header, data), size, sink.size);
      headers.push(central);
      for (const bytes of [local, header]) await sink.write(bytes);
      await writeElements(sink, data);
    });
  }
  for (const bytes of encodeDirectory(headers, sink.size)) await sink.write(bytes);
}
