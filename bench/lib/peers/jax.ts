import { defaultDevice, init } from '@jax-js/jax';

/** Starts jax-js on its wasm device, and gives its threads: a worker for each core, or the caller where there are none. */
export async function startJax(): Promise<number> {
  await init('wasm');
  defaultDevice('wasm');
  return 'Worker' in globalThis ? navigator.hardwareConcurrency : 1;
}
