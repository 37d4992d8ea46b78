const { join } = require('node:path');

const { load, Rng, save, tensor, tidy, uniform } = require('flattensor');
const { Adam, AdamW, cosineSchedule, SGD, stepSchedule, warmupSchedule } = require('flattensor/optim');

const { expectClose, usage } = require('../../support/checks/expect.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

/** Descends on the sum of squares, and gives the weight's values. */
function train(optimizer, w, steps) {
  for (let step = 0; step < steps; ++step) {
    optimizer.zeroGrad();
    tidy(() => w.square().sum().backward());
    optimizer.step();
  }
  return w.toArray();
}

test.each([
  ['AdamW', AdamW, { betas: [0.5, 0.75], eps: 0.01, weightDecay: 0.25 }, undefined],
  ['Adam', Adam, { weightDecay: 0.5 }, { betas: [0.1, 0.2] }],
  ['SGD with momentum', SGD, { momentum: 0.5, nesterov: true, weightDecay: 0.25 }, undefined],
  ['plain SGD', SGD, {}, { momentum: 0.9 }],
])('%s resumes with the same bits, whatever options the new one had', async (_, Optimizer, options, others) => {
  const before = usage();
  const w = tensor([1, -2, 3], { requiresGrad: true });
  const optimizer = new Optimizer({ w }, { lr: 0.1, ...options });
  train(optimizer, w, 3);
  const state = optimizer.stateDict();
  const file = await load(await save({ w, ...state }));
  const resumed = new Optimizer({ w: file.tensors.w }, others);
  resumed.loadStateDict(file.tensors);
  expect(train(resumed, file.tensors.w, 3)).toEqual(train(optimizer, w, 3));
  for (const each of [w, optimizer, file, resumed, ...Object.values(state)]) each.dispose();
  expect(usage()).toEqual(before);
});

// Each sample was saved after two steps from [1, -2, 3]. The values after a third are from a float64 loop.
test.each([
  ['adamw', AdamW, { betas: [0.5, 0.75], weightDecay: 0.25 }, [0.5550188, -1.4596756, 2.3675825]],
  ['sgd', SGD, { momentum: 0.5 }, [0.171875, -0.34375, 0.515625]],
])("a state of %s that has no options takes the constructor's", async (name, Optimizer, options, expected) => {
  const file = await load(join(__dirname, `../../data/${name}-state-1.ften`));
  const { w } = file.tensors;
  const optimizer = new Optimizer({ w }, options);
  optimizer.loadStateDict(file.tensors);
  expectClose(train(optimizer, w, 1), expected);
  const [restored, fresh] = [new Rng(JSON.parse(file.metadata.rng)), new Rng(7)];
  tidy(() => {
    uniform(2, { rng: fresh });
    expect(uniform(2, { rng: restored }).toArray()).toEqual(uniform(2, { rng: fresh }).toArray());
  });
  for (const each of [optimizer, file]) each.dispose();
});

// These hold their options, but no schedule and no count of steps.
test.each([
  ['adamw', AdamW, [0.6398211, -1.5640955, 2.4902139]],
  ['sgd', SGD, [0.171875, -0.34375, 0.515625]],
])("a state of %s that has no schedule goes on in the constructor's", async (name, Optimizer, expected) => {
  const file = await load(join(__dirname, `../../data/${name}-state-2.ften`));
  const { w } = file.tensors;
  const optimizer = new Optimizer({ w }, { schedule: stepSchedule(2, { gamma: 0.5 }) });
  optimizer.loadStateDict(file.tensors);
  expect([optimizer.stepCount, optimizer.currentLr]).toEqual([2, optimizer.lr / 2]);
  optimizer.lr *= 2;
  expectClose(train(optimizer, w, 1), expected);
  for (const each of [optimizer, file]) each.dispose();
});

test('a new process goes on with the rates and the bits of groups under a schedule', async () => {
  const run = ({ tidy }, optimizer, a, b) =>
    Array.from({ length: 9 }, () => {
      optimizer.zeroGrad();
      tidy(() => a.square().sum().mul(b).backward());
      optimizer.step();
      return [...optimizer.groups.map(({ currentLr }) => currentLr), ...a.toArray(), b.item()];
    });
  const [a, b] = [[1, -2], 3].map((values) => tensor(values, { requiresGrad: true }));
  const schedule = [warmupSchedule(12, { startFactor: 0.1 }), cosineSchedule(4, { endFactor: 0.3 }), stepSchedule(1)];
  const groups = [{ params: { a } }, { params: [b], lr: 0.003, momentum: 0.5 }];
  const optimizer = new SGD(groups, { lr: 0.01, schedule });
  // A step with no gradients counts for the schedule, and for no parameter.
  optimizer.step();
  run({ tidy }, optimizer, a, b);
  const bytes = [...(await save({ a, b, ...optimizer.stateDict() }))];

  const resume = async (ft, start, { bytes, source }) => {
    await start();
    const { tensors } = await ft.load(Uint8Array.from(bytes));
    const resumed = new (require('flattensor/optim').SGD)([{ params: { a: tensors.a } }, { params: [tensors.b] }]);
    resumed.loadStateDict(tensors);
    return eval(source)(ft, resumed, tensors.a, tensors.b);
  };
  expect(inFreshProcess(resume, { bytes, source: String(run) })).toEqual(run({ tidy }, optimizer, a, b));
});
