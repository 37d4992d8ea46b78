/** A module that exports `f(a, c)`, which gives a * a + c by f32x4.relaxed_madd. */
// prettier-ignore
const PROBE = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 7, 1, 96, 2, 125, 125, 1, 125, 3, 2, 1, 0, 7, 5, 1, 1, 102, 0, 0, 10, 22, 1, 20, 0,
  32, 0, 253, 19, 32, 0, 253, 19, 32, 1, 253, 19, 253, 133, 2, 253, 31, 0, 11,
];

/**
 * How the engine runs the relaxed multiply-add. Where the CPU cannot fuse it, there is nothing to gain, and V8's
 * stand-in gives wrong results once it is optimised, if one value is both a factor and the addend.
 */
export function probeMultiplyAdd(): 'fused' | 'unfused' | 'missing' {
  try {
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(PROBE)));
    // The square needs 25 bits, so a separate product loses the last.
    return (exports.f as (a: number, c: number) => number)(1 + 2 ** -12, -1 - 2 ** -11) === 0 ? 'unfused' : 'fused';
  } catch {
    return 'missing';
  }
}
