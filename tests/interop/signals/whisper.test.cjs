// The five lines of docs/signals.md, and the mel filters, against transformers.
const { execFileSync } = require('node:child_process');
const { mkdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { init, load, tidy } = require('flattensor');
const { hannWindow, melFilters, stft } = require('flattensor/fft');
const { root } = require('../../support/project/typescript.cjs');
const { SET_UP_TIMEOUT, torchPython } = require('../torch.cjs');

const [, FIVE_LINES] = /^## Whisper.*?```js\n(.*?)```/ms.exec(readFileSync(join(root, 'docs/signals.md'), 'utf8'));

let arrays;

beforeAll(async () => {
  await init();
  const folder = join(root, 'build', 'interop');
  mkdirSync(folder, { recursive: true });
  execFileSync(torchPython(), [join(__dirname, 'whisper.py'), join(folder, 'whisper.npz')]);
  arrays = (await load(join(folder, 'whisper.npz'))).tensors;
}, SET_UP_TIMEOUT);

function largestDifference(actual, expected) {
  expect([actual.shape, actual.dtype]).toEqual([expected.shape, expected.dtype]);
  return actual.sub(expected).abs().max().item();
}

test('the guide takes five lines', () => {
  expect(FIVE_LINES.trim().split('\n')).toHaveLength(5);
});

describe.each([80, 128])('with %i mels', (mels) => {
  const code = `${FIVE_LINES.replace('nMels: 80', `nMels: ${mels}`)} return features;`;
  const featuresOf = new Function('hannWindow', 'melFilters', 'stft', 'audio', code);

  test.each(['speech', 'quiet', 'tone', 'sweep', 'short'])("the features of %s are Whisper's", (name) => {
    tidy(() => {
      const features = featuresOf(hannWindow, melFilters, stft, arrays[name]);
      expect(largestDifference(features, arrays[`${name} ${mels}`])).toBeLessThan(1e-4);
    });
  });
});

describe.each(['htk', 'slaney'])('filters on the %s scale', (scale) => {
  test.each([null, 'slaney'])('with norm %s', (norm) => {
    const options = { sampleRate: 22050, nFft: 512, nMels: 40, fMin: 60, fMax: 9000, scale, norm, dtype: 'float64' };
    expect(tidy(() => largestDifference(melFilters(options), arrays[`${scale} ${norm}`]))).toBeLessThan(1e-13);
  });
});
