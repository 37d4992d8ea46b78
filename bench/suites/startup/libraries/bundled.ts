// flattensor inside the script, as an app's bundler leaves it.
import { init, tensor } from 'bundled-flattensor';

export async function firstResult(a: number[], b: number[]): Promise<number[]> {
  await init({ wasm: '/dist/browser/flattensor-relaxed.wasm' });
  return [...tensor(a).add(tensor(b)).toTypedArray()];
}
