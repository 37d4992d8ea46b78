const { customGrad, grad, memory, noGrad, ones, tensor, tidy, valueAndGrad, zeros } = require('flattensor');
const { usage } = require('../../support/checks/expect.cjs');

const leaf = (values) => tensor(values, { requiresGrad: true });
const failure = (code, text = '') => expect.objectContaining({ code, message: expect.stringContaining(text) });

/** A test that must also leave nothing behind. */
function check(name, body) {
  test(name, () => {
    const before = usage();
    tidy(() => void body());
    expect(usage()).toEqual(before);
  });
}

describe('backward', () => {
  check('sums over every use, and undoes broadcasts and casts', () => {
    const x = leaf([1, 2, 3]);
    const scale = tensor([[2], [5]], { dtype: 'float64', requiresGrad: true });
    x.mul(x).mul(scale).add(x).sum().backward();
    expect(x.grad.toArray()).toEqual([16, 30, 44]);
    expect(scale.grad.toArray()).toEqual([[14], [14]]);
    expect([x.grad.dtype, scale.grad.dtype, x.grad.requiresGrad]).toEqual(['float32', 'float64', false]);
  });

  check('starts from a gradient, which it neither changes nor shares', () => {
    const [x, y] = [leaf([1, -2]), leaf([3, 4])];
    const seed = tensor([10, 20]);
    x.relu().add(y).backward(seed);
    x.add(y).backward(seed);
    expect([x.grad, y.grad, seed].map((each) => each.toArray())).toEqual([
      [20, 20],
      [20, 40],
      [10, 20],
    ]);
  });

  check('is not broken by disposing what it needs', () => {
    const x = leaf([1, 2]);
    const loss = tidy(() => {
      const factor = tensor([3, 4]);
      return x.mul(factor).square().sum();
    });
    loss.backward();
    expect(x.grad.toArray()).toEqual([18, 64]);
  });

  check('goes through a retained tape again, and through a view made once', () => {
    const x = leaf([[1, 2]]);
    const view = x.T;
    const loss = view.square().sum();
    loss.backward(undefined, { retainGraph: true });
    loss.backward();
    view.sum().backward();
    expect(x.grad.toArray()).toEqual([[5, 9]]);
  });

  check('skips a leaf that has been frozen or disposed', () => {
    const [frozen, gone, x] = [leaf(2), leaf(3), leaf(4)];
    const loss = frozen.mul(gone).mul(x);
    frozen.requiresGrad = false;
    gone.dispose();
    loss.backward();
    expect([frozen.grad, x.grad.item()]).toEqual([null, 6]);
  });

  check('differentiates a chain of 100,000 ops, and drops one', () => {
    const x = tensor(1, { dtype: 'float64', requiresGrad: true });
    const chain = () =>
      tidy(() => {
        let y = x;
        for (let link = 0; link < 50_000; ++link) y = y.mul(1.00001).add(1);
        return y;
      });
    chain().dispose();
    chain().backward();
    expect(x.grad.item()).toBeCloseTo(1.00001 ** 50_000, 9);
  });
});

describe('grad', () => {
  check('is null at first, then one object that outlives a tidy', () => {
    const x = leaf([1, 2]);
    expect(x.grad).toBeNull();
    let first;
    tidy(() => {
      x.square().sum().backward();
      first = x.grad;
    });
    x.sum().backward();
    expect(x.grad).toBe(first);
    expect(first.toArray()).toEqual([3, 5]);
    first.dispose();
    expect(x.grad.toArray()).toEqual([3, 5]);
  });

  check('can be cleared or replaced', () => {
    const x = leaf([1, 2]);
    const given = tensor([5, 6]);
    x.grad = given;
    x.sum().backward();
    expect([x.grad.toArray(), given.toArray()]).toEqual([
      [6, 7],
      [5, 6],
    ]);
    const old = x.grad;
    x.grad = null;
    expect([x.grad, old.isDisposed]).toEqual([null, true]);
    expect(() => (x.grad = zeros([3]))).toThrow(failure('GRAD', 'shape [2]'));
  });

  check('belongs to leaves only', () => {
    const y = leaf([1]).mul(2);
    y.sum().backward();
    expect([y.grad, y.isLeaf, y.detach().isLeaf, y.detach().requiresGrad]).toEqual([null, false, true, false]);
    expect(() => (y.requiresGrad = false)).toThrow(failure('GRAD', 'detach'));
  });
});

