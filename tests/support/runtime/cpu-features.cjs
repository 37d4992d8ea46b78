/** Which instructions the engine compiles relaxed SIMD to, told by their results. It needs nothing from around it. */
function cpuFeatures() {
  const sized = (...bytes) => [bytes.length, ...bytes];

  /** A function that splats three numbers, applies one relaxed instruction, and gives the first lane. */
  function compile({ type, splat, instruction, extractLane }) {
    const operands = [0, 1, 2].flatMap((local) => [0x20, local, 0xfd, splat]);
    const body = sized(0, ...operands, 0xfd, instruction, 2, 0xfd, extractLane, 0, 0x0b);
    const bytes = [
      [0, 97, 115, 109, 1, 0, 0, 0],
      [1, ...sized(1, 0x60, 3, type, type, type, 1, type)],
      [3, ...sized(1, 0)],
      [7, ...sized(1, ...sized('f'.charCodeAt(0)), 0, 0)],
      [10, ...sized(1, ...body)],
    ];
    return new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.from(bytes.flat()))).exports.f;
  }

  const multiplyAdd = compile({ type: 0x7d, splat: 0x13, instruction: 0x85, extractLane: 0x1f });
  const dotBytes = compile({ type: 0x7f, splat: 0x0f, instruction: 0x93, extractLane: 0x1b });
  return {
    arch: process.arch,
    // The square of 4097 needs 25 bits, so a separate product loses the 1.
    fusesMultiplyAdd: multiplyAdd(4097, 4097, -4096 * 4098) === 1,
    // Only Arm's SDOT both reads its operands as signed and sums in 32 bits.
    hasSignedDotProduct: dotBytes(-128, -128, 0) === 4 * 128 * 128,
  };
}

module.exports = { cpuFeatures };
