const { noGrad } = require('flattensor');
const { mseLoss } = require('flattensor/nn');
const {
  Adam,
  AdamW,
  clipGradNorm,
  clipGradValue,
  cosineSchedule,
  SGD,
  stepSchedule,
  warmupSchedule,
} = require('flattensor/optim');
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

/** Groups in PyTorch's words, and in ours. */
const GROUPS = [
  [
    `SGD([{'params': parameters[:1], 'momentum': 0}, {'params': parameters[1:], 'lr': 0.1, 'nesterov': True, 'weight_decay': 0.2}], 0.3, 0.9)`,
    SGD,
    { lr: 0.3, momentum: 0.9 },
    [{ momentum: 0 }, { lr: 0.1, nesterov: true, weightDecay: 0.2 }],
  ],
  [
    `AdamW([{'params': parameters[:1], 'betas': (0.5, 0.8)}, {'params': parameters[1:], 'lr': 0.01, 'eps': 0.01, 'weight_decay': 0}], 0.05, weight_decay=0.3)`,
    AdamW,
    { lr: 0.05, weightDecay: 0.3 },
    [{ betas: [0.5, 0.8] }, { lr: 0.01, eps: 0.01, weightDecay: 0 }],
  ],
];
const SCHEDULES = [
  ['None', undefined],
  ['S.LinearLR(optimizer, 0.25, total_iters=7)', warmupSchedule(7, { startFactor: 0.25 })],
  [`S.CosineAnnealingLR(optimizer, ${STEPS})`, cosineSchedule(STEPS)],
  ['S.StepLR(optimizer, 6)', stepSchedule(6)],
  [
    'S.SequentialLR(optimizer, [S.LinearLR(optimizer, 0.1, total_iters=5), S.CosineAnnealingLR(optimizer, 15)], [5])',
    [warmupSchedule(5, { startFactor: 0.1 }), cosineSchedule(15)],
  ],
  [
    'S.SequentialLR(optimizer, [S.LinearLR(optimizer, 0.5, total_iters=4), S.StepLR(optimizer, 3, 0.7)], [4])',
    [warmupSchedule(4, { startFactor: 0.5 }), stepSchedule(3, { gamma: 0.7 })],
  ],
];

function trainingCase(torchOptimizer, create, [torchClip, clip] = NO_CLIP, scheduler = 'None') {
  return {
    name: `${torchOptimizer} clipped by ${torchClip}, scheduled by ${scheduler}`,
    inputs: INPUTS,
    question: { optimizer: `torch.optim.${torchOptimizer}`, clip: torchClip, scheduler, steps: STEPS, decay: DECAY },
    run(x, y, ...parameters) {
      const [weight, bias, late] = parameters;
      const optimizer = create(parameters);
      return Array.from({ length: STEPS }, (_, step) => {
        optimizer.zeroGrad();
        const prediction = x.matmul(weight).add(bias).tanh();
        mseLoss(step % 2 === 1 ? prediction.mul(late) : prediction, y).backward();
        clip(parameters);
        optimizer.step();
        if (scheduler === 'None') for (const group of optimizer.groups) group.lr *= DECAY;
        return noGrad(() => parameters.map((each) => each.clone()));
      }).flat();
    },
  };
}

compareWithTorch([
  ...CASES.map(([name, Optimizer, options, clip]) => trainingCase(name, (all) => new Optimizer(all, options), clip)),
  ...GROUPS.flatMap(([name, Optimizer, options, [first, second]]) =>
    SCHEDULES.map(([scheduler, schedule]) => {
      const groupsOf = ([weight, bias, late]) => [
        { params: weight, ...first },
        { params: { bias, more: [late] }, ...second },
      ];
      return trainingCase(name, (all) => new Optimizer(groupsOf(all), { ...options, schedule }), NO_CLIP, scheduler);
    }),
  ),
  trainingCase(
    'SGD(parameters, 0.5)',
    (all) => new SGD(all, { lr: 0.5, schedule: cosineSchedule(STEPS, { endFactor: 0.2 }) }),
    NO_CLIP,
    `S.CosineAnnealingLR(optimizer, ${STEPS}, 0.1)`,
  ),
]);
