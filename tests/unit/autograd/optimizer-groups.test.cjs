const { grad, tensor, tidy } = require('flattensor');
const optim = require('flattensor/optim');

const { expectClose, expectError, usage } = require('../../support/checks/expect.cjs');

const { Adam, clipGradNorm, clipGradValue, cosineSchedule, SGD, stepSchedule, warmupSchedule } = optim;
const leaf = (values) => tensor(values, { requiresGrad: true });
const namesOf = (optimizer) =>
  Object.keys(optimizer.stateDict()).flatMap((name) => /^optimizer\.(.*)\.steps$/.exec(name)?.[1] ?? []);

describe('nested parameters', () => {
  test('are named by their paths, and a tied one by its first', () => {
    const [a, b] = [leaf(1), leaf(2)];
    expect(namesOf(new SGD({ layers: [{ w: a }, { w: b }], head: a }))).toEqual(['layers.0.w', 'layers.1.w']);
    expect(namesOf(new SGD(new Set([a, [b]])))).toEqual(['0', '1.0']);
    expect(namesOf(new SGD(a))).toEqual(['0']);
    expectError(() => new SGD({ 'x.y': a, x: { y: b } }), 'ARGUMENT', /both give the name "x.y"/);
    expectError(() => new SGD({ x: [a, 3] }), 'ARGUMENT', /^SGD: .*got 3 at "x.1"/);
    const loop = [a];
    loop.push(loop);
    expectError(() => new SGD(loop), 'LIMIT');
  });

  test('step(gradients) moves as backward() and step() do, with tied weights, and leaves each grad alone', () => {
    const lossOf = ({ layers, tied }) => layers[0].w.mul(tied.sin()).mul(layers[1].params).sum();
    const [taped, plain] = [leaf, tensor].map((make) => {
      const w = make([1, -2]);
      return { layers: [{ w }, { params: make(3) }], tied: w };
    });
    const [first, second] = [taped, plain].map((model) => new Adam(model, { lr: 0.1 }));
    const before = usage();
    for (let step = 0; step < 4; ++step) {
      tidy(() => lossOf(taped).backward());
      first.step();
      first.zeroGrad();
      tidy(() => second.step(grad(lossOf)(plain)));
    }
    expect(usage()).toEqual(before);
    expectClose(plain.tied.toArray(), taped.tied.toArray());
    expectClose([plain.layers[1].params.item()], [taped.layers[1].params.item()]);

    taped.tied.grad = tensor([7, 8]);
    first.step(grad(lossOf)(taped));
    expect(taped.tied.grad.toArray()).toEqual([7, 8]);
  });

  test('gradients that do not fit change nothing', () => {
    const [a, b, one] = [tensor([1]), tensor([2]), tensor([1])];
    const optimizer = new SGD({ a, b });
    expectError(() => optimizer.step({ a: one }), 'ARGUMENT', /^step: .*lack "b"/);
    expectError(() => optimizer.step({ a: one, b: one, c: one }), 'ARGUMENT', /no parameter for the gradient "c"/);
    expectError(() => optimizer.step({ a: one, b: tensor(1) }), 'SHAPE', /"b" must have shape \[1\]/);
    expectError(() => optimizer.step({ a: one, b: tensor([1n]) }), 'DTYPE');
    expect([a.item(), optimizer.stepCount]).toEqual([1, 0]);
  });

  test('a step with gradients makes what was saved before it stale', () => {
    const x = leaf([1, 2]);
    const loss = x.square().sum();
    new SGD(x).step(tensor([1, 1]));
    expectError(() => loss.backward(), 'GRAD', /optimiser step/);
  });

  test("clipping takes trees and groups, and grad()'s results", () => {
    const [a, b] = [leaf([0]), leaf([0, 0])];
    [a.grad, b.grad] = [tensor([3]), tensor([4, 12])];
    expect(clipGradNorm([{ params: { a }, lr: 1 }, { params: [[b]] }], 26)).toBeCloseTo(13, 5);
    const gradients = grad(({ a, b }) => a.mul(3).add(b[0].dot(tensor([4, 12]))))({ a, b: [b] });
    expectError(() => clipGradNorm(gradients, 1), 'GRAD', /areGradients/);
    const before = usage();
    expect(clipGradNorm(gradients, 6.5, { areGradients: true })).toBeCloseTo(13, 5);
    clipGradValue(gradients, 5, { areGradients: true });
    expect(usage()).toEqual(before);
    expectClose([...gradients.a.toArray(), ...gradients.b[0].toArray()], [1.5, 2, 5]);
    expectError(() => clipGradValue(tensor([1]).asReadOnly(), 1, { areGradients: true }), 'READ_ONLY');
  });
});

