// What a deep comparison sees of a tensor.
import { toNested } from './nested.js';
import type { Tensor } from './tensor.js';

interface Contents {
  unopened?: Tensor;
}

function open(contents: Contents): object {
  const tensor = contents.unopened;
  if (tensor === undefined) return contents;
  delete contents.unopened;
  const field = (read: () => unknown): PropertyDescriptor => ({
    enumerable: true,
    get: () => (tensor.isDisposed ? Symbol('disposed') : read()),
  });
  return Object.defineProperties(contents, {
    dtype: field(() => tensor.dtype),
    shape: field(() => tensor.shape),
    values: field(() => toNested(tensor, true)),
  });
}

/** Defining accessors costs more than a small op does, so a proxy puts that off until someone looks. */
const OPENED_ON_USE: ProxyHandler<Contents> = {
  get: (contents, key): unknown => Reflect.get(open(contents), key),
  has: (contents, key) => key in open(contents),
  ownKeys: (contents) => Reflect.ownKeys(open(contents)),
  getOwnPropertyDescriptor: (contents, key) => Reflect.getOwnPropertyDescriptor(open(contents), key),
  preventExtensions: (contents) => Reflect.preventExtensions(open(contents)),
};

/** An object with the tensor's dtype, shape and present values. */
export const contentsOf = (unopened: Tensor): object => new Proxy({ unopened }, OPENED_ON_USE);
