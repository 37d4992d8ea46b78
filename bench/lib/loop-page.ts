import { timerOf } from './sampler.js';

let loop: (x: number, y: number) => number;

/** Loads the loop's module, if this engine can. */
export async function start(bytes: number[]): Promise<boolean> {
  const binary = Uint8Array.from(bytes);
  if (!WebAssembly.validate(binary)) return false;
  loop = (await WebAssembly.instantiate(binary)).instance.exports.run as typeof loop;
  return true;
}

export const time = timerOf(() => loop(0.5, 0.25));
