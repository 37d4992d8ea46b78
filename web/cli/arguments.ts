// From the words of a command line to what they ask for.
import { parseArgs } from 'node:util';

import { DTYPE_NAMES, type DType } from '../dtype.js';
import { messageOf, quote } from '../errors.js';
import { formatOfPath, FORMATS, type FormatName } from '../io/registry.js';
import type { FileSource } from '../io/types.js';

export const HELP = `Usage:
  flattensor inspect FILE|URL [--json] [--format FORMAT] [--names A,B]
  flattensor convert IN OUT [--format FORMAT] [--from FORMAT] [--names A,B] [--dtype DTYPE]

inspect lists the tensors and metadata of a file. convert writes them in another
format, one tensor at a time. The input is a path, a URL, or - for standard input.

Options:
  --json           Print JSON in place of a table.
  --format FORMAT  For inspect, the format of the file; by default its content tells.
                   For convert, the format to write; by default OUT's extension tells.
  --from FORMAT    The format of IN; by default its content tells.
  --names A,B      Only these tensors. --name picks one whose name has a comma.
  --dtype DTYPE    Cast the numeric tensors. A float dtype leaves integer and bool
                   tensors as they are, unless there are no float ones. A value
                   out of the dtype's range is an error.
  -h, --help       Show this.
  -v, --version    Show the version.

Formats: ${Object.keys(FORMATS).join(', ')}
`;

export class UsageError extends Error {}

interface Input {
  source: FileSource;
  from: FormatName | undefined;
  names: string[] | undefined;
}

export interface InspectCommand extends Input {
  name: 'inspect';
  isJson: boolean;
}

export interface ConvertCommand extends Input {
  name: 'convert';
  path: string;
  to: FormatName;
  dtype: DType | undefined;
}

const OPTIONS = {
  json: { type: 'boolean' },
  format: { type: 'string' },
  from: { type: 'string' },
  names: { type: 'string', multiple: true },
  name: { type: 'string', multiple: true },
  dtype: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const;

function misuse(message: string): never {
  throw new UsageError(message);
}

function choice<T extends string>(option: string, value: string | undefined, choices: readonly T[]): T | undefined {
  if (value === undefined) return undefined;
  return (
    choices.find((each) => each === value) ??
    misuse(`--${option} must be one of ${choices.join(', ')}, got ${quote(value)}`)
  );
}

function split(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    // Node goes on to explain `--`.
    return misuse(messageOf(error).replace(/\.\s.*/s, ''));
  }
}

export function parseCommand(args: string[]): InspectCommand | ConvertCommand | { name: 'help' | 'version' } {
  const { values, positionals } = split(args);
  const [name, input = '', path = ''] = positionals;
  if (values.help === true || name === 'help') return { name: 'help' };
  if (values.version) return { name: 'version' };
  if (name !== 'inspect' && name !== 'convert') {
    misuse(`needs the command inspect or convert${name === undefined ? '' : `, got ${quote(name)}`}`);
  }
  const foreign = (name === 'inspect' ? ['dtype', 'from'] : ['json']).find((option) => option in values);
  if (foreign) misuse(`${name} has no option --${foreign}`);
  if (positionals.length !== (name === 'inspect' ? 2 : 3)) {
    misuse(name === 'inspect' ? 'inspect needs one file or URL' : 'convert needs an input and an output');
  }

  const formats = Object.keys(FORMATS) as FormatName[];
  const format = choice('format', values.format, formats);
  const listed = [...(values.names ?? []).flatMap((list) => list.split(',')), ...(values.name ?? [])];
  const common = { source: input === '-' ? process.stdin : input, names: listed.length > 0 ? listed : undefined };
  if (name === 'inspect') return { ...common, name, from: format, isJson: values.json ?? false };

  if (path === '-') misuse('convert writes to a file, not to standard output');
  // With no default format to fall back on, CNTK's usual extension is clear enough.
  const to =
    format ??
    formatOfPath(path) ??
    (/\.model$/i.test(path) ? 'cntk' : misuse(`the extension of ${quote(path)} names no format; pass --format`));
  const dtype = choice(
    'dtype',
    values.dtype,
    DTYPE_NAMES.filter((each) => each !== 'string'),
  );
  return { ...common, name, from: choice('from', values.from, formats), path, to, dtype };
}
