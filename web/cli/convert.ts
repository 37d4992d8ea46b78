import { isFloat } from '../dtype.js';
import { printable, quote, showList } from '../errors.js';
import { listNames } from '../io/checks.js';
import { isPacked } from '../io/entries.js';
import { refuse, type Entry } from '../io/format.js';
import { withFile } from '../io/open.js';
import type { FormatName } from '../io/registry.js';
import { writeFile } from '../io/save.js';
import type { SkippedTensor } from '../io/types.js';
import type { ConvertCommand } from './arguments.js';
import { castEntries } from './cast.js';
import { showCount, withAdviceForShell, withProgressBar } from './display.js';
import { quantize, unpacked } from './quantize.js';

const HOLD_METADATA: readonly FormatName[] = ['ften', 'safetensors'];

/** The entries to write, and words for what becomes of them. */
function transform(given: readonly Entry[], { to, dtype, quantization }: ConvertCommand): [readonly Entry[], string[]] {
  let entries = given;
  const notes: string[] = [];
  const apply = (changed: readonly Entry[], words: string, isAsked = true): void => {
    const count = changed.filter((entry, index) => entry !== entries[index]).length;
    if (isAsked || count > 0) notes.push(`${String(count)} ${words}`);
    entries = changed;
  };
  const keepsBlocks = to === 'ften' && (quantization !== undefined || dtype === undefined);
  apply(
    entries.map((entry) => (keepsBlocks && isPacked(entry) ? entry : unpacked(entry))),
    'unpacked',
    false,
  );
  const kept = entries.filter(isPacked).length;
  if (kept > 0) notes.push(`${String(kept)} kept packed as they were`);
  if (quantization)
    apply(
      entries.map((entry) => quantize(entry, quantization)),
      `quantised to ${quantization.encoding}`,
    );
  const truncates = dtype === 'int8' && entries.some((entry) => isFloat(entry.dtype) && !isPacked(entry));
  if (dtype) apply(castEntries(entries, dtype), `cast to ${dtype}`);
  if (truncates) notes.push('a cast drops fractions, so for weights use --quantize int8');
  return [entries, notes];
}

function refuseToDrop(skipped: readonly SkippedTensor[]): never {
  const members = showList(
    skipped.map(({ name, reason }) => `${quote(name)} (${reason})`),
    3,
  );
  return refuse('DTYPE', `the output would lack ${members}; pass --drop-skipped to allow that, or choose with --names`);
}

export async function convert(command: ConvertCommand, signal: AbortSignal): Promise<void> {
  const { source, from, names, path, to, dropsSkipped } = command;
  const summary = await withProgressBar((onProgress) =>
    // In this order, since the input can prove unsound after its last tensor has been read.
    writeFile('convert', path, (write) =>
      withFile('convert', source, { format: from, names, onProgress, signal }, 'all', async (file) => {
        if (file.skipped && !dropsSkipped) refuseToDrop(file.skipped);
        const [entries, notes] = transform(file.entries, command);
        const metadata = HOLD_METADATA.includes(to) ? file.metadata : {};
        await write(to, { metadata, entries });
        return [
          `Wrote ${showCount(entries.length)} to ${printable(path)} as ${to}`,
          ...notes,
          ...(file.skipped ? [`left out ${listNames(file.skipped.map(({ name }) => name))}`] : []),
          ...(Object.keys(metadata).length < Object.keys(file.metadata).length
            ? [`${to} has no place for the metadata`]
            : []),
        ];
      }),
    ),
  ).catch(withAdviceForShell);
  process.stderr.write(`${summary.join('; ')}.\n`);
}
