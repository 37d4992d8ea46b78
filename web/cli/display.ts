// Text for people at a terminal.
import type { LoadOptions } from '../io/types.js';

const UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];
const BAR_WIDTH = 30;
const REDRAW_MILLISECONDS = 100;
const CLEAR_LINE = '\r\x1b[K';

export function showBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power] ?? ''}`;
}

export const showCount = (count: number): string => `${String(count)} ${count === 1 ? 'tensor' : 'tensors'}`;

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
