const { noGrad } = require('flattensor');
const { mseLoss } = require('flattensor/nn');
const { Adam, AdamW, clipGradNorm, clipGradValue, SGD } = require('flattensor/optim');
const { seededValues } = require('../../support/checks/expect.cjs');
const { compareWithTorch } = require('./oracle.cjs');

const STEPS = 20;
const DECAY = 0.95;

const matrix = (rows, columns, seed) =>
  Array.from({ length: rows }, (_, row) => [...seededValues(columns, seed + row)]);
const INPUTS = [
  { constant: matrix(6, 5, 10) },
  { constant: matrix(6, 7, 20) },
  matrix(5, 7, 30),
  matrix(1, 7, 40),
  0.5,
];

const NO_CLIP = ['None', () => undefined];
const CASES = [
  ['SGD(parameters)', SGD, undefined],
  ['SGD(parameters, 0.3, weight_decay=0.1)', SGD, { lr: 0.3, weightDecay: 0.1 }],
  ['SGD(parameters, 0.3, 0.9)', SGD, { lr: 0.3, momentum: 0.9 }],
  [
    'SGD(parameters, 0.3, 0.8, weight_decay=0.05, nesterov=True)',
    SGD,
    { lr: 0.3, momentum: 0.8, weightDecay: 0.05, nesterov: true },
  ],
  ['Adam(parameters)', Adam, undefined],
  ['Adam(parameters, 0.05, (0.7, 0.9), 1e-3, 0.1)', Adam, { lr: 0.05, betas: [0.7, 0.9], eps: 1e-3, weightDecay: 0.1 }],
  ['AdamW(parameters, 0.05)', AdamW, { lr: 0.05 }],
  ['AdamW(parameters, 0.05, weight_decay=0.5)', AdamW, { lr: 0.05, weightDecay: 0.5 }],
  ...[
    ['torch.nn.utils.clip_grad_norm_(parameters, 0.2)', (all) => clipGradNorm(all, 0.2)],
    ['torch.nn.utils.clip_grad_norm_(parameters, 0.8, 1)', (all) => clipGradNorm(all, 0.8, { normType: 1 })],
    ['torch.nn.utils.clip_grad_norm_(parameters, 0.1, inf)', (all) => clipGradNorm(all, 0.1, { normType: Infinity })],
    ['torch.nn.utils.clip_grad_value_(parameters, 0.02)', (all) => clipGradValue(all, 0.02)],
  ].map((clip) => ['SGD(parameters, 1)', SGD, { lr: 1 }, clip]),
];

compareWithTorch(
  CASES.map(([torchOptimizer, Optimizer, options, [torchClip, clip] = NO_CLIP]) => ({
    name: `${torchOptimizer} clipped by ${torchClip}`,
    inputs: INPUTS,
    question: { optimizer: `torch.optim.${torchOptimizer}`, clip: torchClip, steps: STEPS, decay: DECAY },
    run(x, y, ...parameters) {
      const [weight, bias, late] = parameters;
      const optimizer = new Optimizer(parameters, options);
      return Array.from({ length: STEPS }, (_, step) => {
        optimizer.zeroGrad();
        const prediction = x.matmul(weight).add(bias).tanh();
        mseLoss(step % 2 === 1 ? prediction.mul(late) : prediction, y).backward();
        clip(parameters);
        optimizer.step();
        optimizer.lr *= DECAY;
        return noGrad(() => parameters.map((each) => each.clone()));
      }).flat();
    },
  })),
);
