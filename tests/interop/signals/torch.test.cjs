// Values and gradients of flattensor/fft against PyTorch.
const { complex, stack } = require('flattensor');
const fft = require('flattensor/fft');
const { seededValues } = require('../../support/checks/expect.cjs');
const { compareGradients } = require('../training/oracle.cjs');

const matrix = (rows, columns, seed) =>
  Array.from({ length: rows }, (_, row) => [...seededValues(columns, seed + row)]);
const pair = (rows, columns) => [matrix(rows, columns, 1), matrix(rows, columns, 50)];
const windowOf = (size) => Array.from(seededValues(size, 9), (value) => 0.75 + value / 4);

const PYTHON_NAMES = { axis: 'dim', axes: 'dim' };
const snakeCase = (name) => PYTHON_NAMES[name] ?? name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const inPython = (options) =>
  Object.entries(options)
    .map(([name, value]) => `${snakeCase(name)}=${{ true: 'True', false: 'False' }[value] ?? JSON.stringify(value)}`)
    .join(', ');

/** The seed of the gradient grows with the size, so a mean keeps float32's errors near those of one value. */
const real = (expression, compute, inputs) => [`${expression} / 64`, (...given) => compute(...given).div(64), inputs];
const parts = (z) => stack([z.real(), z.imag()], -1);
const paired = (expression, compute, inputs) =>
  real(`torch.view_as_real(${expression}.resolve_conj())`, (...given) => parts(compute(...given)), inputs);

function transform(name, options) {
  const torch = (input) => `torch.fft.${name}(${input}, ${inPython(options)})`;
  if (/^(r|ih)/.test(name)) return paired(torch('a'), (a) => fft[name](a, options), [matrix(4, 6, 1)]);
  const compute = (a, b) => fft[name](complex(a, b), options);
  return (/^(ir|h)/.test(name) ? real : paired)(torch('torch.complex(a, b)'), compute, pair(4, 6));
}

const FRAMES = [
  { nFft: 8 },
  { nFft: 8, hopLength: 3, winLength: 5, normalized: true },
  { nFft: 7, hopLength: 2, winLength: 4 },
  { nFft: 7, hopLength: 3, center: false },
  { nFft: 6, hopLength: 2, onesided: false },
];

const forward = (options) =>
  paired(
    `torch.stft(a, window=b, return_complex=True, ${inPython(options)})`,
    (a, window) => fft.stft(a, { ...options, window }),
    [matrix(2, 13, 1), windowOf(options.winLength ?? options.nFft)],
  );

const inverse = (options) =>
  (options.returnComplex ? paired : real)(
    `torch.istft(torch.complex(a, b), window=c, ${inPython(options)})`,
    (a, b, window) => fft.istft(complex(a, b), { ...options, window }),
    [
      ...pair(options.onesided === false ? options.nFft : Math.floor(options.nFft / 2) + 1, 5),
      windowOf(options.winLength ?? options.nFft),
    ],
  );

const window = (name, options) =>
  real(
    `a * torch.${snakeCase(name)}(9, dtype=a.dtype, ${inPython(options)})`,
    (a) => a.mul(fft[name](9, { ...options, dtype: a.dtype })),
    [64],
  );

compareGradients([
  ...['fft', 'ifft', 'rfft', 'irfft', 'hfft', 'ihfft'].flatMap((name) =>
    [{}, { n: 9, norm: 'ortho' }, { n: 3, axis: 0, norm: 'forward' }].map((options) => transform(name, options)),
  ),
  ...['fftn', 'ifftn', 'rfftn', 'irfftn', 'fft2', 'ifft2', 'rfft2', 'irfft2'].flatMap((name) =>
    [{}, { s: [7, 3], axes: [1, 0], norm: 'ortho' }, { s: [3, -1] }].map((options) => transform(name, options)),
  ),
  ['torch.fft.rfft(a).abs().square().sum()', (a) => fft.rfft(a).abs().square().sum(), [matrix(2, 7, 1)]],
  ...FRAMES.flatMap((options) => [forward(options), inverse(options), inverse({ ...options, length: 6 })]),
  ...['constant', 'replicate', 'circular'].map((padMode) => forward({ nFft: 8, padMode })),
  inverse({ nFft: 8, length: 20 }),
  inverse({ nFft: 8, onesided: false, returnComplex: true }),
  ...['hann', 'hamming', 'blackman', 'bartlett', 'kaiser'].flatMap((name) =>
    [{}, { periodic: false }].map((options) => window(`${name}Window`, options)),
  ),
  window('hammingWindow', { periodic: true, alpha: 0.6, beta: 0.4 }),
]);
