// A recording or the microphone, as blocks for the worker.
import { byteSize } from '../shared/format.js';
import { openStream } from '../shared/media.js';
import type { Block } from './listener.js';
import { CHUNK, HOP, RATE } from './sound.js';

export interface Sound {
  /** The time that the picture spans. The microphone's moves on from there. */
  seconds: number;
  frames: number;
  blocks: AsyncIterable<Block> | Iterable<Block>;
}

/** The browser decodes a recording whole, to many times its size. */
const MOST_BYTES = 100e6;
const MOST_COLUMNS = 1250;
const CHUNKS_PER_BLOCK = 64;

/** This time is a whole number of samples at each of the usual rates. */
const LIVE_BLOCK_SECONDS = (5 * CHUNK) / RATE;
const LIVE_SECONDS = 10;

async function decode(file: Blob): Promise<Float32Array> {
  if (file.size > MOST_BYTES)
    throw new Error(`it has ${byteSize(file.size)}, and this page takes ${byteSize(MOST_BYTES)}`);
  const buffer = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await file.arrayBuffer());
  // Playing it into one channel mixes the others in.
  const context = new OfflineAudioContext(1, buffer.length, RATE);
  const player = new AudioBufferSourceNode(context, { buffer });
  player.connect(context.destination);
  player.start();
  return (await context.startRendering()).getChannelData(0);
}

export async function recording(file: Blob): Promise<Sound> {
  const samples = await decode(file);
  const frames = Math.ceil(samples.length / HOP / MOST_COLUMNS);
  const length = CHUNK * frames * Math.ceil(CHUNKS_PER_BLOCK / frames);
  function* blocks(): Generator<Block> {
    for (let start = 0; start < samples.length; start += length) {
      yield { samples: samples.slice(start, start + length), rate: RATE, frames };
    }
  }
  return { seconds: samples.length / RATE, frames, blocks: blocks() };
}

/** It ends when `signal` aborts, or the device goes. */
export async function microphone(signal: AbortSignal): Promise<Sound> {
  const stream = await openStream({ audio: true }, signal);
  // Firefox takes a microphone only at its own rate, so the worker resamples.
  const context = new AudioContext();
  const { sampleRate: rate } = context;
  signal.addEventListener('abort', () => void context.close());
  // Once the click is past, as after a question about permission, a context may start suspended.
  context.resume().catch(() => undefined);
  await context.audioWorklet.addModule(new URL('capture.js', import.meta.url));
  const processorOptions = { length: Math.round(rate * LIVE_BLOCK_SECONDS) };
  const mono = { channelCount: 1, channelCountMode: 'explicit' } as const;
  const capture = new AudioWorkletNode(context, 'capture', { processorOptions, ...mono });
  // Its output is silent, but a node that leads nowhere may not be run.
  context.createMediaStreamSource(stream).connect(capture).connect(context.destination);

  const waiting: Float32Array[] = [];
  let endWait: (() => void) | undefined;
  const wake = () => endWait?.();
  capture.port.onmessage = ({ data }: MessageEvent<Float32Array>) => {
    waiting.push(data);
    wake();
  };
  signal.addEventListener('abort', wake);
  stream.getTracks()[0]?.addEventListener('ended', wake);
  async function* blocks(): AsyncGenerator<Block> {
    while (stream.active && !signal.aborted) {
      const samples = waiting.shift();
      if (samples) yield { samples, rate, frames: 1 };
      else await new Promise<void>((resolve) => (endWait = resolve));
    }
  }
  return { seconds: LIVE_SECONDS, frames: 1, blocks: blocks() };
}
