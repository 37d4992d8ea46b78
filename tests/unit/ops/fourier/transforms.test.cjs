// Every method of the kernels against a naive sum, and what the case table cannot say.
const { complex, tensor, tidy, zeros } = require('flattensor');
const { fft, fft2, fftfreq, fftn, fftshift, ifft, irfft, irfftn, rfft, rfftn } = require('flattensor/fft');
const { expectClose, expectError, usage } = require('../../../support/checks/expect.cjs');
const { expectRightGradients, seededTensor } = require('../../../support/checks/gradient-check.cjs');

const seededComplex = (shape, seed = 1) => complex(seededTensor(shape, seed), seededTensor(shape, seed + 1));

/** The cosine and sine of each multiple of a turn over `length`, from angles of at most an eighth of a turn. */
function rootsOf(length) {
  const roots = new Float64Array(2 * length);
  for (let k = 0; k < length; k++) {
    const quarters = Math.round((4 * k) / length);
    const angle = ((Math.PI / 2) * (4 * k - quarters * length)) / length;
    let [cosine, sine] = [Math.cos(angle), Math.sin(angle)];
    for (let turn = 0; turn < quarters; turn++) [cosine, sine] = [-sine, cosine];
    roots[2 * k] = cosine;
    roots[2 * k + 1] = sine;
  }
  return roots;
}

/** One part of one bin, summed with Kahan's compensation so that its own error does not grow with the length. */
function naivePart(parts, roots, bin, part, sign) {
  let [sum, lost] = [0, 0];
  for (let at = 0, turn = 0; at < parts.length; at += 2, turn = (turn + 2 * bin) % parts.length) {
    const term = parts[at + part] * roots[turn] + (part ? sign : -sign) * parts[at + 1 - part] * roots[turn + 1] - lost;
    const next = sum + term;
    lost = next - sum - term;
    sum = next;
  }
  return sum;
}

/** The whole spectrum that the bins of a real signal stand for. */
function mirrored(bins, length) {
  return Float64Array.from({ length: 2 * length }, (_, at) => {
    const [bin, part] = [at >> 1, at & 1];
    if (2 * bin > length) return (part ? -1 : 1) * bins[2 * (length - bin) + part];
    return part && (2 * bin) % length === 0 ? 0 : bins[at];
  });
}

/** The errors of each kind of transform in some bins, as a multiple of float64's epsilon and a typical bin. */
function worstError(length, count) {
  const roots = rootsOf(length);
  const z = seededComplex([length], length);
  const half = z.slice([0, Math.floor(length / 2) + 1]);
  const unscaled = { n: length, norm: 'forward' };
  const kinds = [
    [fft(z), z.data, -1],
    [ifft(z, unscaled), z.data, 1],
    [rfft(z.real()), z.real().astype('complex128').data, -1],
    [irfft(half, unscaled).astype('complex128'), mirrored(half.data, length), 1],
  ];
  const errors = kinds.flatMap(([result, given, sign]) =>
    Array.from({ length: 2 * count }, (_, probe) => {
      const [bin, part] = [Math.round(((probe >> 1) * (result.size - 1)) / (count - 1)), probe & 1];
      return Math.abs(result.data[2 * bin + part] - naivePart(given, roots, bin, part, sign));
    }),
  );
  return Math.max(...errors) / Math.sqrt(length) / Number.EPSILON;
}

const allowedError = (length) => 3 + Math.log2(length) / 2;

test('every length up to 300 is right to a few ulps', () => {
  const lengths = Array.from({ length: 300 }, (_, index) => index + 1);
  expect(lengths.filter((length) => !(tidy(() => worstError(length, 12)) < allowedError(length)))).toEqual([]);
});

// Squares of large radices, twice a prime, tables too large to keep, and a signal that is split unevenly.
test.each([1000, 1009, 1024, 3599, 2 * 4099, 44100, 65537, 513 * 525])('so is a length of %i', (length) => {
  expect(tidy(() => worstError(length, 4))).toBeLessThan(allowedError(length));
});

test.each([2 ** 20, 200003])('a tone of %i samples falls into one bin, and comes back', (length) => {
  tidy(() => {
    const spectrum = zeros([length], { dtype: 'complex128' }).set(1, 1);
    const tone = ifft(spectrum, { norm: 'forward' });
    const expected = tensor(rootsOf(length), { shape: [length, 2] });
    const roots = complex(expected.slice(':', 0), expected.slice(':', 1));
    expect(tone.sub(roots).abs().max().item()).toBeLessThan(2e-14);
    expect(fft(roots, { norm: 'forward' }).sub(spectrum).abs().max().item()).toBeLessThan(1e-15);
  });
});

test.each([64, 45, 134, 67])('float32 results of length %i are those of float64, rounded once', (n) => {
  tidy(() => {
    const z = seededComplex([3, n]).astype('complex64');
    for (const transform of [fft, ifft, (x) => rfft(x.real()), (x) => irfft(x, { n })]) {
      const single = transform(z);
      expect(single.toTypedArray()).toEqual(transform(z.astype('complex128')).astype(single.dtype).toTypedArray());
    }
  });
});

