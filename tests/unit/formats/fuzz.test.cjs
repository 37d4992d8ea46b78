// Damaged files give tensors or a TensorError, and leak nothing.
const fc = require('fast-check');
const { unzipSync } = require('fflate');
const { load, loadWeights, TensorError } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { usage } = require('../../support/checks/expect.cjs');
const { check } = require('../../support/checks/fuzzing.cjs');
const cntk = require('../../support/files/cntk-files.cjs');
const { saved, streamOf } = require('../../support/files/files.cjs');
const { bytes, u32 } = require('../../support/files/foreign-files.cjs');
const { DTYPES_OF, sampleTensor } = require('../../support/files/foreign-tensors.cjs');
const {
  GGUF_ENCODINGS,
  ggufFile,
  randomBlocks,
  sampleOf,
  splitKeys,
  value,
} = require('../../support/files/gguf-files.cjs');
const gob = require('../../support/files/gob-files.cjs');
const { NUMPY_SAMPLES, zipOf } = require('../../support/files/numpy-files.cjs');
const torch = require('../../support/files/torch-files.cjs');
const { EXTERNAL_DATA, SAMPLE_MODELS } = require('../../support/onnx/samples.cjs');

const singles = (format) =>
  Promise.all(DTYPES_OF[format].map((dtype) => saved(() => sampleTensor(dtype, [2, 3]), { format })));
const several = (format, dtypes) =>
  saved(() => Object.fromEntries(dtypes.map((dtype) => [dtype, sampleTensor(dtype, [2, 3])])), { format });

const SEEDS = {
  npy: async () => [...(await singles('npy')), ...Object.values(NUMPY_SAMPLES), bytes(Object.values(NUMPY_SAMPLES))],
  graphpipe: () => singles('graphpipe'),
  async npz() {
    const stored = await several('npz', ['int16', 'string']);
    const mixed = { ...NUMPY_SAMPLES, 'notes.txt': bytes('hi') };
    return [stored, zipOf(unzipSync(stored)), zipOf(mixed), zipOf(mixed, 0)];
  },
  async cntk() {
    const model = (values) => cntk.model([['Parameter1', 'w', true, cntk.array([2, 1], values)]]);
    return [
      await several('cntk', DTYPES_OF.cntk),
      model(u32(1, 2)),
      bytes('ktnc', u32(model().length), model(), u32(1, 2)),
    ];
  },
  onnx: () => SAMPLE_MODELS,
  async spago() {
    const [single, double] = await singles('spago');
    return [single, double, gob.modelOf(single, [double, undefined])];
  },
};

const TOKENS = [
  [0],
  [1],
  [0x7f],
  [0x80],
  [0xff],
  u32(-1),
  u32(2 ** 31),
  Array(9).fill(0xff),
  '(',
  '9',
  '-',
  'True ',
  '>',
  'U',
  'S',
];
const patch = fc.oneof(fc.uint8Array({ minLength: 1, maxLength: 2 }), fc.constantFrom(...TOKENS));
/** Mostly overwrites, which leave the offsets and lengths around them sound. */
const edit = fc.record({ at: fc.noBias(fc.nat()), patch, growth: fc.constantFrom(0, 0, 0, 0, 0, 0, 1, -3) });

function damage(file, { at, patch, growth }) {
  const [start, added] = [at % (file.length || 1), bytes(patch)];
  return bytes(file.subarray(0, start), added, file.subarray(start + added.length - growth));
}

/** `open(file, flag)` gives something to dispose, or fails with one of the codes. */
async function expectSurvival(seeds, open, codes) {
  const before = usage();
  const outcomes = new Set();
  const survives = async (seed, edits, flag) => {
    try {
      (await open(edits.reduce(damage, seed), flag)).dispose();
      outcomes.add('loaded');
    } catch (error) {
      // A damaged model may refer to other files, which it was not given.
      const isMissingData = error.code === 'ARGUMENT' && /no URL or path|it is part \d+ of/.test(error.message);
      if (!(error instanceof TensorError) || !(codes.includes(error.code) || isMissingData)) throw error;
      outcomes.add('refused');
    }
    return usage().tensors === before.tensors && usage().bytes === before.bytes;
  };
  const edits = fc.array(edit, { minLength: 1, maxLength: 4 });
  await check(fc.constantFrom(...seeds), edits, fc.boolean(), survives);
  expect([...outcomes].sort()).toEqual(['loaded', 'refused']);
}

const options = { externalData: EXTERNAL_DATA };

