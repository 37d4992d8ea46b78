import { Tensor } from 'onnxruntime-web';

import { openSession } from '../../../lib/peers/onnxruntime.js';

export async function firstResult(a: number[], b: number[], model: string): Promise<number[]> {
  const session = await openSession(model, 1);
  const { result } = await session.run({ input0: new Tensor('float32', a), input1: new Tensor('float32', b) });
  return [...(result.data as Float32Array)];
}
