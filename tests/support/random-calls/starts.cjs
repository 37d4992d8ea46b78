// Valid arguments for the callees that chance alone would seldom satisfy. Changes start from these.
const { grad, Rng, Tensor } = require('flattensor');
const optim = require('flattensor/optim');

const { floats, indices, leaf, listOf, matrix, packed, recordOf, typed, value } = require('./arguments.cjs');

const image = floats(1, 8, 9, 9);
const volume = floats(1, 2, 3, 4, 4);
const heads = floats(1, 2, 3, 4);
const boxes = floats(2, 4);
const SQUARES = [matrix(3), matrix(20), matrix(20, 'complex64')];

const each = (entry, names, starts) => Object.fromEntries(names.split(' ').map((name) => [`${entry}.${name}`, starts]));
const recurrent = (gates) => [
  [floats(3, 1, 2), recordOf({ weight_ih_l0: floats(4 * gates, 2), weight_hh_l0: floats(4 * gates, 4) })],
];

/** Functions to transform, which take whatever they are given. The first has a chain that is long enough to wait. */
const ifTensor = (fn) => () => (x, y) => (x instanceof Tensor ? fn(x, y) : x);
const chain = ifTensor((x, y) => x.mul(y).add(x.T.T).tanh().sum(-1).exp());
const loss = ifTensor((x, y) => x.mul(y).sin().sum());
const rule = () => ({ forward: (x) => x.exp(), backward: (gradient, _, result) => gradient.mul(result) });

/** Starts for an optimiser and its members. Both halves of a property have one name, and a getter ignores its argument. */
function optimizerStarts(name) {
  const optimizer = (pool) => pool.add(new optim[name]([leaf(pool)]));
  const schedule = value([optim.warmupSchedule(2), optim.cosineSchedule(3)]);
  const groups = (pool) => [{ params: leaf(pool), lr: 0.5 }, { params: { w: leaf(pool) } }];
  return Object.entries({
    ...each(`optim.${name}`, 'groups currentLr stepCount zeroGrad stateDict dispose', [[optimizer]]),
    [`new optim.${name}`]: [
      [listOf(leaf), value({ lr: 0.1 })],
      [groups, () => ({ schedule: schedule() })],
    ],
    [`optim.${name}.lr`]: [[optimizer, value(0.1)]],
    [`optim.${name}.schedule`]: [[optimizer, schedule]],
    [`optim.${name}.step`]: [[optimizer], [optimizer, (pool) => [floats(2)(pool)]]],
    [`optim.${name}.loadStateDict`]: [[optimizer, (pool) => pool.add(optimizer(pool).stateDict())]],
  });
}

