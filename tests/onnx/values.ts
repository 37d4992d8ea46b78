// Values as plain data, which belong to neither runtime.

export interface Plain {
  dtype: string;
  shape: readonly number[];
  /** Little-endian elements, or a string tensor's strings. */
  contents: Uint8Array<ArrayBuffer> | string[];
}

/** An array is a sequence, and `null` an absent optional. */
export type Value = Plain | Value[] | null;

const ARRAY_TYPES = {
  int8: Int8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** 16-bit floats show their bits, and narrower types their bytes. */
export function elementsOf({ dtype, contents }: Plain) {
  if (Array.isArray(contents) || !(dtype in ARRAY_TYPES)) return contents;
  return new ARRAY_TYPES[dtype as keyof typeof ARRAY_TYPES](contents.slice().buffer);
}

export const bytesOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array<ArrayBuffer> =>
  new Uint8Array(buffer, byteOffset, byteLength).slice();

function halfOf(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

export function numbersOf(tensor: Plain): Float32Array | Float64Array {
  const elements = elementsOf(tensor);
  if (elements instanceof Float32Array) return elements;
  const numbers = Float64Array.from(elements as ArrayLike<unknown>, Number);
  if (tensor.dtype === 'bfloat16') return new Float32Array(Uint32Array.from(numbers, (bits) => bits << 16).buffer);
  return tensor.dtype === 'float16' ? numbers.map(halfOf) : numbers;
}

export const describe = ({ dtype, shape }: Plain): string => `${dtype} [${shape.join(', ')}]`;

export const mapValues = <A, B>(record: Record<string, A>, convert: (value: A) => B): Record<string, B> =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, convert(value)]));

const SAFETENSORS_DTYPES: Record<string, string> = { BOOL: 'bool', I64: 'int64', F16: 'float16', F32: 'float32' };

export function parseSafetensors(file: Uint8Array): Record<string, Plain> {
  const start = 8 + new DataView(file.buffer, file.byteOffset).getUint32(0, true);
  type Header = Record<string, { dtype: string; shape: number[]; data_offsets: [number, number] }>;
  const header = JSON.parse(new TextDecoder().decode(file.subarray(8, start))) as Header;
  return mapValues(header, ({ dtype, shape, data_offsets: [from, to] }) => ({
    dtype: SAFETENSORS_DTYPES[dtype],
    shape,
    contents: bytesOf(file.subarray(start + from, start + to)),
  }));
}