test.each([100, 101, 7])('a row of %i gives the same bits in a batch that threads share, beside any other', (n) => {
  tidy(() => {
    const x = seededTensor([3001, n], 3).set([1499, 2], NaN).set([1501, 0], Infinity);
    for (const transform of [rfft, fft, (each) => irfft(each, { n })]) {
      const all = transform(x);
      for (const row of [0, 1498, 1500, 1502, 3000])
        expect(all.slice(row).toTypedArray()).toEqual(transform(x.slice(row)).toTypedArray());
      expect(all.slice(1499).isnan().all().item()).toBe(true);
    }
  });
});

test('kept tables change no result, and are not counted as memory in use', () => {
  const before = usage();
  const lengths = [67, 134, 8, 16, 3001, 2048, 67 * 3, ...Array.from({ length: 30 }, (_, index) => 900 + index)];
  const results = (length) =>
    tidy(() =>
      [fft, rfft].map((each) =>
        each(seededTensor([length], 1))
          .toTypedArray()
          .slice(0, 40),
      ),
    );
  expect(lengths.toReversed().map(results).reverse()).toEqual(lengths.map(results));
  expect(usage()).toEqual(before);
});

test('the bins of a real signal that have no mirror image are exactly real', () => {
  tidy(() => {
    for (const n of [20, 400, 134])
      expect(
        rfft(seededTensor([n], n))
          .imag()
          .take([0, -1])
          .toArray(),
      ).toEqual([0, 0]);
    expect(rfft(seededTensor([67], 1)).get(0).im).toBe(0);
  });
});

test.each([1, 2, 7, 8, 67, 134])('gradients pass through real transforms of length %i', (n) => {
  tidy(() => {
    const x = Object.assign(seededTensor([2, n], n), { requiresGrad: true });
    const z = Object.assign(seededComplex([2, Math.floor(n / 2) + 1]), { requiresGrad: true });
    expectRightGradients([x, z], () => [rfft(x).abs().square(), irfft(z, { n, norm: 'ortho' })]);
  });
});

test('s alone names the last axes, and -1 keeps an axis whole', () => {
  tidy(() => {
    const x = seededTensor([2, 3, 4], 1);
    expect(fftn(x, { s: [5] }).toTypedArray()).toEqual(fft(x, { n: 5 }).toTypedArray());
    expect(rfftn(x, { s: [-1, 7] }).shape).toEqual([2, 3, 4]);
    expectClose(irfftn(rfftn(x), { s: [-1, -1, -1] }).toTypedArray(), x.toTypedArray(), { atol: 1e-15, rtol: 0 });
    expect(fftn(x, { axes: [] }).toTypedArray()).toEqual(x.astype('complex128').toTypedArray());
  });
});

test('an empty axis can be padded, and an empty batch stays empty', () => {
  tidy(() => {
    expect([...rfft(zeros([0]), { n: 2 }).data]).toEqual([0, 0, 0, 0]);
    expect(irfft(zeros([0, 5])).shape).toEqual([0, 8]);
  });
});

test.each([
  [() => fft([1, 2]), 'ARGUMENT', /^fft: needs a tensor/],
  [() => fft(zeros([4]), 4), 'ARGUMENT', /^fft: options must be an object/],
  [() => fft(zeros([4]), { dim: 0 }), 'ARGUMENT', /^fft: unknown option "dim"/],
  [() => fft(zeros([4]), { n: 0 }), 'ARGUMENT', /^fft: n must be an integer of at least 1, got 0/],
  [() => fft(zeros([4]), { n: 2 ** 31 }), 'OUT_OF_MEMORY', /^fft: /],
  [() => ifft(zeros([4]), { norm: 'none' }), 'ARGUMENT', /^ifft: norm must be one of/],
  [() => fft(zeros([4]), { axis: 1 }), 'INDEX', /^fft: axis 1 is out of range for rank 1/],
  [() => fft(zeros([2, 0])), 'SHAPE', /^fft: axis 1 of shape \[2, 0\] is too short/],
  [() => irfft(zeros([1])), 'SHAPE', /^irfft: axis 0 of shape \[1\] is too short/],
  [() => rfft(zeros([4], { dtype: 'complex64' })), 'DTYPE', /^rfft: needs real numbers/],
  [() => fft2(zeros([4])), 'INDEX', /^fft2: axis -2 is out of range/],
  [() => fftn(zeros([4, 4]), { axes: [1, -1] }), 'ARGUMENT', /^fftn: an axis is repeated/],
  [() => fftn(zeros([4, 4]), { axes: [1], s: [2, 2] }), 'ARGUMENT', /^fftn: s has 2 lengths for 1 axes/],
  [() => fftn(zeros([4, 4]), { s: 4 }), 'ARGUMENT', /^fftn: s must be a list/],
  [() => rfftn(zeros([])), 'ARGUMENT', /^rfftn: needs at least one axis/],
  [() => fftshift(zeros([4]), { axes: 2 }), 'INDEX', /^fftshift: axis 2/],
  [() => fftfreq(4, { d: 0 }), 'ARGUMENT', /^fftfreq: d must not be 0/],
])('%s is refused', (call, code, message) => expectError(call, code, message));
