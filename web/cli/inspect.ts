import { printable } from '../errors.js';
import { storedBytesOf } from '../io/entries.js';
import type { Entry } from '../io/format.js';
import { infoOf } from '../io/load.js';
import { inListedOrder, withFile, type OpenFile } from '../io/open.js';
import { showShape } from '../shapes.js';
import type { InspectCommand } from './arguments.js';
import { alignColumns, showBytes, showCount } from './display.js';

/** A vocabulary or a chat template would fill the screen. */
const MAX_VALUE_LENGTH = 120;

function shorten(text: string): string {
  if (text.length <= MAX_VALUE_LENGTH) return text;
  return `${text.slice(0, MAX_VALUE_LENGTH).replace(/[\ud800-\udbff]$/, '')}… (${String(text.length)} characters)`;
}

const sizeOf = (entry: Entry): number =>
  entry.encoding !== undefined && !entry.blocks ? (entry.span?.length ?? 0) : storedBytesOf(entry);

function tableOf({ format, metadata, entries, skipped }: OpenFile): string[] {
  const total = entries.reduce((sum, each) => sum + sizeOf(each), 0);
  const rows = inListedOrder(entries).map((each) => [
    each.name || '(no name)',
    each.encoding === undefined ? each.dtype : `packed ${shorten(each.encoding)}`,
    showShape(each.shape),
    each.dtype === 'string' ? '-' : showBytes(sizeOf(each)),
  ]);
  const texts = Object.entries(metadata).map((pair) => pair.map(shorten));
  return [
    `${format}: ${showCount(entries.length)}, ${showBytes(total)}`,
    ...(rows.length > 0 ? ['', ...alignColumns([['name', 'dtype', 'shape', 'size'], ...rows])] : []),
    ...(skipped
      ? ['', ...alignColumns([['skipped', 'reason'], ...skipped.map(({ name, reason }) => [name, reason])])]
      : []),
    ...(texts.length > 0 ? ['', ...alignColumns([['metadata', 'value'], ...texts])] : []),
  ];
}

/** What `flattensor inspect` prints. */
export async function showFile({ source, from, names, isJson }: InspectCommand): Promise<string> {
  const lines = await withFile('inspect', source, { format: from, names }, 'index', (file) =>
    // The escapes are JSON's own, so the values stay the same.
    isJson ? [printable(JSON.stringify(infoOf(file)))] : tableOf(file),
  );
  return `${lines.join('\n')}\n`;
}
