// The chains that are timed: their inputs, and each as a JavaScript loop, which is also the reference.
import { fillRandom } from '../../lib/random.js';

export interface Input {
  shape: number[];
  values: Float32Array<ArrayBuffer> | Uint8Array<ArrayBuffer>;
}

interface Chain {
  inputs(): Input[];
  /** The number of elements in each result. */
  sizes: number[];
  loop(inputs: Input['values'][], results: Float32Array[]): void;
}

const SIDE = 2000;
const COUNT = SIDE * SIDE;
const PIXELS = 1080 * 1920;

export const MEAN = [0.485, 0.456, 0.406];
export const STD = [0.229, 0.224, 0.225];
export const GELU = { slope: Math.sqrt(2 / Math.PI), cubic: 0.044715 };
export const ADAM = { beta1: 0.9, beta2: 0.999, rate: 1e-3, epsilon: 1e-8 };

function floats(shape: number[], seed: number, low = -1, high = 1): Input {
  const count = shape.reduce((product, size) => product * size);
  return { shape, values: fillRandom(new Float32Array(count), seed, low, high) };
}

export const CHAINS = {
  'seven ops': {
    inputs: () => [1, 2, 3].map((seed) => floats([COUNT], seed)),
    sizes: [COUNT],
    loop([a, b, c], [out]) {
      for (let i = 0; i < COUNT; i++) out[i] = Math.abs((a[i] * b[i] + c[i]) * 0.5 - a[i]) * b[i] + 1;
    },
  },
  'pairwise distances': {
    inputs: () => [1, 2].map((seed) => floats([SIDE, 3], seed)),
    sizes: [COUNT],
    loop([a, b], [out]) {
      for (let i = 0; i < SIDE; i++) {
        const [x, y, z] = a.subarray(3 * i);
        for (let j = 0; j < SIDE; j++) {
          const dx = x - b[3 * j];
          const dy = y - b[3 * j + 1];
          const dz = z - b[3 * j + 2];
          out[i * SIDE + j] = Math.sqrt(dx * dx + dy * dy + dz * dz);
        }
      }
    },
  },
  'image normalisation': {
    inputs: () => [{ shape: [1080, 1920, 3], values: new Uint8Array(floats([3 * PIXELS], 1, 0, 256).values) }],
    sizes: [3 * PIXELS],
    loop([pixels], [out]) {
      for (let channel = 0; channel < 3; channel++) {
        const [mean, std] = [MEAN[channel], STD[channel]];
        for (let i = 0; i < PIXELS; i++) out[channel * PIXELS + i] = (pixels[3 * i + channel] / 255 - mean) / std;
      }
    },
  },
  GELU: {
    inputs: () => [floats([COUNT], 1, -4, 4)],
    sizes: [COUNT],
    loop([values], [out]) {
      const { slope, cubic } = GELU;
      for (let i = 0; i < COUNT; i++) {
        const x = values[i];
        out[i] = (Math.tanh((x * x * x * cubic + x) * slope) + 1) * x * 0.5;
      }
    },
  },
  'Adam update': {
    inputs: () => [floats([COUNT], 1), floats([COUNT], 2), floats([COUNT], 3), floats([COUNT], 4, 0, 1)],
    sizes: [COUNT, COUNT, COUNT],
    loop([p, g, m, v], [nextP, nextM, nextV]) {
      const { beta1, beta2, rate, epsilon } = ADAM;
      for (let i = 0; i < COUNT; i++) {
        const mean = m[i] * beta1 + g[i] * (1 - beta1);
        const square = v[i] * beta2 + g[i] * g[i] * (1 - beta2);
        nextM[i] = mean;
        nextV[i] = square;
        nextP[i] = p[i] - (mean * rate) / (Math.sqrt(square) + epsilon);
      }
    },
  },
  stencil: {
    inputs: () => [floats([SIDE + 2, SIDE + 2], 1)],
    sizes: [COUNT],
    loop([u], [out]) {
      const width = SIDE + 2;
      for (let i = 0; i < SIDE; i++) {
        for (let j = 0, at = (i + 1) * width + 1; j < SIDE; j++, at++) {
          out[i * SIDE + j] = u[at - width] + u[at + width] + u[at - 1] + u[at + 1] - 4 * u[at];
        }
      }
    },
  },
} satisfies Record<string, Chain>;

export type ChainName = keyof typeof CHAINS;

export interface Row {
  name: ChainName;
  /** How flattensor runs it. An input is `exposed` once its `data` has been taken. */
  way?: 'fused' | 'exposed' | 'plain';
}

/** Runs a chain's loop on each call, into the same arrays. */
export function loopOf(name: ChainName): () => Float32Array[] {
  const chain: Chain = CHAINS[name];
  const inputs = chain.inputs().map(({ values }) => values);
  const results = chain.sizes.map((size) => new Float32Array(size));
  return () => {
    chain.loop(inputs, results);
    return results;
  };
}

export function checkResults(name: ChainName, results: ArrayLike<number>[]): void {
  for (const [number, expected] of loopOf(name)().entries()) {
    const got = results[number];
    const wrong = expected.findIndex((value, index) => !(Math.abs(got[index] - value) < 1e-4));
    if (wrong >= 0 || got.length !== expected.length)
      throw new Error(`result ${String(number)} is wrong at ${String(wrong)}`);
  }
}
