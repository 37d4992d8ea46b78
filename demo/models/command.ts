// The command line that the three models' scripts share.
import { parseArgs } from 'node:util';

import { init } from 'flattensor';

import { stop } from '../../scripts/lib/shell.js';
import { messageOf } from '../shared/format.js';
import type { ModelName } from './catalog.js';
import { type Folder, folderAtUrl } from './folder.js';
import { downloadModel, folderOnDisk } from './node.js';
import type { Precision } from './weights.js';

interface Command<Setting extends string> {
  model: ModelName;
  usage: string;
  /** Numeric options and their defaults. */
  settings: Record<Setting, number>;
  run(call: {
    operands: [string, ...string[]];
    settings: Record<Setting, number>;
    folder: Folder;
    precision: Precision;
  }): Promise<void>;
}

/** Text with its control characters replaced, but for line ends and tabs, so that it cannot drive the terminal. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');

async function folderOf(model: ModelName, from: unknown): Promise<Folder> {
  if (typeof from !== 'string') return folderOnDisk(await downloadModel(model));
  return /^https?:/i.test(from) ? folderAtUrl(from) : folderOnDisk(from);
}

export async function runCommand<Setting extends string>(command: Command<Setting>): Promise<void> {
  const defaults = Object.entries<number>(command.settings);
  const flags = defaults.map(([name, value]) => ` [--${name} ${String(value)}]`).join('');
  const usage = `Usage: ${command.usage} [--from FOLDER|URL] [--int8]${flags}`;
  const options: Record<string, { type: 'string' | 'boolean' }> = {
    from: { type: 'string' },
    int8: { type: 'boolean' },
    help: { type: 'boolean' },
  };
  for (const [name] of defaults) options[name] = { type: 'string' };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const [first, ...rest] = positionals;
    if (first === undefined || values.help) stop(usage);
    const settings = { ...command.settings };
    for (const [name, fallback] of defaults) {
      const value = Number(values[name] ?? fallback);
      if (!(value >= 0)) throw new Error(`--${name} takes a number that is not negative`);
      settings[name as Setting] = value;
    }
    await init({ threads: 'auto' });
    const folder = await folderOf(command.model, values.from);
    await command.run({ operands: [first, ...rest], settings, folder, precision: values.int8 ? 'int8' : 'float32' });
  } catch (error) {
    stop(printable(messageOf(error)));
  }
}
