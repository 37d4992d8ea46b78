const WORD_BYTES = 8;
const STAGE_BYTES = 2 ** 16;
let stage: Uint8Array | undefined;

/**
 * `target.set(source, offset)`, fast when one of them is shared memory. V8 then copies byte by byte unless both
 * are aligned alike, so bytes that are not go through a small buffer that is.
 */
export function copyToShared(target: Uint8Array, offset: number, source: Uint8Array): void {
  const skew = (target.byteOffset + offset) % WORD_BYTES;
  if (source.byteOffset % WORD_BYTES === skew || source.length < STAGE_BYTES / 64) {
    target.set(source, offset);
    return;
  }
  stage ??= new Uint8Array(STAGE_BYTES + WORD_BYTES);
  for (let done = 0; done < source.length; done += STAGE_BYTES) {
    const part = source.subarray(done, done + STAGE_BYTES);
    stage.set(part, skew);
    target.set(stage.subarray(skew, skew + part.length), offset + done);
  }
}
