import { printable } from '../errors.js';
import { byteLengthOf } from '../io/entries.js';
import { inspect } from '../io/load.js';
import type { FileInfo } from '../io/types.js';
import type { InspectCommand } from './arguments.js';
import { showBytes, showCount } from './display.js';

/** One very long name must not widen every row. */
const MAX_COLUMN_WIDTH = 80;

function alignColumns(rows: string[][]): string[] {
  const shown = rows.map((row) => row.map(printable));
  const widthOf = (column: number): number =>
    shown.reduce((widest, row) => Math.max(widest, Math.min(row[column]?.length ?? 0, MAX_COLUMN_WIDTH)), 0);
  const widths = shown[0]?.map((_, column) => widthOf(column)) ?? [];
  return shown.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

function tableOf({ format, metadata, tensors }: FileInfo): string[] {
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
    ...(texts.length > 0 ? ['', ...alignColumns([['metadata', 'value'], ...texts])] : []),
  ];
}

/** What `flattensor inspect` prints. */
export async function showFile({ source, from, names, isJson }: InspectCommand): Promise<string> {
  const info = await inspect(source, { format: from, names });
  // The escapes are JSON's own, so the values stay the same.
  return `${(isJson ? [printable(JSON.stringify(info))] : tableOf(info)).join('\n')}\n`;
}