describe('the tape', () => {
  const BYTES = 4000;
  const bytesKeptBy = (fn) => {
    const before = memory().bytes;
    const result = tidy(fn);
    return [result, Math.floor((memory().bytes - before) / BYTES)];
  };

  check('saves only what a wanted gradient reads', () => {
    const x = ones([1000], { requiresGrad: true });
    expect(bytesKeptBy(() => x.add(1).mul(2).neg().sum())[1]).toBe(0);
    expect(bytesKeptBy(() => x.add(1).relu().add(1).sum())[1]).toBe(1);
    expect(bytesKeptBy(() => noGrad(() => x.exp().exp().sum()))[1]).toBe(0);
  });

  check('is freed by a pass, or with its result', () => {
    const x = ones([1000], { requiresGrad: true });
    const before = memory().bytes;
    bytesKeptBy(() => x.exp().tanh().sum())[0].dispose();
    expect(memory().bytes).toBe(before);
    const [loss, kept] = bytesKeptBy(() => x.exp().tanh().sum());
    loss.backward();
    x.grad = null;
    expect([kept, memory().bytes - before]).toEqual([2, 4]);
  });
});

describe('mistakes are GRAD errors', () => {
  const writes = {
    set: (t, value) => t.set([0], value.slice(0)),
    fill: (t, value) => t.fill(value.slice(0)),
    copyFrom: (t, value) => t.copyFrom(value),
    'an element-wise out': (t, value) => value.add(1, { out: t }),
    'an out that is an input': (t, value) => t.add(value, { out: t }),
    'the out of a reduction': (t, value) => value.expandDims(0).sum(0, { out: t }),
    'the out of matmul': (t, value) => value.matmul(ones([2, 2]), { out: t }),
    'the out of softmax': (t, value) => value.softmax(0, { out: t }),
    put: (t, value) => t.put([1, 0], value),
    putAlongAxis: (t, value) => t.putAlongAxis([1, 0], value, 0),
  };
  const aliases = { itself: (t) => t, 'a view': (t) => t.flip(), 'a detached alias': (t) => t.detach() };

  for (const [name, write] of Object.entries(writes)) {
    for (const [through, alias] of Object.entries(aliases)) {
      check(`${name} changes a saved tensor through ${through}`, () => {
        const [x, other, factor] = [leaf([1, 2]), leaf([1, 2]), tensor([3, 4])];
        const loss = other.add(x.mul(factor)).sum();
        write(alias(factor), tensor([7, 8]));
        expect(() => loss.backward()).toThrow(failure('GRAD', 'mul saved'));
        expect([x.grad, other.grad]).toEqual([null, null]);
      });
    }

    check(`${name} writes to, or from, a tensor that requires gradients`, () => {
      const [x, plain] = [leaf([1, 2]), tensor([7, 8])];
      for (const target of [x, x.flip(), x.mul(2)]) expect(() => write(target, plain)).toThrow(failure('GRAD'));
      expect(() => write(plain, x)).toThrow(failure('GRAD'));
      expect([x.toArray(), x.isLeaf, plain.requiresGrad]).toEqual([[1, 2], true, false]);
      noGrad(() => write(x, tensor([7, 8])));
      expect(x.toArray()).not.toEqual([1, 2]);
      expect([x.requiresGrad, x.isLeaf]).toEqual([true, true]);
    });
  }

  check('a changed result, but not a changed tensor that nothing saved', () => {
    const x = leaf([0, 0]);
    const [saved, unsaved] = [x.exp(), x.add(1)];
    const losses = [saved.sum(), unsaved.mul(3).sum()];
    for (const each of [saved, unsaved]) each.detach().fill(9);
    expect(() => losses[0].backward()).toThrow(failure('GRAD', 'exp saved'));
    losses[1].backward();
    expect(x.grad.toArray()).toEqual([3, 3]);
  });

  check('a second pass through a freed tape', () => {
    const x = leaf([1, 2]);
    const shared = x.square();
    for (const loss of [shared.sum(), x.sum()]) {
      loss.backward();
      expect(() => loss.backward()).toThrow(failure('GRAD', 'retainGraph'));
    }
    expect(() => shared.mean().backward()).toThrow(failure('GRAD', 'square'));
    expect(x.grad.toArray()).toEqual([3, 5]);
  });

  check('no seed, a wrong seed, integers, and nothing to differentiate', () => {
    const x = leaf([1, 2]);
    expect(() => x.mul(2).backward()).toThrow(failure('GRAD', 'shape [2]'));
    expect(() => x.mul(2).backward(ones([1, 2]))).toThrow(failure('GRAD', '[1, 2]'));
    expect(() => tensor([1], { dtype: 'int32', requiresGrad: true })).toThrow(failure('GRAD', 'int32'));
    expect(() => x.astype('int32').sum().backward()).toThrow(failure('GRAD', 'int64'));
    expect(() => noGrad(() => x.sum()).backward()).toThrow(failure('GRAD', 'noGrad'));
  });

  check('asStrided that reaches past its input', () => {
    const beyond = leaf([1, 2, 3]).slice('0:2').asStrided([3], [1]);
    expect(() => beyond.sum().backward()).toThrow(failure('GRAD', 'outside'));
  });
});

