// Text for people at a terminal.
import { printable, TensorError } from '../errors.js';
import type { LoadOptions } from '../io/types.js';

const UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];
const BAR_WIDTH = 30;
const REDRAW_MILLISECONDS = 100;
const CLEAR_LINE = '\r\x1b[K';
/** One very long name must not widen every row. */
const MAX_COLUMN_WIDTH = 80;

export function showBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power] ?? ''}`;
}

export const showCount = (count: number): string => `${String(count)} ${count === 1 ? 'tensor' : 'tensors'}`;

export function alignColumns(rows: string[][]): string[] {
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

/** The library's advice is for programs. */
export function withAdviceForShell(error: unknown): never {
  if (!(error instanceof TensorError)) throw error;
  const message = error.message
    .replace(/(?<=^convert: .*)astype\('(\w+)'\)/, '--dtype $1')
    .replace(/(?<=^convert: .*)pick one,/, 'pick one with --names,')
    .replace(/(?<=^run: .*)(convert it with astype\('\w+'\)|pick one), or /, '')
    .replace(/; to say where it is, pass externalData.*/s, '')
    .replace('; astype() converts', '')
    .replace(/pass format: '(\w+)' or '(\w+)'/, 'pass --from $1 or $2');
  throw new TensorError(error.code, message);
}

/** Lends `use` a callback that draws a bar on standard error, if that is a terminal, and then removes the bar. */
export async function withProgressBar<T>(use: (onProgress: LoadOptions['onProgress']) => Promise<T>): Promise<T> {
  const { stderr } = process;
  if (!stderr.isTTY) return use(undefined);
  let lastDrawn = 0;
  try {
    return await use(({ loaded, total }) => {
      if (loaded !== total && Date.now() - lastDrawn < REDRAW_MILLISECONDS) return;
      lastDrawn = Date.now();
      const share = total ? loaded / total : 0;
      const bar = `[${'#'.repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH, '-')}] ${String(Math.floor(share * 100))}% `;
      stderr.write(`${CLEAR_LINE}${total ? bar : ''}${showBytes(loaded)}`);
    });
  } finally {
    stderr.write(CLEAR_LINE);
  }
}
