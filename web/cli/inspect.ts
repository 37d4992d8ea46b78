import { printable } from '../errors.js';
import { byteLengthOf } from '../io/entries.js';
import { inspect } from '../io/load.js';
import type { FileInfo } from '../io/types.js';
import type { InspectCommand } from './arguments.js';
import { alignColumns, showBytes, showCount } from './display.js';

function tableOf({ format, metadata, tensors, skipped }: FileInfo): string[] {
  const total = tensors.reduce((sum, each) => sum + byteLengthOf(each), 0);
  const rows = tensors.map((each) => [
    each.name || '(no name)',
    each.dtype,
    `[${each.shape.join(', ')}]`,
    each.dtype === 'string' ? '-' : showBytes(byteLengthOf(each)),
  ]);
  const texts = Object.entries(metadata);
  return [
    `${format}: ${showCount(tensors.length)}, ${showBytes(total)}`,
    ...(rows.length > 0 ? ['', ...alignColumns([['name', 'dtype', 'shape', 'size'], ...rows])] : []),
    ...(skipped
      ? ['', ...alignColumns([['skipped', 'reason'], ...skipped.map(({ name, reason }) => [name, reason])])]
      : []),
    ...(texts.length > 0 ? ['', ...alignColumns([['metadata', 'value'], ...texts])] : []),
  ];
}

/** What `flattensor inspect` prints. */
export async function showFile({ source, from, names, isJson }: InspectCommand): Promise<string> {
  const info = await inspect(source, { format: from, names });
  // The escapes are JSON's own, so the values stay the same.
  return `${(isJson ? [printable(JSON.stringify(info))] : tableOf(info)).join('\n')}\n`;
}
