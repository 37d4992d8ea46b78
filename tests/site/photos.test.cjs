const {
  choose,
  describeSite,
  expectOnScreen,
  openModel,
  PHONE,
  scrollJustTo,
  textsOf,
  waitForStatus,
} = require('../support/browser/demo-site.cjs');
const { classifierFiles, folderWith, hubWith, photoOf } = require('./stand-ins.cjs');

const FILES = classifierFiles();
const { 'labels.json': labels, ...unlabelled } = FILES;

async function expectNamed(page, colour) {
  await choose(page, '#photo', { [`${colour}.png`]: await photoOf(colour) });
  await page.locator('#guesses li:first-child .label', { hasText: new RegExp(`^${colour}$`) }).waitFor();
}

describeSite(
  'the photo page',
  { mounts: { '/model/': folderWith(FILES), '/bare/': folderWith(unlabelled) } },
  (site) => {
    test("names a photo with the Hub's model, on a phone's screen", async () => {
      const prepare = hubWith({
        'timm/resnet18.a1_in1k': unlabelled,
        'microsoft/resnet-50': { 'config.json': labels },
      });
      const page = await site.open('photos/', { ...PHONE, prepare });
      await page.click('#load');
      await waitForStatus(page, /model is ready/);
      await scrollJustTo(page, '#photo');
      await expectNamed(page, 'blue');
      await expectOnScreen(page, '#picture', '#guesses');
      await expectNamed(page, 'red');
    });

    test('drops its answer, and keeps the error, when another model fails to load', async () => {
      const page = await openModel(site, 'photos');
      await expectNamed(page, 'red');
      await page.fill('#base', new URL('/nowhere/', page.url()).href);
      await page.click('#load');
      await waitForStatus(page, /did not load.*404/);
      await choose(page, '#photo', { 'next.png': await photoOf('blue') });
      await waitForStatus(page, /next\.png/, 'photo-status');
      await waitForStatus(page, /did not load.*404/);
      await waitForStatus(page, /Load a model/, 'timing');
      expect(await textsOf(page, '#guesses li')).toEqual([]);
    });

    test('drops its answer for a file that is no picture', async () => {
      const page = await openModel(site, 'photos');
      await expectNamed(page, 'red');
      await choose(page, '#photo', { '<b>.png': 'words' });
      await waitForStatus(page, /<b>\.png is not a picture/, 'photo-status');
      expect(await textsOf(page, '#guesses li')).toEqual([]);
    });

    test('says what a folder lacks, and asks the Hub for nothing', async () => {
      const page = await site.open('photos/?from={origin}/bare');
      await page.click('#load');
      await waitForStatus(page, /need a labels\.json.*404/);
      await choose(page, '#model-files', unlabelled);
      await waitForStatus(page, /chosen files have no labels\.json/);
      await choose(page, '#model-files', { ...FILES, 'labels.json': '{"id2label": {"0": "one"}}' });
      await waitForStatus(page, /names 1 class.* has 5/);
      await choose(page, '#model-files', FILES);
      await expectNamed(page, 'green');
    });

    test('classifies what the camera sees, until it is stopped', async () => {
      const page = await openModel(site, 'photos');
      await page.click('#camera');
      // Chromium's stand-in for a camera films a green wall.
      await page.locator('#guesses li:first-child', { hasText: 'green' }).waitFor();
      await page.getByText('Stop camera').click();
      await page.getByText('Use camera').waitFor();
    });
  },
);
