const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

const {
  choose,
  describeSite,
  expectOnScreen,
  PHONE,
  pixelsOf,
  textsOf,
  waitForStatus,
} = require('../support/browser/demo-site.cjs');
const { expectSampleSpans, wavFile } = require('./sounds.cjs');
const { folderWith } = require('./stand-ins.cjs');

const MICROPHONE = join(folderWith({}), 'microphone.wav');

const sampleAt = (page, rate) =>
  page.evaluate(async (rate) => {
    const bytes = await (await fetch('sample.mp3')).arrayBuffer();
    return [...(await new OfflineAudioContext(1, 1, rate).decodeAudioData(bytes)).getChannelData(0)];
  }, rate);

describeSite('the speech page', { flags: [`--use-file-for-fake-audio-capture=${MICROPHONE}`] }, (site) => {
  test("finds the voice that Silero's own package finds, on a phone's screen", async () => {
    const page = await site.open('speech/', PHONE);
    for (let round = 0; round < 2; round++) {
      await page.click('#sample');
      await waitForStatus(page, /in 3 spans\.$/, 'sound-status');
      await expectSampleSpans(page);
    }
    await expectOnScreen(page, '#sound-status', '#spectrogram');
    expect(await page.locator('#marks span').count()).toBe(3);
  });

  test('hears a voice in one channel of a 44.1 kHz recording', async () => {
    const page = await site.open('speech/');
    const voice = await sampleAt(page, 44_100);
    await choose(page, '#recording', { 'stereo.wav': wavFile([voice.map(() => 0), voice], 44_100) });
    await waitForStatus(page, /spans\.$/, 'sound-status');
    await expectSampleSpans(page, 0.07);
  });

  test.each([2, 30])('draws a tone in its band and at its time, in %i seconds without voice', async (seconds) => {
    const page = await site.open('speech/');
    const length = 8000 * seconds;
    const tone = Array.from({ length }, (_, at) =>
      at < length / 2 ? 0 : 0.1 * Math.sin((2 * Math.PI * 1000 * at) / 8000),
    );
    await choose(page, '#recording', { 'tone.wav': wavFile([tone], 8000) });
    await waitForStatus(page, /in 0 spans\.$/, 'sound-status');
    const light = (await pixelsOf(page, 'spectrogram')).map((row) => row.map((pixel) => Number(pixel.split(',')[1])));
    const last = light.map((row) => row.at(-1));
    // 1 kHz is 15 of the 45.2 mels up to 8 kHz, whose 81 steps put it at the 27th band's peak.
    const band = 80 - 27;
    expect(last.indexOf(Math.max(...last))).toBe(band);
    expect(light[band].findIndex((level) => level > 100) / light[band].length).toBeCloseTo(0.5, 1);
  });

  test('finds voice in the microphone, until it is stopped', async () => {
    const page = await site.open('speech/');
    writeFileSync(MICROPHONE, wavFile([await sampleAt(page, 48_000)], 48_000));
    await page.click('#microphone');
    await waitForStatus(page, /microphone: voice in .* [2-9] spans…/, 'sound-status');
    await page.getByText('Stop microphone').click();
    await waitForStatus(page, /spans\.$/, 'sound-status');
    expect(await page.textContent('#microphone')).toBe('Use microphone');
  });

  test('explains a refused microphone and a file that is no sound, and drops the last result', async () => {
    const page = await site.open('speech/', PHONE);
    await page.click('#sample');
    await waitForStatus(page, /spans\.$/, 'sound-status');
    await choose(page, '#recording', { 'notes.wav': 'words' });
    await waitForStatus(page, /notes\.wav could not be heard/, 'sound-status');
    expect(await textsOf(page, '#spans li')).toEqual([]);
    await page.evaluate(() => {
      navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('Permission denied'));
    });
    await page.click('#microphone');
    await waitForStatus(page, /did not start: Permission denied/, 'sound-status');
    await expectOnScreen(page, '#microphone', '#sound-status');
  });
});
