// ONNX files beside onnxruntime-web: their speed, the time to a first result, and our memory.
import type { Context } from '../../lib/suite.js';
import { measureMemory } from './memory.js';
import { compareSpeed } from './speed.js';
import { compareStartup } from './startup.js';

export async function run(context: Context): Promise<void> {
  for (const threads of context.options.threads) await compareSpeed(context, threads);
  await compareStartup(context);
  await measureMemory(context);
}
