import { isComplex } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { isListOf } from '../options.js';
import { countOf } from '../shapes.js';
import { ARRAY_TYPES, type DataOf, dtypeOfArray, isTypedArray } from '../typed-arrays.js';

type ArrayType = (new (buffer: ArrayBufferLike, byteOffset: number, length: number) => Tensor.DataType) & {
  from(values: unknown, convert?: unknown): Tensor.DataType;
};

const { Float16Array } = globalThis as { Float16Array?: ArrayType };

const isSize = (size: unknown): size is number => Number.isSafeInteger(size) && (size as number) >= 0;

function toData(type: Tensor.Type, values: unknown): Tensor.DataType {
  if (type === 'string') {
    return Array.isArray(values) ? (values as string[]) : fail('ARGUMENT', 'Tensor', 'strings must be in an array');
  }
  if (!Object.hasOwn(ARRAY_TYPES, type) || isComplex(type))
    fail('UNSUPPORTED', 'Tensor', `there is no type ${describe(type)}`);
  const ArrayType = (type === 'float16' && Float16Array) || (ARRAY_TYPES[type] as ArrayType);
  // A Uint16Array would take the numbers for bits.
  const takesNumbers = !type.includes('float') || ArrayType.name.includes('Float');
  if (Array.isArray(values) && takesNumbers) {
    try {
      return ArrayType.from(values, type.includes('int64') ? BigInt : undefined);
    } catch (cause) {
      fail('DTYPE', 'Tensor', `the array has a value that ${type} cannot take`, { cause });
    }
  }
  if (isTypedArray(values)) {
    const name = values[Symbol.toStringTag];
    if (name === ArrayType.name) return values as Tensor.DataType;
    if (name === ARRAY_TYPES[type].name) return new ArrayType(values.buffer, values.byteOffset, values.length);
    if (name === 'Uint8ClampedArray' && type === 'uint8') return ArrayType.from(values);
  }
  return fail('DTYPE', 'Tensor', `${type} needs its data in a ${ArrayType.name}, got ${describe(values)}`);
}

function inferredType(values: unknown): Tensor.Type {
  if (isTypedArray(values)) return dtypeOfArray(values);
  const first: unknown = Array.isArray(values) && values.length > 0 ? values[0] : undefined;
  if (typeof first === 'string') return 'string';
  return typeof first === 'boolean' ? 'bool' : fail('DTYPE', 'Tensor', `needs a type for ${describe(values)}`);
}

/** Elements in JavaScript's memory, with a type and a shape. It needs no disposal, unless it is on the GPU. */
export class Tensor<T extends Tensor.Type = Tensor.Type> {
  readonly type: T;
  readonly dims: readonly number[];
  /** The number of elements. */
  readonly size: number;
  /** @internal Programs read it by this name, since it is what a structured clone of onnxruntime's tensors has. */
  cpuData?: Tensor.DataType;
  /** @internal */
  dataLocation: Tensor.DataLocation = 'cpu';

  /** A typed array of the right type is not copied. By default, `dims` has one axis. */
  constructor(
    type: T,
    data: Tensor.DataType | Uint8ClampedArray | readonly (number | bigint | boolean | string)[],
    dims?: readonly number[],
  );
  /** The type follows from the data. */
  constructor(
    data: Tensor.DataType | Uint8ClampedArray | readonly string[] | readonly boolean[],
    dims?: readonly number[],
  );
  constructor(...args: unknown[]) {
    const [type, values, given] = (typeof args[0] === 'string' ? args : [inferredType(args[0]), ...args]) as [
      T,
      unknown,
      unknown,
    ];
    const data = toData(type, values);
    const dims = given === undefined ? [data.length] : given;
    if (!isListOf(dims, isSize)) {
      fail(
        'ARGUMENT',
        'Tensor',
        `dims must be an array of integers from 0 up, got ${Array.isArray(dims) ? `[${dims.map(describe).join()}]` : describe(dims)}`,
      );
    }
    this.type = type;
    this.dims = dims;
    this.size = countOf(this.dims);
    this.cpuData = data;
    if (this.size !== data.length) {
      fail('SHAPE', 'Tensor', `dims [${dims.join(', ')}] need ${this.size} elements, got ${data.length}`);
    }
  }

  /** The elements. float16 is in a `Float16Array` where the engine has one, and else shows its bits. */
  get data(): Tensor.DataTypeMap[T] {
    return (this.cpuData ?? fail('DISPOSED', 'Tensor', 'the tensor is disposed')) as Tensor.DataTypeMap[T];
  }

  /** `'gpu-buffer'` for an output that `preferredOutputLocation` kept on the GPU, and `'none'` once it is disposed. */
  get location(): Tensor.DataLocation {
    return this.dataLocation;
  }

  /** The same as `data`, after moving a tensor that is on the GPU to the CPU. */
  getData(releaseData?: boolean): Promise<Tensor.DataTypeMap[T]>;
  // eslint-disable-next-line @typescript-eslint/require-await -- An error must reject.
  async getData(): Promise<Tensor.DataTypeMap[T]> {
    return this.data;
  }

  /** A tensor of another shape over the same data. */
  reshape(dims: readonly number[]): Tensor<T> {
    return new Tensor(this.type, this.data, dims);
  }

  /** Lets go of the data, after which reading it is an error. */
  dispose(): void {
    this.cpuData = undefined;
    this.dataLocation = 'none';
  }
}

/** The types of a tensor's parts. */
// eslint-disable-next-line @typescript-eslint/no-namespace -- Programs name these types so.
export declare namespace Tensor {
  /** The type of `data` for each `type`. */
  interface DataTypeMap extends Omit<DataOf, 'string'> {
    string: string[];
  }
  /** The name of a type of element. */
  type Type = keyof DataTypeMap;
  /** Where the elements are. */
  type DataLocation = 'cpu' | 'gpu-buffer' | 'none';
  /** Any `data`. */
  type DataType = DataTypeMap[Type];
}