describe('groups', () => {
  test('replace options, and take gradients in their own nesting', () => {
    const model = { a: tensor([1]), b: tensor([1]) };
    const groupsOf = ({ a, b }) => [{ params: [a] }, { params: [b], lr: 0.25, weightDecay: 0 }, { params: [] }];
    const optimizer = new SGD(groupsOf(model), { lr: 0.5, weightDecay: 1 });
    optimizer.step(groupsOf({ a: tensor([2]), b: tensor([2]) }));
    expect([model.a.item(), model.b.item()]).toEqual([-0.5, 0.5]);
    expectError(() => (optimizer.lr = 1), 'ARGUMENT', /different rates/);
    optimizer.groups[1].lr = 0.5;
    optimizer.lr = 2;
    expect(optimizer.groups.map(({ lr }) => lr)).toEqual([2, 2, 2]);
  });

  test('are told from layers that have a tensor named params', () => {
    const [a, b, c] = [leaf(1), leaf(2), leaf(3)];
    const layers = new SGD([{ params: a, lr: b }, { params: c }]);
    expect([layers.groups.length, namesOf(layers)]).toEqual([1, ['0.params', '0.lr', '1.params']]);
    const groups = new SGD([{ params: a }, { params: new Set([c]) }]);
    expect([groups.groups.length, namesOf(groups)]).toEqual([2, ['0.params', '1.params.0']]);
    expect(namesOf(new SGD({ params: { a } }))).toEqual(['params.a']);
  });

  test('refuse what makes no sense', () => {
    const [a, b] = [leaf(1), leaf(2)];
    const refuses = (groups, message) => expectError(() => new Adam(groups), 'ARGUMENT', message);
    refuses([{ params: [a] }, { params: { b, a }, lr: 1 }], /"0.params.0" and "1.params.a" are one tensor/);
    refuses([a, { params: b, lr: 1 }], /group 0 must be an object with params/);
    refuses([{ params: a, weight_decay: 1 }], /unknown option "weight_decay"/);
    refuses([{ params: a }, { params: b, lr: -1 }], /lr must be/);
    refuses([{ params: a, betas: [0.5, 1] }], /betas must be/);
    refuses([{ params: [], lr: 1 }], /at least one parameter/);
    const state = new Adam([a, b]).stateDict();
    const grouped = new Adam([{ params: a }, { params: b }]);
    expectError(() => grouped.loadStateDict(state), 'ARGUMENT', /no use for/);
  });
});

describe('schedules', () => {
  function ratesOf(schedule, count) {
    const optimizer = new SGD(leaf(1), { lr: 2, schedule });
    return Array.from({ length: count }, () => {
      const rate = optimizer.currentLr;
      optimizer.step();
      return rate;
    });
  }

  test('run in turn, and keep their last value', () => {
    expectClose(
      ratesOf([warmupSchedule(2), cosineSchedule(2, { endFactor: 0.25 })], 7),
      [0, 1, 2, 1.25, 0.5, 0.5, 0.5],
    );
    expectClose(ratesOf(warmupSchedule(2, { startFactor: 0.5 }), 4), [1, 1.5, 2, 2]);
    expectClose(ratesOf([warmupSchedule(0), stepSchedule(2, { gamma: 0.5 })], 5), [2, 2, 1, 1, 0.5]);
  });

  test('can be replaced on the way', () => {
    const optimizer = new SGD(leaf(1), { lr: 1 });
    optimizer.step();
    optimizer.schedule = warmupSchedule(4);
    expect(optimizer.currentLr).toBe(0.25);
  });

  test('refuse what makes no sense', () => {
    for (const steps of [0, 1.5, -1, '3'])
      expectError(() => cosineSchedule(steps), 'ARGUMENT', /^cosineSchedule: steps/);
    expectError(() => stepSchedule(1, { gamma: NaN }), 'ARGUMENT', /gamma must be/);
    expectError(() => warmupSchedule(1, { from: 0 }), 'ARGUMENT', /unknown option/);
    for (const schedule of [() => 1, null, {}, [stepSchedule(1), cosineSchedule(1)]]) {
      expectError(() => new SGD(leaf(1), { schedule }), 'ARGUMENT', /^SGD: /);
    }
    const optimizer = new SGD(leaf(1), { schedule: warmupSchedule(4) });
    const state = { ...optimizer.stateDict(), 'optimizer.schedule': tensor([[7, 1, 1]]) };
    expectError(() => optimizer.loadStateDict(state), 'ARGUMENT', /kind must be/);
  });
});