const STARTS = {
  'Tensor.cdist': [[floats(9, 10), floats(11, 10)]],
  'Tensor.convolve': [[floats(5), value([1, 2])]],
  'Tensor.interp': [[floats(2, 3), floats(4), value([1, 0, 3, 2])]],
  'Tensor.topk': [[floats(2, 3), value(2)]],
  'Tensor.bincount': [[indices]],
  'Tensor.scatterAdd': [[floats(2), indices, floats(2)]],
  'Tensor.backward': [[(pool) => pool.add(pool.add(leaf(pool).exp()).sum())]],
  concat: [[listOf(floats(2, 3)), value(1)]],
  einsum: [[value('ij,kj->ik'), floats(2, 3), floats(4, 3)]],
  fromBytes: [[value(new Uint8Array(8)), value({ shape: [2], dtype: 'int32' })]],
  'fft.stft': [[floats(2, 20), value({ nFft: 8, hopLength: 3 })]],
  'fft.istft': [[typed('complex64', 5, 4), value({ nFft: 8, length: 7 })]],
  'fft.melFilters': [[value({ sampleRate: 8000, nFft: 16, nMels: 3 })]],
  'nn.attention': [0, 0.5].map((dropout) => [heads, heads, heads, value({ causal: true, dropout })]),
  'nn.batchNorm': [[image, floats(8), floats(8)]],
  'nn.conv1d': [[floats(1, 2, 5), floats(3, 2, 2), floats(3)]],
  'nn.conv2d': [floats(8, 8, 3, 3), packed([8, 8, 3, 3]), packed([8, 8, 3, 3], { dtype: 'int8' })].map((weight) => [
    image,
    weight,
    floats(8),
    value({ padding: 1 }),
  ]),
  'nn.convTranspose1d': [[floats(1, 2, 5), floats(2, 3, 2)]],
  'nn.convTranspose2d': [[image, floats(8, 2, 2, 2), floats(2), value({ stride: 2 })]],
  'nn.crossEntropy': [[floats(2, 3), indices]],
  'nn.embedding': [floats(2, 3), packed([2, 3]), packed([2, 3], { dtype: 'int4', blockSize: 16 })].map((table) => [
    indices,
    table,
  ]),
  'nn.interpolate': [[image, value({ size: [4, 5], mode: 'bicubic' })]],
  'nn.linear': [floats(4, 3), packed([4, 3]), packed([4, 3], { dtype: 'int8' })].map((weight) => [
    floats(2, 3),
    weight,
  ]),
  'nn.maxPool1d': [[floats(1, 2, 5), value(2)]],
  'Tensor.requiresGrad': [[floats(2), value(true)]],
  ...each('Tensor', 'astype assertDtype', [[floats(2), value('float32')]]),
  'Tensor.asStrided': [[floats(6), value([2, 2]), value([1, 2])]],
  'Tensor.get': [[floats(2), value(1)]],
  'Tensor.reshape': [[floats(2, 3), value([3, 2])]],
  ...each('Tensor', 'put indexAdd', [[floats(2), indices, floats(2)]]),
  'Tensor.swapaxes': [[floats(2, 3), value(0), value(1)]],
  'Tensor.putAlongAxis': [[floats(2), indices, floats(2), value(0)]],
  'Tensor.maskedFill': [[floats(2), typed('bool', 2), value(1)]],
  'Rng.toJSON': [[() => new Rng(1)]],
  canCast: [[value('int8'), value('float32')]],
  customGrad: [[rule]],
  fromImageData: [[value({ data: new Uint8ClampedArray(8), width: 2, height: 1 })]],
  randint: [[value(0), value(5), value([3])]],
  'fuse()': [
    [chain, floats(70, 70), floats(70)],
    [chain, typed('complex64', 70, 70), value(2)],
    [ifTensor((x, y) => grad(loss())(x, y)), floats(70, 70), floats(70)],
  ],
  'grad()': [[loss, floats(2, 3), floats(3)]],
  'valueAndGrad()': [[loss, floats(2, 3), floats(3)]],
  'customGrad()': [[rule, floats(2, 3)]],
  ...each('nn', 'adaptiveAvgPool1d avgPool1d', [[floats(1, 2, 5), value(2)]]),
  ...each('nn', 'adaptiveAvgPool2d avgPool2d maxPool2d groupNorm', [[image, value(2)]]),
  ...each('nn', 'adaptiveAvgPool3d avgPool3d maxPool3d', [[volume, value(2)]]),
  ...each('nn', 'conv3d convTranspose3d', [[volume, floats(2, 2, 2, 2, 2)]]),
  ...each('nn', 'kaimingNormal kaimingUniform xavierNormal xavierUniform', [[value([2, 3])]]),
  'nn.affineGrid': [[floats(1, 2, 3), value([1, 1, 4, 4])]],
  'nn.gridSample': [[image, floats(1, 3, 3, 2)]],
  'nn.deformConv2d': [[image, floats(1, 8, 8, 8), floats(2, 8, 2, 2)]],
  'nn.boxIou': [[boxes, boxes]],
  'nn.nms': [[boxes, floats(2), value(0.5)]],
  'nn.batchedNms': [[boxes, floats(2), indices, value(0.5)]],
  'nn.roiAlign': [[image, (pool) => [boxes(pool)], value(2)]],
  'nn.rnn': recurrent(1),
  'nn.gru': recurrent(3),
  'nn.lstm': recurrent(4),
  'nn.pack': [undefined, 'int8', 'int4'].map((dtype) => [floats(9, 64), value({ dtype })]),
  ...each('nn.PackedWeight', 'unpack isDisposed dispose keep', [[packed([9, 64], { dtype: 'int4' })]]),
  ...each('optim', 'clipGradNorm clipGradValue', [[listOf(leaf), value(1)]]),
  ...each(
    'linalg',
    'cholesky cond det eig eigh eigvals eigvalsh inv matrixRank pinv qr slogdet svd svdvals',
    SQUARES.map((square) => [square]),
  ),
  ...each(
    'linalg',
    'lstsq solve',
    SQUARES.map((square) => [square, square]),
  ),
  ...each('linalg', 'outer polyval cross', [[floats(3), floats(3)]]),
  'linalg.solveTriangular': SQUARES.map((square) => [square, square, value({ upper: true })]),
  'linalg.polyfit': [[floats(5), floats(5), value(2)]],
  // The lengths take Stockham's passes and Bluestein's convolution.
  ...each('fft', 'fft ifft rfft irfft hfft ihfft fft2 rfft2 fftn irfftn', [[floats(3, 60)], [floats(3, 67)]]),
  ...Object.fromEntries(['SGD', 'Adam', 'AdamW'].flatMap(optimizerStarts)),
};

module.exports = { STARTS };
