const { describeSite, openModel } = require('../support/browser/demo-site.cjs');
const { requireTypeScript } = require('../support/project/typescript.cjs');
const { describeModel, largestDifference, note, readAnswers, runScript } = require('./support.cjs');

const { folder, photos } = readAnswers('resnet');
const coffee = photos.find((path) => path.endsWith('coffee.png'));

const topFive = (logits) => [...logits.keys()].sort((a, b) => logits[b] - logits[a]).slice(0, 5);
const inferOn =
  (side) =>
  ({ library, model }) =>
    library.tidy(() => model.logits(library.ones([1, 3, side, side])));

describeModel(
  {
    name: 'resnet',
    file: 'demo/photos/resnet.ts',
    className: 'ResNet',
    activationBytes: 4 * (3 * 224 * 224 + 64 * 112 * 112 + 64 * 56 * 56),
    infer: inferOn(224),
    inferSmall: inferOn(32),
  },
  (subject) => {
    const outputs = () => {
      const { library, model, expected } = subject;
      const actual = library.tidy(() => model.logits(expected.tensors.inputs).toArray());
      const wanted = expected.tensors.logits.toArray();
      const difference = largestDifference(actual.flat(), wanted.flat());
      note(`largest difference in a logit: ${difference.toPrecision(2)}`);
      return { difference, actual: actual.map(topFive), wanted: wanted.map(topFive), logits: wanted };
    };

    if (subject.precision === 'float32') {
      test("has PyTorch's logits to 1e-3, and its top five", () => {
        const { difference, actual, wanted } = outputs();
        expect(difference).toBeLessThan(1e-3);
        expect(actual).toEqual(wanted);
      });

      test("prepares a photo as timm's transform does", () => {
        const { preprocess } = requireTypeScript('demo/photos/resnet.ts');
        const { inputs, photo0, photo2 } = subject.expected.tensors;
        for (const [index, photo] of [
          [0, photo0],
          [2, photo2],
        ]) {
          const error = subject.library.tidy(() => preprocess(photo).sub(inputs.slice(index)).abs().mean().item());
          // Pillow rounds to bytes after each axis, and one step of a byte is 0.017 here.
          expect(error).toBeLessThan(0.017 / 2);
        }
      });
    } else {
      test("has PyTorch's likeliest class, unless that is a near tie", () => {
        const { actual, wanted, logits } = outputs();
        const shared = actual.flatMap((classes, photo) => classes.filter((index) => wanted[photo].includes(index)));
        note(`classes shared with PyTorch's top five: ${shared.length} of ${wanted.flat().length}`);
        note(`the same likeliest class: ${actual.filter(([first], photo) => first === wanted[photo][0]).length}`);
        // The first photo shows none of the classes, and PyTorch's best two logits for it are 0.03 apart.
        const shortfalls = actual.map(([first], photo) => logits[photo][wanted[photo][0]] - logits[photo][first]);
        expect(Math.max(...shortfalls)).toBeLessThan(0.05);
      });
    }
  },
);

test('the script names a photo', () => {
  expect(runScript('demo/photos/classify.ts', coffee).split('\n')[1]).toContain('espresso');
});

describeSite('the photo page', { mounts: { '/model/': folder } }, (site) => {
  beforeAll(() => {
    const { photos: published } = requireTypeScript('demo/models/catalog.ts').MODELS;
    return requireTypeScript('demo/models/node.ts').folderInCache(published).locate('labels.json');
  });

  test('names a photo', async () => {
    const page = await openModel(site, 'photos', { isolated: true });
    await page.setInputFiles('#photo', coffee);
    await page.locator('#guesses li:first-child', { hasText: 'espresso' }).waitFor();
  });
});