describe('noGrad', () => {
  check('nests, and ends when its function throws or is async', () => {
    const x = leaf(1);
    expect(noGrad(() => (noGrad(() => 0), x.neg())).requiresGrad).toBe(false);
    expect(() => noGrad(() => x.reshape([5]))).toThrow(failure('SHAPE'));
    expect(() => noGrad(async () => x)).toThrow(failure('ARGUMENT', 'async'));
    expect(() => noGrad(() => Promise.resolve())).toThrow(failure('ARGUMENT', 'async'));
    expect(x.neg().requiresGrad).toBe(true);
  });
});

describe('grad and valueAndGrad', () => {
  check('follow the nesting of the first argument, and pass on the rest', () => {
    const [w, b, unused] = [tensor([1, 2]), tensor(3), tensor([0, 0, 0])];
    const loss = ({ layer: [weight, bias] }, scale) => weight.square().mul(bias).sum().mul(scale);
    const before = memory().tensors;
    const { value, grad: found } = noGrad(() => valueAndGrad(loss)({ layer: [w, b], unused }, 2));
    expect(memory().tensors - before).toBe(4);
    expect([value.item(), found.layer[0].toArray(), found.layer[1].item()]).toEqual([30, [12, 24], 10]);
    expect([found.unused.toArray(), w.requiresGrad, value.requiresGrad]).toEqual([[0, 0, 0], false, false]);
  });

  check('leave other leaves and their tapes alone', () => {
    const w = leaf(3);
    const [pending, spent] = [w.square(), w.exp()];
    spent.backward();
    w.grad = null;
    expect(grad((x) => x.mul(pending).add(spent).mul(w))(w).item()).toBe(27);
    expect(w.grad).toBeNull();
    pending.backward();
    expect(w.grad.item()).toBe(6);
  });

  check('refuse what would give a wrong answer', () => {
    expect(() => grad(grad((x) => x.square()))(tensor(1))).toThrow(failure('GRAD', 'gradients of gradients'));
    expect(() => grad((x) => x)(tensor([1, 2]))).toThrow(failure('GRAD', 'one element'));
    expect(() => grad((x) => x.sum())(tensor([1n]))).toThrow(failure('GRAD', 'int64'));
    expect(() => grad((x) => x.item())(tensor(1))).toThrow(failure('ARGUMENT', 'must return a tensor'));
    expect(() => grad((x) => x)([1])).toThrow(failure('ARGUMENT', 'only tensors'));
  });
});

