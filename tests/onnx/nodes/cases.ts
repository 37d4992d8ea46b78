// Reads the node tests that data/nodes.py writes.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { NODES_FOLDER } from '../prepare.js';
import { bytesOf, type Value } from '../values.js';

type Stored =
  | { kind: 'tensor' | 'foreign'; dtype: string; shape: number[]; file: string }
  | { kind: 'strings'; shape: number[]; strings: string[] }
  | { kind: 'sequence'; items: Stored[] }
  | { kind: 'optional'; value: Stored | null };

export interface Case {
  name: string;
  /** Those of the main graph. */
  topOperators: string[];
  /** Whether tensors of ours can hold all its inputs and outputs. */
  ourDtypes: boolean;
  rtol: number;
  atol: number;
  dataSets: Record<'inputs' | 'outputs', Record<string, Stored>>[];
}

export const caseNames = (): string[] =>
  readdirSync(NODES_FOLDER)
    .filter((name) => !name.startsWith('.'))
    .sort();

export const fileOf = (name: string, file: string): string => join(NODES_FOLDER, name, file);

export const readCase = (name: string): Case => JSON.parse(readFileSync(fileOf(name, 'case.json'), 'utf8')) as Case;

export function readValue(name: string, stored: Stored): Value {
  switch (stored.kind) {
    case 'optional':
      return stored.value && readValue(name, stored.value);
    case 'sequence':
      return stored.items.map((item) => readValue(name, item));
    case 'strings':
      return { dtype: 'string', shape: stored.shape, contents: stored.strings };
    default:
      return { dtype: stored.dtype, shape: stored.shape, contents: bytesOf(readFileSync(fileOf(name, stored.file))) };
  }
}
