// What is particular to complex tensors. The case table has their ops' values and gradients.
const ft = require('flattensor');
const { Adam } = require('flattensor/optim');

const { expectError, usage } = require('../../support/checks/expect.cjs');

const { complex, customGrad, grad, tensor, tidy, zeros } = ft;

const c = (re, im) => ({ re, im });
const sample = (dtype = 'complex64') => tensor([c(1, -2), c(0.5, 3), c(-4, 0)], { dtype });

describe('elements', () => {
  test.each([
    ['complex64', Float32Array],
    ['complex128', Float64Array],
  ])('of %s are { re, im }, and its data is their parts in turn', (dtype, Type) => {
    const z = sample(dtype);
    expect(z.data).toEqual(Type.of(1, -2, 0.5, 3, -4, 0));
    expect(z.flip().toTypedArray()).toEqual(Type.of(-4, 0, 0.5, 3, 1, -2));
    expect([z.size, z.byteLength]).toEqual([3, 6 * Type.BYTES_PER_ELEMENT]);
    expect([z.get(1), z.slice(0).item(), z.slice(2).toArray()]).toEqual([c(0.5, 3), c(1, -2), c(-4, 0)]);
    expect(ft.fromBytes(z.data, { shape: [3], dtype }).toArray()).toEqual(z.toArray());
    expect(z.set(0, c(7, 8)).set(1, 9).toArray()).toEqual([c(7, 8), c(9, 0), c(-4, 0)]);
    expect(z.fill(c(-0, NaN)).get(2)).toEqual(c(-0, NaN));
  });

  test('make a complex64 tensor, if the first value is one', () => {
    expect(tensor([c(1, 2), 3]).toArray()).toEqual([c(1, 2), c(3, 0)]);
    expectError(() => tensor([3, c(1, 2)]), 'DTYPE', /include 1\+2i; pass a dtype/);
    expect(tensor([3, c(1, 2)], { dtype: 'complex128' }).toArray()).toEqual([c(3, 0), c(1, 2)]);
    expect([tensor(c(1, 2)).dtype, ft.full([2], c(1, 2)).dtype]).toEqual(['complex64', 'complex64']);
  });

  test('serve as scalars, which keep the precision of the tensor', () => {
    const precise = tensor([2], { dtype: 'float64' }).mul(c(0.1, 0.3));
    expect([precise.dtype, precise.item()]).toEqual(['complex128', c(0.2, 0.6)]);
    expect(tensor([2], { dtype: 'int64' }).add(c(0, 1)).dtype).toBe('complex64');
    expect(sample().eq(c(0.5, 3)).toArray()).toEqual([false, true, false]);
    expect(
      sample()
        .isin([-4, c(1, -2)])
        .toArray(),
    ).toEqual([true, false, true]);
    expect(
      tensor([c(0, 1)])
        .pow(c(0, 1))
        .item().re,
    ).toBeCloseTo(Math.exp(-Math.PI / 2), 6);
  });

  test('print with the fewest digits, and go into JSON', () => {
    const z = tensor([c(0.1, -0), c(-Infinity, NaN), c(1, 2.5)]);
    expect(String(z)).toBe('Tensor([        0.1-0i, -Infinity+NaNi,         1+2.5i], shape=[3], dtype=complex64)');
    expect(JSON.stringify(sample().slice(':1'))).toBe('[{"re":1,"im":-2}]');
    expectError(() => JSON.stringify(z), 'DTYPE', /JSON cannot hold/);
  });
});

test('nothing drops an imaginary part', () => {
  const [z, x] = [sample(), zeros([3])];
  for (const drop of [
    () => z.astype('float64'),
    () => z.astype('int32'),
    () => x.copyFrom(z),
    () => x.fill(c(1, 1)),
    () => x.set(0, c(1, 1)),
    () => x.put([0], c(1, 1)),
    () => x.pad([1, 1], { value: c(1, 1) }),
    () => x.add(z, { out: x }),
    () => z.sum([], { out: x }),
    () => tensor([c(1, 1)], { dtype: 'float32' }),
    () => complex(z, x),
    () => tidy(() => z.slice(0) * 2),
  ]) {
    expectError(drop, 'DTYPE');
  }
  expect(x.toArray()).toEqual([0, 0, 0]);
  expectError(() => z.max(), 'DTYPE', /^max: is not defined for complex64; take real\(\), imag\(\) or abs\(\)/);
});

