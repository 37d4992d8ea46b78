// A model's settings, which remember what was asked of them, so that those left unread can be refused.
import { describe, quote, showList } from '../errors.js';
import { refuse } from '../io/format.js';
import { isList, isPlainObject } from '../options.js';

/** A kind of value, and its name for messages. */
export interface Kind<T> {
  readonly name: string;
  readonly includes: (value: unknown) => value is T;
}

const numbers = (name: string, test: (value: number) => boolean): Kind<number> => ({
  name,
  includes: (value): value is number => typeof value === 'number' && test(value),
});

export const NUMBER = numbers('a number', () => true);
export const COUNT = numbers('an integer above 0', (value) => Number.isSafeInteger(value) && value > 0);
export const INDEX = numbers('an integer from 0 up', (value) => Number.isSafeInteger(value) && value >= 0);
export const POSITIVE = numbers('a number above 0', (value) => value > 0 && value < Infinity);
export const MAGNITUDE = numbers('a number from 0 up', (value) => value >= 0 && value < Infinity);
export const SHARE = numbers('a number from 0 to 1', (value) => value >= 0 && value <= 1);
export const TEXT: Kind<string> = { name: 'a string', includes: (value) => typeof value === 'string' };
export const FLAG: Kind<boolean> = { name: 'true or false', includes: (value) => typeof value === 'boolean' };
export const RECORD: Kind<Record<string, unknown>> = { name: 'an object', includes: isPlainObject };

export const listOf = <T>({ name, includes }: Kind<T>): Kind<readonly T[]> => ({
  name: `a list in which each is ${name}`,
  includes: (value): value is readonly T[] => isList(value) && value.every(includes),
});

export const either = <A, B>(first: Kind<A>, second: Kind<B>): Kind<A | B> => ({
  name: `${first.name}, or ${second.name}`,
  includes: (value) => first.includes(value) || second.includes(value),
});

export const lacks = (what: string): never => refuse('UNSUPPORTED', `${what} is not supported`);

/** A table's row, by a name that a file gave. */
export function rowOf<T>(table: Readonly<Record<string, T>>, what: string, name: string): T {
  if (Object.hasOwn(table, name)) return table[name] as T;
  return refuse('UNSUPPORTED', `${what} ${quote(name)} is not supported; use one of ${Object.keys(table).join(', ')}`);
}

export class Settings {
  readonly #unread: Set<string>;

  /** `prefix` starts each key in messages. `decode` gives the value that a stored one means. */
  constructor(
    private readonly values: Readonly<Record<string, unknown>>,
    private readonly prefix = '',
    private readonly decode: (stored: unknown, kind?: Kind<unknown>) => unknown = (stored) => stored,
  ) {
    this.#unread = new Set(Object.keys(values));
  }

  /** Null counts as absent. */
  find<T>(key: string, kind: Kind<T>): T | undefined {
    const value = this.#take(key, kind);
    if (value === undefined || kind.includes(value)) return value;
    return refuse('FORMAT', `${this.#title(key)} must be ${kind.name}, got ${describe(value)}`);
  }

  get<T>(key: string, kind: Kind<T>): T {
    return this.find(key, kind) ?? refuse('FORMAT', `${this.#title(key)} is missing`);
  }

  /** Refuses a setting unless it is absent or has one of these values. */
  allow(key: string, ...values: unknown[]): void {
    const value = this.#take(key);
    if (value !== undefined && !values.includes(value)) lacks(`${this.#title(key)}, which is ${describe(value)},`);
  }

  /** For settings that change no result. */
  skip(...keys: string[]): void {
    for (const key of keys) this.#unread.delete(key);
  }

  /** Refuses the settings that match, were never asked for, and are not switched off. */
  refuseUnread(pattern = /(?:)/): void {
    const keys = [...this.#unread].filter((key) => pattern.test(key) && this.#take(key));
    if (keys.length > 0) lacks(`the setting ${showList(keys.map((key) => quote(this.prefix + key)))}`);
  }

  #title(key: string): string {
    return `the setting ${quote(this.prefix + key)}`;
  }

  #take(key: string, kind?: Kind<unknown>): unknown {
    this.#unread.delete(key);
    return Object.hasOwn(this.values, key) ? (this.decode(this.values[key], kind) ?? undefined) : undefined;
  }
}
