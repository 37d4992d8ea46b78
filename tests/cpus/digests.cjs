// Prints, as JSON, this CPU's features and a digest of the baseline binary's results for each op and layer.
const { createHash } = require('node:crypto');

const flattensor = require('flattensor');
const nn = require('flattensor/nn');

const { ROWS } = require('../cases/index.cjs');
const { callLayer, cases, titleOf } = require('../support/layers/layer-cases.cjs');
const { seededTensor } = require('../support/layers/layer-inputs.cjs');
const { questionsFor, tensorsIn } = require('../support/numpy/questions.cjs');
const { inLayout } = require('../support/numpy/values.cjs');
const { cpuFeatures } = require('../support/runtime/cpu-features.cjs');

const { categorical, init, normal, permutation, randint, Rng, TensorError, tidy, uniform } = flattensor;

/** A copy of the elements, with the sign of each NaN cleared: x86 sets it on those that it computes, and Arm does not. */
function bytesOf(tensor) {
  if (tensor.dtype === 'string') return JSON.stringify(tensor.toArray());
  const values = tensor.toTypedArray();
  const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  for (let index = 0; index < values.length; index++) {
    if (Number.isNaN(values[index])) bytes[(index + 1) * values.BYTES_PER_ELEMENT - 1] &= 0x7f;
  }
  return bytes;
}

function digestOf(jobs) {
  const hash = createHash('sha256');
  for (const job of jobs) {
    tidy(() => {
      for (const result of job()) hash.update(bytesOf(result));
    });
  }
  return hash.digest('hex');
}

const opJobs = (row) =>
  questionsFor(row).map(({ inputs }) => () => {
    try {
      return tensorsIn(row.call(...inputs.map((input) => inLayout(input, 'contiguous'))));
    } catch (error) {
      // The questions include dtypes and shapes that the op refuses.
      if (error instanceof TensorError) return [];
      throw error;
    }
  });

function layerInput({ shape, fill, scale = 1, learns = false }, position) {
  const values = seededTensor(shape, position + 1);
  if (fill === 'bool') return values.lt(0.4);
  if (fill === 'digits') return values.abs().mul(10).astype('int32');
  const input = fill === 'positive' ? values.add(1.5) : values.mul(scale);
  input.requiresGrad = learns;
  return input;
}

/** A layer's result and its gradients. */
const layerJob = (layerCase) => () => {
  const inputs = [];
  const result = callLayer(
    nn,
    layerCase,
    (description, position) => (inputs[position] = layerInput(description, position)),
  );
  if (result.requiresGrad) result.backward(seededTensor(result.shape, 50));
  return [result, ...inputs.flatMap((input) => input.grad ?? [])];
};

const packedJob = (options) => () => [
  ...[1, 13].map((rows) => nn.linear(seededTensor([rows, 601]), nn.pack(seededTensor([67, 601], 2), options))),
  nn.conv2d(seededTensor([1, 33, 17, 19]), nn.pack(seededTensor([35, 33, 3, 3], 2), options), null, { padding: 1 }),
];

function randomJob() {
  const rng = new Rng(7);
  return [
    ...['float32', 'float64'].flatMap((dtype) => [uniform, normal].map((draw) => draw([10_007], { dtype, rng }))),
    randint(-5, 1000, [1009], { rng }),
    permutation(1009, { rng }),
    categorical(seededTensor([50, 101]), { samples: 9, rng }),
  ];
}

init({ simd: 'baseline' }).then(() => {
  const jobs = [
    // The other rows draw from a generator that has no seed.
    ...ROWS.filter((row) => row.numpy).map((row) => [row.name, opJobs(row)]),
    ...cases.map((layerCase) => [titleOf(layerCase), [layerJob(layerCase)]]),
    ['packed float32', [packedJob({})]],
    ['packed int8', [packedJob({ dtype: 'int8' })]],
    ['packed int4', [packedJob({ dtype: 'int4' })]],
    ['random', [randomJob]],
  ];
  const digests = jobs.map(([name, list]) => `${name}: ${digestOf(list)}`);
  console.log(JSON.stringify({ cpu: cpuFeatures(), digests }));
});