describe('customGrad', () => {
  const straightThrough = customGrad({ forward: (x) => x.round(), backward: (gradient) => gradient });

  check('runs in the middle of a pass, with the saved tensors', () => {
    const product = customGrad({
      forward: (a, b) => a.mul(b),
      backward: (gradient, [a], result) => [gradient.mul(result).div(a), null],
    });
    const [x, y] = [leaf([1.25, 2.75]), leaf([5, 7])];
    tidy(() => product(straightThrough(x), y).mul(2).sum()).backward();
    expect([x.grad.toArray(), y.grad.toArray()]).toEqual([
      [10, 14],
      [0, 0],
    ]);
  });

  check('may start a pass of its own', () => {
    const cube = (x) => x.pow(3);
    const recomputed = customGrad({
      forward: cube,
      backward: (gradient, [x]) => grad((input) => cube(input).mul(gradient).sum())(x),
    });
    expect(grad((x) => recomputed(x).sum())(tensor([1, 2])).toArray()).toEqual([3, 12]);
  });

  check('leaves every grad as it was when the rule is wrong', () => {
    const x = leaf([1, 2]);
    const through = (backward) => () =>
      customGrad({ forward: (t) => t, backward })(x)
        .add(x)
        .sum()
        .backward();
    expect(through(() => zeros([3]))).toThrow(failure('GRAD', 'shape [2]'));
    expect(through((gradient) => [gradient, gradient])).toThrow(failure('GRAD', 'each of its 1'));
    expect(through(() => undefined)).toThrow(failure('GRAD', 'each of its 1'));
    expect(through((gradient) => gradient.fill(0))).toThrow(failure('READ_ONLY'));
    expect(through(() => JSON.parse('{'))).toThrow('JSON');
    expect([x.grad, x.isLeaf, x.neg().requiresGrad]).toEqual([null, true, true]);
  });
});

describe('a write through data before backward', () => {
  check('is noticed in an array that was taken before or after the forward pass', () => {
    const [early, late] = [leaf([1, 2]), leaf([1, 2])];
    const { data } = early;
    const losses = [early.square().sum(), late.square().sum()];
    data[0] = 5;
    late.reshape([2, 1]).data.subarray(1)[0] = 5;
    for (const loss of losses) expect(() => loss.backward()).toThrow(failure('GRAD', 'write to its data'));
  });

  check('is noticed in a saved result, and in a strided input', () => {
    const [x, other] = [leaf([1, 2]), ones([2, 2])];
    const [power, product] = [x.exp(), x.mul(other.slice(':', 0)).sum()];
    power.data[1] = 0;
    other.data[2] = 9;
    expect(() => power.sum().backward()).toThrow(failure('GRAD', 'exp'));
    expect(() => product.backward()).toThrow(failure('GRAD', 'mul'));
  });

  check('does no harm before the forward pass, and neither does a read', () => {
    const x = leaf([1, 2]);
    x.data[0] = 3;
    const square = x.square();
    const loss = square.square().sum();
    expect([...square.data]).toEqual([9, 4]);
    loss.backward();
    expect(x.grad.toArray()).toEqual([108, 32]);
  });
});

describe('no term of a loss is dropped', () => {
  const slope = grad((t) => t.pow(3).sum());

  check('through the result of grad, whether the leaf was its argument or in its closure', () => {
    const w = leaf([1, 2]);
    const terms = [
      slope(w),
      slope(w.mul(2)),
      grad((t) => t.mul(w).sum())(tensor([1, 1])),
      valueAndGrad((t) => t.sum())(w).value,
    ];
    for (const term of terms) {
      expect(() => term.square().sum().add(w.sum()).backward()).toThrow(failure('GRAD', 'detach() it'));
    }
    expect(w.grad).toBeNull();
  });

  check('but a result that is detached, made in noGrad or free of leaves is a constant', () => {
    const w = leaf([1, 2]);
    w.mul(
      slope(w)
        .detach()
        .add(noGrad(() => slope(w)))
        .add(slope(tensor([1, 2]))),
    )
      .sum()
      .backward();
    expect(w.grad.toArray()).toEqual([9, 36]);
  });

  check('and descent by such results builds no tape', () => {
    let w = leaf([1]);
    const bytesAfter = (steps) => {
      for (let step = 0; step < steps; ++step) {
        const next = tidy(() => w.sub(grad((t) => t.square().sum())(w).mul(0.25)));
        w.dispose();
        w = next;
      }
      return memory().bytes;
    };
    expect(bytesAfter(2)).toBe(bytesAfter(8));
    expect(w.item()).toBe(2 ** -10);
  });

  check('through a tensor that a customGrad closes over', () => {
    const [x, w] = [leaf([1, 2]), leaf([3, 4])];
    const scaled = (by) => customGrad({ forward: (t) => t.mul(by), backward: (gradient) => gradient.mul(by) });
    expect(() => scaled(w)(x).sum().backward()).toThrow(failure('GRAD', 'not one of its arguments'));
    expect(grad((t) => scaled(w)(t).sum())(x).toArray()).toEqual([3, 4]);
    scaled(w.detach())(x).sum().backward();
    expect(x.grad.toArray()).toEqual([3, 4]);
  });
});
