// Where finite differences cannot say what a gradient is (at kinks, ties and zeros), it is PyTorch's.
const { where } = require('flattensor');
const nn = require('flattensor/nn');
const { compareGradients } = require('./oracle.cjs');

const KINKS = [[-30, -3, -1, -0, 0, 0.5, 1, 3, 20, 30]];
const PAIRS = [
  [1, 2, 0, 0, -1, 3, 0],
  [1, 1, 0, 2, -1, 4, -2],
];
const TIES = [
  [
    [1, 5, 5, 2],
    [3, 3, 3, 3],
    [0, 0, 0, 0],
    [2, 0, 4, 0],
    [2, 3, 0, 4],
  ],
];
const WITH_NAN = [
  [
    [1, NaN, 3],
    [2, 7, 7],
  ],
];
const LOGITS = [
  [1, -2, 0.5],
  [900, 901, -900],
  [0, 0, 0],
  [-3, 2, 2],
];
const SHARES = [
  [1, 0, 0],
  [0.2, 0.8, 0],
  [0.3, 0.3, 0.4],
  [0, 0.5, 0.5],
];
const WEIGHT = { constant: [0.5, 2, 1] };

const OPS = [
  ['a.relu()', (a) => a.relu(), KINKS],
  ['a.abs()', (a) => a.abs(), KINKS],
  ['a.sign() + a.floor() + a.round()', (a) => a.sign().add(a.floor()).add(a.round()), KINKS],
  ['a.sigmoid()', (a) => a.sigmoid(), KINKS],
  ['a.tanh()', (a) => a.tanh(), KINKS],
  ['F.leaky_relu(a, 0.2)', (a) => nn.leakyRelu(a, { negativeSlope: 0.2 }), KINKS],
  ['F.elu(a, 0.5)', (a) => nn.elu(a, { alpha: 0.5 }), KINKS],
  ['F.hardswish(a)', (a) => nn.hardswish(a), KINKS],
  ['F.relu6(a)', (a) => nn.relu6(a), KINKS],
  // The gradient of F.hardsigmoid is the float32 nearest to 1/6, even in float64.
  ['F.relu6(a + 3) / 6', (a) => nn.hardsigmoid(a), KINKS],
  ['F.softplus(a)', (a) => nn.softplus(a), KINKS],
  ['F.silu(a)', (a) => nn.silu(a), KINKS],
  ['F.gelu(a)', (a) => nn.gelu(a), KINKS],
  ['F.gelu(a, approximate="tanh")', (a) => nn.gelu(a, { approximate: 'tanh' }), KINKS],
  ['a.clamp(-1, 1)', (a) => a.clip(-1, 1), KINKS],
  ['a.clamp(min=b)', (a, b) => a.clip(b, null), PAIRS],
  ['a.clamp(max=b)', (a, b) => a.clip(null, b), PAIRS],
  ['a.sqrt()', (a) => a.sqrt(), [[0, 4]]],
  ['a.log()', (a) => a.log(), [[0, 4]]],
  ['a.nan_to_num(1, 2, 3)', (a) => a.nanToNum({ nan: 1, posinf: 2, neginf: 3 }), [[NaN, Infinity, -Infinity, 1]]],
  ['a ** 0 + a ** 1 + a ** 2 + a ** 3', (a) => a.pow(0).add(a.pow(1)).add(a.pow(2)).add(a.pow(3)), KINKS],
  [
    'a ** b',
    (a, b) => a.pow(b),
    [
      [0, 0, 0, 2, -2],
      [0, 1, 2, 0, 2],
    ],
  ],
  ['a.maximum(b)', (a, b) => a.maximum(b), PAIRS],
  ['a.minimum(b)', (a, b) => a.minimum(b), PAIRS],
  [
    'a.maximum(b) + a.minimum(b)',
    (a, b) => a.maximum(b).add(a.minimum(b)),
    [
      [NaN, 1],
      [1, NaN],
    ],
  ],
  ['a.atan2(b)', (a, b) => a.atan2(b), PAIRS],
  [
    'a.hypot(b)',
    (a, b) => a.hypot(b),
    [
      [3, 0, -1],
      [4, 2, 0],
    ],
  ],
  ['a.copysign(b)', (a, b) => a.copysign(b), PAIRS],
  [
    'a.logaddexp(b)',
    (a, b) => a.logaddexp(b),
    [
      [1, 900, -Infinity],
      [1, -900, 2],
    ],
  ],
  [
    'a.remainder(b)',
    (a, b) => a.mod(b),
    [
      [4, -7, 7],
      [2, 3, -3],
    ],
  ],
  ['torch.where(a > b, a, b)', (a, b) => where(a.gt(b), a, b), PAIRS],
  ['a.amax(1)', (a) => a.max(1), TIES],
  ['a.amin(0)', (a) => a.min(0), TIES],
  ['a.max()', (a) => a.max(), TIES],
  ['a.max() * 1', (a) => a.max(), WITH_NAN],
  ['a.nansum(1) + a.nanmean(1)', (a) => a.nansum(1).add(a.nanmean(1)), WITH_NAN],
  ['a.prod(1)', (a) => a.prod(1), TIES],
  ['a.cumprod(1)', (a) => a.cumprod(1), TIES],
  ['a.norm(dim=1)', (a) => a.norm(1), TIES],
  ['a.norm(1, dim=1)', (a) => a.norm(1, { ord: 1 }), TIES],
  ['a.norm(3, dim=1)', (a) => a.norm(1, { ord: 3 }), TIES],
  ['a.norm(inf, dim=1)', (a) => a.norm(1, { ord: Infinity }), TIES],
  ['a.std(1, correction=0)', (a) => a.std(1), TIES],
  ['a.sort(dim=1, stable=True).values', (a) => a.sort(1), TIES],
  ['a.softmax(0)', (a) => a.softmax(0), [[1000, 1000, -Infinity]]],
  ['a.logsumexp(0)', (a) => a.logsumexp(0), [[10, 10, -Infinity]]],
  ['F.max_pool2d(a[None], 2, 1)', (a) => nn.maxPool2d(a.expandDims(0), 2, { stride: 1 }), TIES],
];

