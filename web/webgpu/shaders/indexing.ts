// WGSL that is written out for each of some indices or axes.
import { range } from '../../shapes.js';

/** @internal `count` pieces of WGSL, with that between them. */
export const repeated = (count: number, piece: (index: number) => string, between = '\n  '): string =>
  range(count).map(piece).join(between);

/**
 * @internal Statements that split `position` over the sizes `p.<sizes>0`…, of which the last varies fastest. For each
 * entry of `places` they define that name, from the strides that its value names.
 */
export function locate(
  position: string,
  sizes: string,
  rank: number,
  places: Readonly<Record<string, string>>,
): string {
  const [rest, index] = [`${sizes}_rest`, `${sizes}_index`];
  // Unsigned division is the cheaper.
  const steps = range(rank)
    .reverse()
    .map((axis) =>
      axis === 0
        ? `let ${index}0 = i32(${rest});`
        : `let ${index}${axis} = i32(${rest} % u32(p.${sizes}${axis})); ${rest} /= u32(p.${sizes}${axis});`,
    );
  const sums = Object.entries(places).map(
    ([name, strides]) => `let ${name} = ${repeated(rank, (axis) => `${index}${axis} * p.${strides}${axis}`, ' + ')};`,
  );
  return [`var ${rest} = u32(${position});`, ...steps, ...sums].join('\n  ');
}
