const { textsOf } = require('../support/browser/demo-site.cjs');

/** What `get_speech_timestamps` of silero-vad 6.3 finds in the page's sample, in seconds. */
const SAMPLE_SPANS = [
  [9248, 29152],
  [33312, 60384],
  [113184, 141280],
].map((span) => span.map((sample) => sample / 16000));

/** Decoders of MP3 differ by up to a chunk in where they start. */
async function expectSampleSpans(page, tolerance = 0.04) {
  const spans = (await textsOf(page, '#spans li')).map((text) => text.match(/[\d.]+/g).map(Number));
  expect(spans).toHaveLength(SAMPLE_SPANS.length);
  for (const [index, time] of spans.flat().entries())
    expect(Math.abs(time - SAMPLE_SPANS.flat()[index])).toBeLessThan(tolerance);
}

/** A 16-bit WAV file, from a list of samples for each channel. */
function wavFile(channels, rate) {
  const frames = Array.from(channels[0], (_, at) => channels.map((channel) => Math.round(channel[at] * 32767)));
  const data = Buffer.from(Int16Array.from(frames.flat()).buffer);
  const [short, long] = [Uint16Array, Uint32Array].map(
    (Type) =>
      (...values) =>
        Buffer.from(Type.from(values).buffer),
  );
  const format = [short(1, channels.length), long(rate, 2 * channels.length * rate), short(2 * channels.length, 16)];
  const parts = ['RIFF', long(36 + data.length), 'WAVEfmt ', long(16), ...format, 'data', long(data.length), data];
  return Buffer.concat(parts.map((part) => Buffer.from(part)));
}

module.exports = { expectSampleSpans, wavFile };