const LOSSES = ['mean', 'sum', 'none'].flatMap((reduction) => {
  const loss = (torchName, ours) => (torchOptions, options, inputs) => [
    `F.${torchName}(a, b, reduction="${reduction}"${torchOptions})`,
    (a, b, ...rest) => ours(a, b, { reduction, ...options(...rest) }),
    inputs,
  ];
  const entropy = loss('cross_entropy', nn.crossEntropy);
  const binary = loss('binary_cross_entropy_with_logits', nn.binaryCrossEntropyWithLogits);
  const none = () => ({});
  const smoothed = (weight) => ({ weight, labelSmoothing: 0.25 });
  return [
    entropy('', none, [LOGITS, { classes: [2, 0, -100, 1] }]),
    entropy('', none, [[1, 2, -Infinity], { classes: 1 }]),
    entropy('', none, [LOGITS, SHARES]),
    entropy(', weight=c', (weight) => ({ weight }), [
      [LOGITS, SHARES],
      {
        classes: [
          [3, 0, 1],
          [2, 2, 0],
        ],
      },
      { constant: [1, 2, 3, 4] },
    ]),
    entropy(', weight=c, ignore_index=1', (weight) => ({ weight, ignoreIndex: 1 }), [
      LOGITS,
      { classes: [2, 0, 1, 0] },
      WEIGHT,
    ]),
    entropy(', label_smoothing=0.25', smoothed, [LOGITS, { classes: [2, 0, -100, 1] }]),
    entropy(', weight=c, label_smoothing=0.25', smoothed, [LOGITS, { classes: [2, 0, -100, 1] }, WEIGHT]),
    entropy(', weight=c, label_smoothing=0.25', smoothed, [LOGITS, SHARES, WEIGHT]),
    entropy('', none, [LOGITS, { classes: [-100, -100, -100, -100] }]),
    loss('mse_loss', nn.mseLoss)('', none, [LOGITS, SHARES]),
    binary('', none, [LOGITS, SHARES]),
    binary(', weight=c, pos_weight=d', (weight, posWeight) => ({ weight, posWeight }), [
      LOGITS,
      SHARES,
      WEIGHT,
      { constant: [3, 1, 0.5] },
    ]),
  ];
});

compareGradients([...OPS, ...LOSSES]);
