const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { gzipSync } = require('node:zlib');

const fc = require('fast-check');
const { inspect, load, loadWeights, TensorError } = require('flattensor');

const { usage } = require('../../support/checks/expect.cjs');
const { check } = require('../../support/checks/fuzzing.cjs');
const { safetensorsFile, sealFten } = require('../../support/files/crafted-files.cjs');
const { idxFile } = require('../../support/files/every-format.cjs');
const { EVERY_DTYPE, expectLoaded, sampleFile, saved, streamOf, tensorsOf } = require('../../support/files/files.cjs');

/** Any bytes give a result or a refusal, from bytes and from a stream, and leak nothing. */
async function expectSurvival(bytes, pieceBytes, options, codes = ['FORMAT', 'LIMIT']) {
  const before = usage();
  for (const start of [
    () => load(bytes, options),
    () => load(streamOf(bytes, pieceBytes), options),
    () => loadWeights(streamOf(bytes, pieceBytes), options),
    () => inspect(bytes, options),
  ]) {
    const outcome = await start().catch((error) => error);
    if (outcome.tensors) outcome.dispose?.();
    else if (!(outcome instanceof TensorError) || !codes.includes(outcome.code)) throw outcome;
  }
  expect(usage()).toEqual(before);
}

const pieceSize = fc.integer({ min: 16, max: 700 });
const anyByte = fc.oneof(fc.nat(255), fc.constantFrom(0, 255, ...Buffer.from('{}[]":,\\-e.09')));
const edits = fc.array(fc.tuple(fc.noBias(fc.nat()), anyByte), { minLength: 1, maxLength: 4 });

const edited = (seed, changes, cut) => {
  const bytes = Buffer.from(seed.subarray(0, cut ?? seed.length));
  for (const [position, byte] of changes) bytes[position % seed.length] = byte;
  return bytes;
};

test.each(['ften', 'safetensors'])('changed %s files', async (format) => {
  const tensors = Object.entries(EVERY_DTYPE).filter(([dtype]) => format === 'ften' || dtype !== 'string');
  const seed = await saved(() => tensorsOf(Object.fromEntries(tensors)), { format, metadata: { key: 'value' } });
  await check(edits, fc.option(fc.nat(seed.length), { freq: 2 }), pieceSize, (changes, cut, pieceBytes) => {
    const bytes = edited(seed, changes, cut);
    return expectSurvival(format === 'ften' ? sealFten(bytes) : bytes, pieceBytes, { format });
  });
});

test('changed .ften files with quantised tensors', () => {
  const seed = readFileSync(join(__dirname, '../../data/version-2.ften'));
  return check(edits, pieceSize, (changes, pieceBytes) => {
    const bytes = Buffer.from(seed);
    for (const [position, byte] of changes) bytes[position % seed.readUInt32LE(0)] = byte;
    return expectSurvival(sealFten(bytes), pieceBytes, { format: 'ften' }, ['FORMAT', 'LIMIT', 'UNSUPPORTED']);
  });
});

test('changed IDX files', () => {
  const seeds = [Uint8Array, Int16Array, Float64Array].map((Type) => idxFile(Type.of(1, 2, 3, 4), [2, 1, 2]));
  const cut = fc.option(fc.nat(48), { freq: 2 });
  return check(
    fc.constantFrom(...seeds),
    edits,
    cut,
    fc.integer({ min: 5, max: 50 }),
    (seed, changes, end, pieceBytes) => expectSurvival(edited(seed, changes, end), pieceBytes, { format: 'idx' }),
  );
});

test('changed gzip files give the right values or a refusal', async () => {
  const { body, values } = await sampleFile({ count: 2, size: 30, format: 'safetensors' });
  const seeds = [0, 9].map((level) => gzipSync(body, { level }));
  const cut = fc.option(fc.nat(seeds[0].length), { freq: 2 });
  await check(fc.constantFrom(...seeds), edits, cut, pieceSize, async (seed, changes, end, pieceBytes) => {
    const before = usage();
    await expectLoaded(streamOf(edited(seed, changes, end), pieceBytes), values).catch((error) => {
      if (!(error instanceof TensorError && ['FORMAT', 'LIMIT'].includes(error.code))) throw error;
    });
    expect(usage()).toEqual(before);
  });
});

test('safetensors headers of any form', () => {
  const size = fc.oneof(
    { arbitrary: fc.nat(4), weight: 8 },
    { arbitrary: fc.constantFrom(-1, 0.5, 2 ** 32, 2 ** 53, 1e308), weight: 1 },
  );
  const orAny = (arbitrary) =>
    fc.oneof({ arbitrary, weight: 8 }, { arbitrary: fc.jsonValue({ maxDepth: 2 }), weight: 1 });
  const record = fc.record({
    dtype: orAny(fc.constantFrom('BOOL', 'U8', 'F16', 'F32', 'F4')),
    shape: orAny(fc.array(size, { maxLength: 3 })),
    data_offsets: orAny(fc.tuple(fc.oneof(fc.constant(0), size), size)),
  });
  const header = fc.dictionary(fc.constantFrom('a', '', '__proto__', '__metadata__'), orAny(record), { maxKeys: 2 });
  return check(header, fc.uint8Array({ maxLength: 4 }), pieceSize, (members, data, pieceBytes) =>
    expectSurvival(safetensorsFile(members, data), pieceBytes),
  );
});

test('any ranges that a server sends give the right values or an error', async () => {
  const { body, values } = await sampleFile({ format: 'safetensors', count: 6, size: 10_001 });
  const behaviour = fc.record({
    most: fc.integer({ min: 5000, max: 200_000 }),
    skew: fc.constantFrom(0, 0, 0, 0, 8),
    total: fc.constantFrom(body.length, body.length, '*', body.length + 1),
    ignoresRange: fc.constantFrom(false, false, false, false, true),
  });
  await check(
    fc.subarray(Object.keys(values)),
    fc.array(behaviour, { minLength: 1, maxLength: 4 }),
    async (names, behaviours) => {
      let count = 0;
      const fetch = async (_, { headers }) => {
        const { most, skew, total, ignoresRange } = behaviours[count++ % behaviours.length];
        const [, first, last] = /(\d+)-(\d*)/.exec(headers.range) ?? [];
        if (ignoresRange || !first) return new Response(streamOf(body, most));
        const start = Number(first) + skew;
        const end = Math.min(last ? Number(last) + 1 : Infinity, start + most, body.length);
        if (start >= end) return new Response(null, { status: 416 });
        return new Response(body.subarray(start, end), {
          status: 206,
          headers: { 'content-range': `bytes ${start}-${end - 1}/${total}` },
        });
      };
      await expectLoaded('store://file', values, { names, fetch }).catch((error) => {
        const isLying = behaviours.some(({ total }) => total > body.length);
        if (!(error instanceof TensorError && isLying)) throw error;
      });
    },
  );
});
