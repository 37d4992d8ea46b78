// The factors of a product. Each is a batch of matrices, whose lines are summed along their depth. How its terms are stored
// is known only to its reader.
import { repeated } from '../shaders/indexing.js';
import type { Numbers, Operands, Signature } from '../shaders/kernel.js';

/** @internal What a shader knows of a factor. */
export interface Reading {
  readonly reader: number;
  readonly spec: unknown;
  /** Whether neighbours in memory are in different lines. Terms are read in fours that way, and else along the depth. */
  readonly liesAcross: boolean;
  /** How many neighbours the reader can give at once. */
  readonly span: 1 | 4 | 16;
}

/** @internal The names of its operands and parameters are its own. */
export interface Factor {
  readonly reading: Reading;
  readonly reads: Operands;
  readonly ints: Numbers;
}

type Writer<Spec> = (spec: Spec, signature: Signature, span: number) => string;

const writers: Writer<never>[] = [];

/**
 * @internal Makes a reader. Its WGSL puts `$` before each name of its own, and is given only positions in range. It defines:
 * - `$line(batch, line) -> vec4i`, with whatever it needs to know of a line;
 * - `$one(line, k) -> Term`;
 * - for a span of 4 or more, `$four(line, k)`, and for 16, `$sixteen(line, k) -> mat4x4f`. They start at a multiple of their
 *   count, and may give anything for terms past the end.
 */
export function reader<Spec>(write: Writer<Spec>): (spec: Spec, liesAcross: boolean, span: Reading['span']) => Reading {
  const number = writers.push(write) - 1;
  return (spec, liesAcross, span) => ({ reader: number, spec, liesAcross, span });
}

/** @internal The same factor, to be read along its depth however it lies. */
export const alongDepth = (factor: Factor): Factor =>
  factor.reading.liesAcross ? { ...factor, reading: { ...factor.reading, liesAcross: false, span: 1 } } : factor;

/** @internal A factor's operands or parameters, as a shader that calls it `name` knows them. */
export function named<T>(name: string, own: Readonly<Record<string, T>>): Record<string, T> {
  const result: Record<string, T> = {};
  for (const key in own) result[`${name}_${key}`] = own[key] as T;
  return result;
}

/** @internal The reverse, for the whole shader's signature. */
export function signatureOf(name: string, { lanes, lengths }: Signature): Signature {
  const own = <T>(all: Readonly<Record<string, T>>): Record<string, T> =>
    Object.fromEntries(Object.entries(all).map(([key, value]) => [key.replace(new RegExp(`^${name}_`), ''), value]));
  return { lanes: own(lanes), lengths: own(lengths) };
}

/**
 * @internal The reader's functions, and two that take any position if `p.depth` is not 0. `NAME_quad(NAME_start(batch, line), k)`
 * gives four neighbours. Past the depth they are zeros in both factors, so that padding never meets an infinity.
 */
export function factorSource(name: string, reading: Reading, signature: Signature): string {
  const { liesAcross, span } = reading;
  const lineAt = (index: number): string => `$line(batch, min(line + ${index}, p.$lines - 1))`;
  const termAt = (index: number): string =>
    liesAcross ? `$one(start[${index}], min(k, last))` : `$one(start[0], min(k + ${index}, last))`;
  const four =
    span === 1 ? `vec4(${repeated(4, termAt, ', ')})` : `$four(start[0], min(k, last${liesAcross ? '' : ' & ~3'}))`;
  const lines = liesAcross && span === 1 ? 4 : 1;
  const first = liesAcross && span > 1 ? '$line(batch, min(line, (p.$lines - 1) & ~3))' : repeated(lines, lineAt, ', ');
  return /* wgsl */ `
${(writers[reading.reader] as Writer<unknown>)(reading.spec, signatureOf(name, signature), span)}
fn $start(batch: i32, line: i32) -> array<vec4i, ${lines}> { return array(${first}); }
fn $quad(start: array<vec4i, ${lines}>, k: i32) -> vec4<Term> {
  let last = p.depth - 1;
  return select(vec4<Term>(), ${four}, ${liesAcross ? 'k <= last' : 'k + vec4(0, 1, 2, 3) <= vec4(last)'});
}`.replaceAll('$', `${name}_`);
}
