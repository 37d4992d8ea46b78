import { init, tensor } from 'flattensor';

export async function firstResult(a: number[], b: number[]): Promise<number[]> {
  await init();
  return [...tensor(a).add(tensor(b)).toTypedArray()];
}
