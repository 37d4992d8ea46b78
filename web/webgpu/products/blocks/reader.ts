// A weight with blocks as a factor. Its values are computed as they are read, sixteen at a time, since those share a scale.
import { ENCODINGS } from '../../../generated/commands.js';
import type { QuantizedEncoding } from '../../../tensor/packed-weight.js';
import { repeated } from '../../shaders/indexing.js';
import { dim, type View } from '../../views.js';
import { reader, type Factor } from '../factors.js';
import { FORMATS, LEVELS } from './formats.js';
import { reinterpreted, sectionsOf, type BlockWeight } from './layout.js';

/** A vec4u whose elements each start with a plane's bits of four of the sixteen codes of `unit`. */
function quadsOf(plane: string, bits: number): string {
  const word = (at: string): string => `u32(${plane}(${at}))`;
  if (bits === 8) return `vec4u(${plane}4(4 * unit))`;
  if (bits === 4) return `vec2(${word('2 * unit')}, ${word('2 * unit + 1')}).xxyy >> vec4u(0, 16, 0, 16)`;
  const own = bits === 2 ? word('unit') : `${word('unit >> 1')} >> u32((unit & 1) * 16)`;
  return `vec4u(${own}) >> (vec4u(0, 4, 8, 12) * ${bits})`;
}

const codesOf = (quad: string, bits: number): string =>
  `((vec4u(${quad}) >> (vec4u(0, 1, 2, 3) * ${bits})) & vec4u(${2 ** bits - 1}))`;

/** Picks bytes out of constants, since a table in memory would be slow. */
function levelsOf(codes: string): string {
  const words = new Uint32Array(Uint8Array.from(LEVELS, (level) => level + 128).buffer);
  const either = (bit: number, low: string, high: string): string =>
    `select(${low}, ${high}, (${codes} & vec4u(${bit})) != vec4u())`;
  const pair = (first: number): string => either(4, `vec4u(${words[first]})`, `vec4u(${words[first + 1]})`);
  return `(${either(8, pair(0), pair(2))} >> ((${codes} & vec4u(3)) * 8)) & vec4u(255)`;
}

const blockReader = reader<QuantizedEncoding>((encoding) => {
  const { planes, codes, offset, scale, min } = FORMATS[encoding];
  const { groupSize, headerBytes } = ENCODINGS[encoding];
  const [low = 0, high] = planes.map(([, bits]) => bits);
  const ofHeader = (formula: string): string => formula.replaceAll(/\b(byte|pair|half)\(/g, '$$$1(header + ');
  return /* wgsl */ `
fn $pair(at: i32) -> i32 { return $pairs(at >> 1); }
fn $half(at: i32) -> f32 { return from_float16(u32($pair(at))); }
struct $Unit { low: vec4u, high: vec4u, offset: i32, scale: f32, min: f32 }
fn $line(batch: i32, line: i32) -> vec4i {
  let block = (batch * p.$lines + line) * p.$blocks;
  return vec4(block, block * (p.$block_size >> 4), 0, 0);
}
fn $unit(line: vec4i, k: i32) -> $Unit {
  let unit = line.y + (k >> 4);
  let header = (line.x + i32(u32(k) / u32(p.$block_size))) * ${headerBytes};
  let g = i32(u32(k) % 256 / ${groupSize || 256});
  let low = ${quadsOf('$low', low)};
  let high = ${high ? quadsOf('$high', high) : 'vec4u()'};
  return $Unit(low${codes === 'signed' ? ' ^ vec4u(0x80808080)' : ''}, high, ${[offset, scale, min ?? '0'].map(ofHeader).join(', ')});
}
fn $values(unit: $Unit, quad: i32) -> vec4f {
  let codes = ${codesOf('unit.low[quad]', low)}${high ? ` | (${codesOf('unit.high[quad]', high)} << vec4u(${low}))` : ''};
  return vec4f(vec4i(${codes === 'levels' ? levelsOf('codes') : 'codes'}) - unit.offset) * unit.scale${min ? ' + unit.min' : ''};
}
fn $sixteen(line: vec4i, k: i32) -> mat4x4f {
  let unit = $unit(line, k);
  return mat4x4f(${repeated(4, (quad) => `$values(unit, ${quad})`, ', ')});
}
fn $four(line: vec4i, k: i32) -> vec4f { return $values($unit(line, k), (k >> 2) & 3); }
fn $one(line: vec4i, k: i32) -> f32 { return $four(line, k)[k & 3]; }`;
});

/** @internal With a matrix for each group, and a line for each output. */
export function blockFactor(weight: BlockWeight, groups: number): Factor {
  const { planes, headers } = sectionsOf(weight);
  const wordsOf = (plane: View): View => ({ ...plane, dtype: 'int32', offset: plane.offset / 4 });
  const [low, high] = planes.map(wordsOf) as [View, View?];
  return {
    reading: blockReader(weight.encoding, false, 16),
    reads: {
      low: { ...low, inFours: ENCODINGS[weight.encoding].bits === 8 },
      high,
      byte: headers,
      pairs: reinterpreted(headers, 'uint16'),
    },
    ints: { lines: dim(headers, 0) / groups, blocks: dim(headers, 1), block_size: weight.blockSize },
  };
}