describe('the parts are views', () => {
  test('that write through, and outlive the tensor', () => {
    const before = usage();
    const z = sample();
    const im = z.imag();
    im.fill(5);
    expect(z.toArray()).toEqual([c(1, 5), c(0.5, 5), c(-4, 5)]);
    z.dispose();
    expect([im.dtype, im.toArray()]).toEqual(['float32', [5, 5, 5]]);
    im.dispose();
    expect(usage()).toEqual(before);
  });

  test('that may overlap what they are written to', () => {
    const z = tensor(Array.from({ length: 5000 }, (_, index) => c(index, -index)));
    z.slice('2500:').copyFrom(z.imag().slice('2499:4999'));
    expect(z.slice('2500:').toArray()).toEqual(Array.from({ length: 2500 }, (_, index) => c(-2499 - index, 0)));
    const w = sample();
    w.abs({ out: w.imag() });
    expect(w.get(2)).toEqual(c(-4, 4));
    const v = sample();
    expect(v.copyFrom(v.real()).toArray()).toEqual([c(1, 0), c(0.5, 0), c(-4, 0)]);
  });

  test('that stay within the storage, and stay read-only', () => {
    const re = sample().real();
    expect(re.asStrided([6], [1]).toArray()).toEqual([1, -2, 0.5, 3, -4, 0]);
    expectError(() => re.asStrided([7], [1]), 'INDEX');
    const joined = complex(re, 0);
    expectError(() => joined.asStrided([4], [1]), 'INDEX');
    expect(sample().asReadOnly().imag().isReadOnly).toBe(true);
  });
});

describe('a gradient is the slope along the real part, plus i times that along the imaginary part', () => {
  const sample = () => tensor([c(1, -2), c(0.5, 3)]);
  const doubled = [c(2, -4), c(1, 6)];
  const energy = (z) => z.mul(z.conj()).real().sum();

  test('from grad, and summed over backward passes', () => {
    expect(grad(energy)(sample()).toArray()).toEqual(doubled);
    const z = Object.assign(sample(), { requiresGrad: true });
    for (let pass = 0; pass < 2; pass++) energy(z).div(2).backward();
    expect([z.grad.dtype, z.grad.toArray()]).toEqual(['complex64', doubled]);
  });

  test('in the gradient that a pass starts from, and in a custom rule', () => {
    const z = Object.assign(sample(), { requiresGrad: true });
    z.mul(c(0, 1)).backward(sample());
    expect(z.grad.toArray()).toEqual(sample().mul(c(0, -1)).toArray());
    const turn = customGrad({ forward: (x) => x.mul(c(0, 1)), backward: (gradient) => gradient.mul(c(0, -1)) });
    expect(grad((x) => energy(turn(x)))(sample()).toArray()).toEqual(doubled);
  });

  test('and what has none says so', () => {
    const z = Object.assign(sample(), { requiresGrad: true });
    expectError(() => tidy(() => z.sum().backward()), 'GRAD', /needs a real result/);
    expectError(() => tidy(() => z.sign().real().sum().backward()), 'GRAD', /sign has no complex gradient/);
    expectError(() => new Adam([z]), 'GRAD', /complex64/);
  });

  test('a write through a part spoils what the tape saved', () => {
    const z = Object.assign(sample(), { requiresGrad: true });
    const factor = sample();
    const loss = z.mul(factor).real().sum();
    factor.imag().fill(0);
    expectError(() => loss.backward(), 'GRAD', /changed in place/);
  });
});
