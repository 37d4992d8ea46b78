import { printable } from '../errors.js';
import { withFile } from '../io/open.js';
import type { FormatName } from '../io/registry.js';
import { writeFile } from '../io/save.js';
import type { ConvertCommand } from './arguments.js';
import { castEntries } from './cast.js';
import { showCount, withAdviceForShell, withProgressBar } from './display.js';

const HOLD_METADATA: readonly FormatName[] = ['ften', 'safetensors'];

export async function convert(
  { source, from, names, path, to, dtype }: ConvertCommand,
  signal: AbortSignal,
): Promise<void> {
  const summary = await withProgressBar((onProgress) =>
    // In this order, since the input can prove unsound after its last tensor has been read.
    writeFile('convert', path, (write) =>
      withFile('convert', source, { format: from, names, onProgress, signal }, 'all', async (file) => {
        const entries = dtype ? castEntries(file.entries, dtype) : file.entries;
        const metadata = HOLD_METADATA.includes(to) ? file.metadata : {};
        await write(to, { metadata, entries });
        const cast = entries.filter((entry, index) => entry !== file.entries[index]).length;
        return [
          `Wrote ${showCount(entries.length)} to ${printable(path)} as ${to}`,
          ...(dtype ? [`${String(cast)} cast to ${dtype}`] : []),
          ...(file.skipped ? [`left out ${showCount(file.skipped.length)} with no dtype`] : []),
          ...(Object.keys(metadata).length < Object.keys(file.metadata).length
            ? [`${to} has no place for the metadata`]
            : []),
        ];
      }),
    ),
  ).catch(withAdviceForShell);
  process.stderr.write(`${summary.join('; ')}.\n`);
}