test.each(Object.keys(SEEDS))('%s', async (format) => {
  const open = (file, isNamed) => load(file, isNamed ? { ...options, format } : options);
  await expectSurvival(await SEEDS[format](), open, ['FORMAT', 'LIMIT']);
});

test('npy from a stream', async () => {
  const open = (file, isCast) => load(streamOf(file, 23), { format: 'npy', dtype: isCast ? 'float64' : undefined });
  await expectSurvival(await SEEDS.npy(), open, ['FORMAT', 'LIMIT']);
});

test('gguf', () => {
  const metadata = {
    'general.alignment': value.u32(32),
    words: value.list(8, ['a', 'é'].map(value.text)),
    nested: value.list(9, [value.list(2, [value.u16(1)])]),
    ...splitKeys(0, 1, 3),
  };
  const tensors = { a: sampleOf('Q4_0', [2, 32]), b: sampleOf('F32', [2, 1]), c: sampleOf('Q8_0', [32]) };
  const seeds = [
    ggufFile(tensors, metadata),
    ggufFile(GGUF_ENCODINGS.map((type) => [type, randomBlocks(type, [1, 1, 256])])),
  ];
  const open = (file, isPacked) => (isPacked ? loadWeights(streamOf(file, 23)) : load(file));
  return expectSurvival(seeds, open, ['FORMAT', 'LIMIT', 'UNSUPPORTED']);
});

describe('torch', () => {
  const { called, instance, raw, tensorOf } = torch;
  const numbers = Float32Array.of(1, 2, 3, 4, 5, 6);
  const checkpoint = {
    a: [tensorOf(numbers), tensorOf(numbers, { shape: [2, 2], strides: [1, 3], offset: 1 }), 0.5, 'text'],
    b: tensorOf(Uint8Array.of(1, 2, 3, 4), { dtype: 'float8_e5m2', flags: { neg: true } }),
    c: instance('a.B', { _parameters: { w: tensorOf(Int32Array.of(7)) }, _buffers: {}, _modules: {}, n: 1n }),
    d: called('numpy.core.multiarray.scalar', called('numpy.dtype', 'i1'), called('_codecs.encode', 'a')),
  };
  const open = (file, isStream) =>
    load(isStream ? streamOf(file, 23) : file, isStream ? undefined : { dtype: 'float64' });

  // With no checksums, damage reaches what lies behind them.
  test.each([
    ['zip', [torch.torchFile(checkpoint, { hasCrcs: false }), torch.torchFile(checkpoint, { isWide: true })]],
    ['legacy', [torch.legacyFile(checkpoint)]],
    ['script', [torch.scriptFile(checkpoint, { constants: [tensorOf(numbers)] })]],
  ])('%s', (_, seeds) => expectSurvival(seeds, open, ['FORMAT', 'LIMIT']));

  test('any pickle instructions', async () => {
    const before = usage();
    const names = [
      ...['tensor_v2', 'tensor_v3', 'parameter', 'qtensor'].map((name) => `torch._utils._rebuild_${name}`),
      ...['torch._tensor._rebuild_from_type_v2', 'collections.OrderedDict', 'torch.device', 'torch.Size'],
      ...['numpy.core.multiarray.scalar', '_codecs.encode', '__torch__.Module', 'os.system', 'torch.uint16'],
    ];
    const operand = fc.constantFrom(
      ...names.map(torch.named),
      ...Object.values(checkpoint),
      torch.storageOf(numbers),
      0,
      1,
      'a',
    );
    const instruction = fc.oneof(
      operand.map((value) => ({ value })),
      fc.constantFrom(...'()0122NQRRR]abeostu}\x81\x85\x85\x86\x87\x8f\x90\x91\x92\x93\x94'),
    );
    await check(fc.array(instruction, { maxLength: 24, size: 'max' }), fc.boolean(), async (instructions, isStream) => {
      // Operands come first, so that more of the instructions find what they need.
      const pickle = raw('(]}N(]}', ...instructions);
      const outcome = await open(torch.torchFile(pickle), isStream).catch((error) => error);
      if (outcome.tensors) outcome.dispose();
      else if (!(outcome instanceof TensorError)) throw outcome;
      return usage().tensors === before.tensors && usage().bytes === before.bytes;
    });
  });
});

test('loadOnnx', () => {
  const open = (file, isStream) => loadOnnx(isStream ? streamOf(file, 23) : file, options);
  return expectSurvival(SAMPLE_MODELS, open, ['FORMAT', 'LIMIT', 'UNSUPPORTED', 'SHAPE', 'DTYPE']);
});
