// The command line that the models' scripts share.
import { parseArgs } from 'node:util';

import { stop } from '../../scripts/lib/shell.js';
import { messageOf } from '../shared/format.js';
import type { Published } from './catalog.js';
import { type Folder, folderAtUrl, type ModelOptions } from './folder.js';
import { folderInCache, folderOnDisk } from './node.js';

interface Command {
  model: Published;
  usage: string;
  run(call: { operands: [string, ...string[]]; count: number; folder: Folder; options: ModelOptions }): Promise<void>;
}

const OPTIONS = {
  from: { type: 'string' },
  int8: { type: 'boolean' },
  count: { type: 'string', default: '5' },
  help: { type: 'boolean' },
} as const;

/** Text with its control characters replaced, but for line ends and tabs, so that it cannot drive the terminal. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');

function folderOf(model: Published, from: string | undefined): Folder {
  if (from === undefined) return folderInCache(model);
  return /^https?:/i.test(from) ? folderAtUrl(from) : folderOnDisk(from);
}

export async function runCommand(command: Command): Promise<void> {
  try {
    const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
    const [first, ...rest] = positionals;
    if (first === undefined || values.help) stop(`Usage: ${command.usage} [--from FOLDER|URL] [--int8] [--count 5]`);
    if (!/^\d+$/.test(values.count)) throw new Error('--count takes a whole number');
    await command.run({
      operands: [first, ...rest],
      count: Number(values.count),
      folder: folderOf(command.model, values.from),
      options: { precision: values.int8 ? 'int8' : 'float32' },
    });
  } catch (error) {
    stop(printable(messageOf(error)));
  }
}
