// The 8-bit floats, each of whose 256 values float32 holds exactly.
import { tensor } from '../../functions/from-values.js';
import { call } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';

interface Float8 {
  readonly fractionBits: number;
  readonly bias: number;
  /** The value of a code that does not follow the rule. */
  readonly special: (code: number) => number | undefined;
}

const SIGN = 0x80;
const nanAt =
  (...codes: number[]) =>
  (code: number) =>
    codes.includes(code) ? NaN : undefined;

const FLOAT8 = {
  e4m3fn: { fractionBits: 3, bias: 7, special: nanAt(0x7f, 0xff) },
  e4m3fnuz: { fractionBits: 3, bias: 8, special: nanAt(SIGN) },
  e5m2: {
    fractionBits: 2,
    bias: 15,
    special: (code) => [code & SIGN ? -Infinity : Infinity, NaN, NaN, NaN][(code % SIGN) - 0x7c],
  },
  e5m2fnuz: { fractionBits: 2, bias: 16, special: nanAt(SIGN) },
  // An exponent alone, with no sign and no zero.
  e8m0fnu: { fractionBits: 0, bias: 127, special: (code) => (code === 0xff ? NaN : 2 ** (code - 127)) },
} satisfies Record<string, Float8>;

export type Float8Name = keyof typeof FLOAT8;

export const FLOAT8_NAMES = Object.keys(FLOAT8) as Float8Name[];

function valueOf(code: number, { fractionBits, bias, special }: Float8): number {
  const exponent = (code % SIGN) >> fractionBits;
  const fraction = (code % 2 ** fractionBits) / 2 ** fractionBits;
  const size = exponent === 0 ? fraction * 2 ** (1 - bias) : (1 + fraction) * 2 ** (exponent - bias);
  return special(code) ?? (code & SIGN ? -size : size);
}

const tables: Partial<Record<Float8Name, Float32Array>> = {};

/** The float32 values of a uint8 tensor of codes. Call it in a `tidy`. */
export function widen(codes: Tensor, name: Float8Name): Tensor {
  const table = (tables[name] ??= Float32Array.from({ length: 256 }, (_, code) => valueOf(code, FLOAT8[name])));
  return call('lookUp', codes.contiguous(), tensor(table));
}
