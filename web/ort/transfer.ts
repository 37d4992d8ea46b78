// Moves values between JavaScript and WASM memory. A large output stays there until it is read, so that a decoder's
// cache can be fed back without a copy. Nobody can have changed what nobody has read.
import { describe, fail, quote } from '../errors.js';
import { fromBytes, tensor } from '../functions/from-values.js';
import { tidy } from '../runtime/handle.js';
import { showShape } from '../shapes.js';
import { elementsOf } from '../tensor/elements.js';
import { Tensor as Native } from '../tensor/tensor.js';
import { bytesOf, isTypedArray } from '../typed-arrays.js';
import { GpuTensor } from './gpu-tensor.js';
import { Tensor } from './tensor.js';

/** Below this many elements, a copy costs less than the bookkeeping. */
const LEAST_RESIDENT = 1024;

const residents = new WeakMap<object, Native>();

function dataOf(native: Native): Tensor.DataType {
  if (native.dtype === 'string') return tidy(() => native.reshape([-1]).toArray()) as string[];
  return native.isContiguous ? elementsOf(native).slice() : tidy(() => dataOf(native.clone()));
}

/** The result belongs to the running `tidy`, unless it is resident. Other packages' tensors are taken too. */
export function toNative(name: string, value: unknown): Native {
  const { type: dtype, dims: shape } = (value ?? {}) as Partial<Tensor>;
  const refuse = () => fail('ARGUMENT', 'run', `input ${quote(name)} must be a Tensor, got ${describe(value)}`);
  if (dtype === undefined || shape === undefined) return refuse();
  const resident = residents.get(value as Tensor) ?? GpuTensor.nativeOf(value as Tensor);
  // transformers.js changes `dims` in place.
  if (resident) return resident.shape.join() === shape.join() ? resident : resident.reshape(shape);
  const { data } = value as Tensor;
  if (isTypedArray(data)) return fromBytes(data, { dtype, shape });
  return dtype === 'string' ? tensor(data, { dtype, shape }) : refuse();
}

/** Takes over the tensor. */
function fromNative(native: Native): Tensor {
  const { dtype, shape, size } = native;
  if (size < LEAST_RESIDENT || dtype === 'string') {
    const data = dataOf(native);
    native.dispose();
    return new Tensor(dtype, data, [...shape]);
  }
  // The model knows its caches by their handles.
  const resident = native.keep();
  const result = Object.assign(Object.create(Tensor.prototype) as Tensor, {
    type: dtype,
    dims: [...shape],
    size,
    dataLocation: 'cpu',
  });
  const settle = (value?: Tensor.DataType) => {
    residents.delete(result);
    resident.dispose();
    Object.defineProperty(result, 'cpuData', { value, writable: true });
    return value;
  };
  residents.set(result, resident);
  return Object.defineProperty(result, 'cpuData', {
    enumerable: true,
    configurable: true,
    get: () => settle(new Tensor(dtype, dataOf(resident)).data),
    set: settle,
  });
}

/** Moves a tensor's elements out of WASM memory, if they are there. */
export const evict = (value: object): unknown => residents.has(value) && (value as Tensor).cpuData;

export const isResident = (value: object): boolean => residents.has(value);

/** Comes before any output is taken, so that a failed run leaves none resident. */
function checkOutput(name: string, output: unknown, target: Tensor | null): void {
  if (!(output instanceof Native))
    fail('UNSUPPORTED', 'run', `output ${quote(name)} is no tensor; use flattensor/onnx`);
  const { dtype, shape } = output as Native;
  if (target && (target.type !== dtype || target.dims.join() !== shape.join() || target.data.length !== output.size)) {
    fail('SHAPE', 'run', `output ${quote(name)} is ${dtype} ${showShape(shape)}, which its tensor in fetches is not`);
  }
}

function fill(target: Tensor, { data }: Tensor): Tensor {
  if (Array.isArray(data)) Object.assign(target.data, data);
  else bytesOf(target.data)?.set(bytesOf(data));
  return target;
}

/** Takes over a run's outputs, and gives each in its target or in a new tensor. */
export async function takeOutputs(
  outputs: Record<string, Native>,
  targets: ReadonlyMap<string, Tensor | null>,
  staysOnGpu: (name: string) => boolean,
): Promise<[string, Tensor][]> {
  const download = async (name: string, output: Native): Promise<void> => {
    outputs[name] = await output.cpu();
    output.dispose();
  };
  const downloads: Promise<void>[] = [];
  try {
    for (const [name, target] of targets) {
      const output = outputs[name] as Native;
      checkOutput(name, output, target);
      if (output.device === 'gpu' && (target || !staysOnGpu(name))) downloads.push(download(name, output));
    }
    await Promise.all(downloads);
    return Array.from(targets, ([name, target]) => {
      const output = outputs[name] as Native;
      const result = output.device === 'gpu' ? new GpuTensor(output) : fromNative(output);
      return [name, target ? fill(target, result) : result];
    });
  } catch (error) {
    await Promise.allSettled(downloads);
    for (const output of Object.values<Native | Native[] | null>(outputs).flat()) output?.dispose();
    throw error;
  }
}
