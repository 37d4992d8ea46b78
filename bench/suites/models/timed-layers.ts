// Stands in for flattensor/nn in a profile, and adds up the time of each layer and tensor method by its shapes.
import { Tensor } from 'flattensor';
import * as nn from 'flattensor/nn';

export const totals = new Map<string, { calls: number; time: number }>();

const METHODS = ['add', 'copyFrom', 'mean', 'reshape', 'slice', 'sum', 'toTypedArray'];

function shapeOf(value: unknown): string[] {
  const { shape } = (value ?? {}) as { shape?: number[] };
  return shape ? [`[${shape.join(', ')}]`] : [];
}

function timed<F extends (...args: never[]) => unknown>(name: string, original: F): F {
  return function (this: unknown, ...args: never[]) {
    const start = performance.now();
    const result = original.apply(this, args);
    const time = performance.now() - start;
    const key = [name, ...(this ? [] : args.slice(0, 2).flatMap(shapeOf))].join(' ');
    const total = totals.get(key) ?? { calls: 0, time: 0 };
    totals.set(key, { calls: total.calls + 1, time: total.time + time });
    return result;
  } as F;
}

const methods = Tensor.prototype as unknown as Record<string, () => unknown>;
for (const name of METHODS) methods[name] = timed(name, methods[name]);

export { interpolate, pack } from 'flattensor/nn';
export const attention = timed('attention', nn.attention);
export const conv2d = timed('conv2d', nn.conv2d);
export const embedding = timed('embedding', nn.embedding);
export const layerNorm = timed('layerNorm', nn.layerNorm);
export const linear = timed('linear', nn.linear);
export const maxPool2d = timed('maxPool2d', nn.maxPool2d);
export const normalize = timed('normalize', nn.normalize);
