// tests/interop/signals compares these with PyTorch and transformers.
const { complex, tidy, zeros } = require('flattensor');
const { hammingWindow, hannWindow, istft, kaiserWindow, melFilters, stft } = require('flattensor/fft');
const { expectError } = require('../../../support/checks/expect.cjs');
const { expectRightGradients, seededTensor } = require('../../../support/checks/gradient-check.cjs');

const dtype = 'float64';
const leaf = (x) => Object.assign(x, { requiresGrad: true });
const spectrogram = (shape) => zeros(shape, { dtype: 'complex64' });

test.each([
  [() => ({ nFft: 400, hopLength: 160, window: hannWindow(400, { dtype }) })],
  [() => ({ nFft: 67, winLength: 50, hopLength: 7, window: kaiserWindow(50, { dtype }), normalized: true })],
  [() => ({ nFft: 100, hopLength: 50, window: hammingWindow(100, { dtype }), center: false })],
  [() => ({ nFft: 16, onesided: false })],
  [() => ({ nFft: 2, hopLength: 1 })],
])('istft undoes stft with %s', (makeOptions) => {
  tidy(() => {
    const [x, options] = [seededTensor([2, 3, 1000], 1), makeOptions()];
    const back = istft(stft(x, options), { ...options, length: 1000 });
    expect([back.shape, back.dtype, back.isContiguous]).toEqual([x.shape, dtype, true]);
    expect(back.sub(x).abs().max().item()).toBeLessThan(1e-14);
  });
});

test('a complex signal comes back too', () => {
  tidy(() => {
    const z = complex(seededTensor([64], 1), seededTensor([64], 2));
    const back = istft(stft(z, 16), 16, { returnComplex: true });
    expect(back.sub(z).abs().max().item()).toBeLessThan(1e-15);
  });
});

test('gradients reach the signal, the spectrogram and the window', () => {
  tidy(() => {
    const [x, window] = [leaf(seededTensor([2, 20], 1)), leaf(seededTensor([5], 2, [0.5, 1]))];
    const z = leaf(complex(seededTensor([2, 5, 6], 3), seededTensor([2, 5, 6], 4)));
    const options = { nFft: 8, hopLength: 3, winLength: 5, window };
    expectRightGradients([x, z, window], () => [stft(x, options), istft(z, options)]);
  });
});

test('an empty batch stays empty', () => {
  expect(tidy(() => istft(stft(zeros([0, 32]), 8), 8).shape)).toEqual([0, 32]);
});

test.each([
  [
    () => istft(spectrogram([5, 4]), 8, { hopLength: 8, window: hannWindow(8) }),
    'ARGUMENT',
    /^istft: the windows overlap-add to zero/,
  ],
  [
    () => istft(spectrogram([5, 4]), 8, { center: false, window: hannWindow(8) }),
    'ARGUMENT',
    /^istft: the windows overlap-add to zero/,
  ],
  [() => istft(spectrogram([5, 4]), 8, { hopLength: 9 }), 'ARGUMENT', /^istft: the windows overlap-add to zero/],
  [() => istft(zeros([5, 4]), 8), 'DTYPE', /^istft: needs a complex spectrogram/],
  [() => istft(spectrogram([4, 5]), 8), 'SHAPE', /^istft: needs shape \[\.\.\., 5, frames\]/],
  [() => istft(spectrogram([5, 0]), 8), 'SHAPE', /^istft: needs shape/],
  [() => istft(spectrogram([5, 4]), 8, { returnComplex: true }), 'ARGUMENT', /^istft: returnComplex needs both sides/],
  [() => stft(zeros([32])), 'ARGUMENT', /^stft: nFft must be an integer of at least 1, got undefined/],
  [() => stft(zeros([32]), 8, 2), 'ARGUMENT', /^stft: options must be an object/],
  [() => stft(zeros([32]), { nFft: 8, hop: 2 }), 'ARGUMENT', /^stft: unknown option "hop"/],
  [() => stft(zeros([32]), 8, { winLength: 9 }), 'ARGUMENT', /^stft: winLength must be at most nFft/],
  [
    () => stft(zeros([32]), 8, { window: hannWindow(6) }),
    'SHAPE',
    /^stft: the window must be a vector of winLength, 8/,
  ],
  [() => stft(zeros([32]), 8, { padMode: 'zeros' }), 'ARGUMENT', /^stft: padMode must be one of/],
  [() => stft(zeros([7]), 8, { center: false }), 'SHAPE', /^stft: needs 8 or more samples/],
  [() => stft(spectrogram([32]), 8, { onesided: true }), 'DTYPE', /^stft: onesided needs a real signal/],
  [() => hannWindow(2.5), 'ARGUMENT', /^hannWindow: the size must be an integer/],
  [() => hannWindow(8, false), 'ARGUMENT', /^hannWindow: options must be an object/],
  [() => kaiserWindow(8, { beta: 701 }), 'ARGUMENT', /^kaiserWindow: beta must be a number from 0 to 700/],
  [() => melFilters({ nFft: 400 }), 'ARGUMENT', /^melFilters: sampleRate must be a number/],
  [() => melFilters({ nFft: 400, sampleRate: 100, fMin: 50 }), 'ARGUMENT', /^melFilters: fMin must be below fMax/],
])('%s is refused', (call, code, message) => expectError(call, code, message));
