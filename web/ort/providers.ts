// Chooses a session's device, and where its outputs go.
import { describe, fail, messageOf, TensorError } from '../errors.js';
import { fetchCode } from '../io/checks.js';
import { isListOf, isString } from '../options.js';
import type { Device } from '../runtime/devices.js';
import { env } from './env.js';
import type { InferenceSession } from './session.js';

type Options = InferenceSession.SessionOptions;

type Provider = NonNullable<Options['executionProviders']>[number];

const isProvider = (provider: unknown): provider is Provider =>
  isString(provider) || isString((provider as { name?: unknown } | null | undefined)?.name);

/** The first provider that starts. A program that names only a GPU expects an error where there is none. */
export async function deviceFor({ executionProviders = [] }: Options): Promise<Device> {
  if (!isListOf(executionProviders, isProvider))
    fail('ARGUMENT', 'create', `executionProviders must be an array of names, got ${describe(executionProviders)}`);
  const names = executionProviders.map((provider) => (typeof provider === 'string' ? provider : provider.name));
  let reason = '';
  for (const name of names.length > 0 ? names : ['wasm']) {
    if (name === 'wasm' || name === 'cpu') return 'cpu';
    if (name !== 'webgpu') continue;
    const { initGpu } = await fetchCode(import('../webgpu/start.js'), 'WebGPU');
    try {
      const { device } = env.webgpu;
      await initGpu(device ? { device } : undefined);
      return 'gpu';
    } catch (error) {
      if (!(error instanceof TensorError && error.code === 'DEVICE')) throw error;
      reason = ` (${messageOf(error)})`;
    }
  }
  const advice = `add "wasm" to the list${reason}`;
  return fail('UNSUPPORTED', 'create', `no available backend found among ${names.join(', ')}; ${advice}`);
}

/** Tells whether the output of a name should stay on the GPU. */
export function readLocations({ preferredOutputLocation: given = 'cpu' }: Options): (name: string) => boolean {
  const isShared = typeof given === 'string';
  const locations = new Map(Object.entries(isShared ? { '': given } : { ...given }));
  for (const location of locations.values()) {
    if (!['cpu', 'cpu-pinned', 'gpu-buffer'].includes(location))
      fail('UNSUPPORTED', 'create', `preferredOutputLocation cannot be ${describe(location)}`);
  }
  return (name) => locations.get(isShared ? '' : name) === 'gpu-buffer';
}
