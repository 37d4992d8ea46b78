import { add, tensor } from '@tensorflow/tfjs-core';

import { startTensorFlow } from '../../../lib/peers/tfjs.js';

export async function firstResult(a: number[], b: number[]): Promise<number[]> {
  await startTensorFlow(1);
  return [...add(tensor(a), tensor(b)).dataSync()];
}
