import { type Device, init } from 'flattensor';

import { counted } from './format.js';

/** Starts the package, and says what it computes on. Only a page that uses the GPU downloads its shaders. */
export async function startRuntime(device: Device = 'cpu'): Promise<string> {
  const { simd, threads } = await init();
  if (device === 'cpu') return `${simd} SIMD on ${counted(threads, 'thread')}`;
  const { name, isSoftware } = await (await import('flattensor/webgpu')).initGpu();
  return `on the GPU (${name}${isSoftware ? ', which is software, and slower than the CPU' : ''})`;
}
