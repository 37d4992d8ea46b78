// The fixed list of Python names that a checkpoint is understood by. Any other makes a foreign object.
import { DTYPE_NAMES, type DType } from '../../dtype.js';
import { quote } from '../../errors.js';
import { showShape } from '../../shapes.js';
import { viewOf } from '../format.js';
import { widthOf, type Element } from '../formats/elements.js';
import { FLOAT8_NAMES } from '../formats/float8.js';
import { LIMITS } from '../limits.js';
import type { Interpreter } from './pickle.js';
import {
  Bytes,
  Composite,
  damagedPickle,
  entriesOf,
  Foreign,
  Global,
  itemsOf,
  Omission,
  View,
  type Storage,
  type Value,
} from './values.js';

/** By PyTorch's name for the dtype. Views of one kind have the very same element. */
const ELEMENTS = new Map<string, Element>([
  ...DTYPE_NAMES.filter((dtype) => dtype !== 'string').map((dtype) => [`torch.${dtype}`, { dtype }] as const),
  ...FLOAT8_NAMES.map((float8) => [`torch.float8_${float8}`, { dtype: 'float32', float8 }] as const),
]);

/** By the start of the class's name. Quantised tensors are left out, but their storages have to be stepped over. */
const STORAGE_DTYPES = new Map<string | undefined, DType>([
  ['Bool', 'bool'],
  ['Char', 'int8'],
  ['Short', 'int16'],
  ['Int', 'int32'],
  ['Long', 'int64'],
  ['Byte', 'uint8'],
  ['UInt16', 'uint16'],
  ['UInt32', 'uint32'],
  ['UInt64', 'uint64'],
  ['Half', 'float16'],
  ['BFloat16', 'bfloat16'],
  ['Float', 'float32'],
  ['Double', 'float64'],
  ['ComplexFloat', 'complex64'],
  ['ComplexDouble', 'complex128'],
  ['Untyped', 'uint8'],
  ['QInt8', 'int8'],
  ['QUInt8', 'uint8'],
  ['QInt32', 'int32'],
  ['QUInt4x2', 'uint8'],
  ['QUInt2x4', 'uint8'],
]);

function elementOfStorage(type: string): Element | undefined {
  const kind = /^torch\.(?:cuda\.|storage\.)?_?(\w+)Storage$/.exec(type)?.[1] ?? '';
  // libtorch also names 8-bit floats here, as in Float8_e5m2Storage.
  return ELEMENTS.get(`torch.${STORAGE_DTYPES.get(kind) ?? kind.toLowerCase()}`);
}

/** A storage's key is a number. */
const MAX_KEY_LENGTH = 64;

const isSize = (value: Value | undefined): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

const nameOf = (value: Value | undefined): string => (value instanceof Global ? value.name : '');

function viewIn(whole: Value | undefined, [offset, sizes, steps]: Value[], dtype?: Value, flags?: Value): Value {
  if (whole instanceof Omission) return whole;
  const [shape, strides] = [itemsOf(sizes), itemsOf(steps)];
  if (shape && shape.length > LIMITS.axes) return new Omission(`it has more than ${String(LIMITS.axes)} axes`);
  if (!(whole instanceof View) || !isSize(offset) || !shape?.every(isSize) || strides?.length !== shape.length)
    return damagedPickle('a tensor lacks its storage, offset, shape or strides');
  if (!strides.every(isSize)) return damagedPickle("a tensor's strides are not whole numbers from 0 up");
  const element = dtype === undefined ? whole.element : ELEMENTS.get(nameOf(dtype));
  if (!element) return new Omission(`there is no dtype for ${quote(nameOf(dtype))}`);
  const [width, isEmpty] = [widthOf(element), shape.includes(0)];
  const reach = shape.reduce((sum, size, axis) => sum + (size - 1) * (strides[axis] ?? 0), 1);
  const start = isEmpty ? 0 : whole.start + offset * width;
  const end = isEmpty ? 0 : start + reach * width;
  if (end > whole.end) {
    const view = `shape ${showShape(shape)}, strides ${showShape(strides)} and offset ${String(offset)}`;
    damagedPickle(`a tensor of ${view} reaches past its storage of ${String(whole.end - whole.start)} bytes`);
  }
  const isSet = (flag: string): boolean => entriesOf(flags)?.get(flag) === true;
  const pending = { isConjugate: isSet('conj'), isNegative: isSet('neg') };
  return new View(whole.storage, element, start, end, [...shape], [...strides], pending);
}

/** Python 2 gives the pairs as a list, which nothing else refers to. Emptying it keeps a repeated call cheap. */
function dictOf([pairs]: Value[]): Composite {
  const dict = new Composite();
  for (const pair of itemsOf(pairs)?.splice(0) ?? []) {
    const [key = null, value = null] = itemsOf(pair) ?? [];
    (dict.entries ??= new Map()).set(key, value);
  }
  return dict;
}

const NUMPY_SCALARS = new Map<Value | undefined, (view: DataView, isLittle: boolean) => Value>([
  ['b1', (view) => view.getUint8(0) !== 0],
  ['i1', (view) => view.getInt8(0)],
  ['u1', (view) => view.getUint8(0)],
  ['i2', (view, isLittle) => view.getInt16(0, isLittle)],
  ['u2', (view, isLittle) => view.getUint16(0, isLittle)],
  ['i4', (view, isLittle) => view.getInt32(0, isLittle)],
  ['u4', (view, isLittle) => view.getUint32(0, isLittle)],
  ['i8', (view, isLittle) => view.getBigInt64(0, isLittle)],
  ['u8', (view, isLittle) => view.getBigUint64(0, isLittle)],
  ['f4', (view, isLittle) => view.getFloat32(0, isLittle)],
  ['f8', (view, isLittle) => view.getFloat64(0, isLittle)],
]);

/** Scores and counts are often NumPy's numbers, where their author meant plain ones. */
function numpyScalar([dtype, data]: Value[]): Value | undefined {
  if (!(dtype instanceof Foreign && data instanceof Bytes)) return undefined;
  const [code, { content }] = [dtype.given.items?.[0], data];
  const read = NUMPY_SCALARS.get(code);
  if (!read || content.length !== Number((code as string).charAt(1))) return undefined;
  const bytes = typeof content === 'string' ? Uint8Array.from(content, (each) => each.charCodeAt(0)) : content;
  return read(viewOf(bytes), itemsOf(dtype.state)?.[1] !== '>');
}

function deviceOf([type, index]: Value[]): Value | undefined {
  return typeof type === 'string' && typeof index === 'number' ? `${type}:${String(index)}` : type;
}

type Meaning = (given: Value[]) => Value | undefined;

const first: Meaning = ([value]) => value;
const omitted =
  (reason: string): Meaning =>
  () =>
    new Omission(reason);
const each = (prefix: string, names: string, meaning: Meaning): [string, Meaning][] =>
  names.split(' ').map((name) => [prefix + name, meaning]);

/** A tensor with a class of its own: the function that makes the plain one, the class, and that function's arguments. */
function withClass([maker, , given]: Value[]): Value | undefined {
  const meaning = MEANINGS.get(nameOf(maker));
  return meaning === withClass ? undefined : meaning?.(itemsOf(given) ?? []);
}

const REBUILD = 'torch._utils._rebuild_';

const MEANINGS = new Map<string, Meaning>([
  ...each(REBUILD, 'tensor tensor_v2', (given) => viewIn(given[0], given.slice(1, 4), undefined, given[6])),
  ...each(REBUILD, 'tensor_v3', (given) => viewIn(given[0], given.slice(1, 4), given[6] ?? null, given[7])),
  ...each(REBUILD, 'parameter parameter_with_state device_tensor_from_cpu_tensor', first),
  ...each(REBUILD, 'sparse_tensor sparse_csr_tensor', omitted('it is a sparse tensor; save its to_dense()')),
  ...each(REBUILD, 'qtensor', omitted('it is a quantised tensor; save its dequantize()')),
  ...each(REBUILD, 'nested_tensor', omitted('it is a nested tensor; save its unbind()')),
  ...each(REBUILD, 'meta_tensor_no_storage', omitted('it is on the meta device, so it has no values')),
  ...each('torch.jit._pickle.', 'build_intlist build_doublelist build_boollist build_tensorlist', first),
  ...each('torch.', 'Size jit._pickle.restore_type_tag nn.parameter.Parameter', first),
  ...each('', 'builtins.set builtins.frozenset __builtin__.set __builtin__.frozenset', first),
  ...each('collections.', 'Counter', first),
  ...each('collections.', 'OrderedDict defaultdict', dictOf),
  ['torch.device', deviceOf],
  ['_codecs.encode', ([text]) => (typeof text === 'string' ? new Bytes(text) : undefined)],
  ...each('numpy.', 'core.multiarray.scalar _core.multiarray.scalar', numpyScalar),
  ...each('torch.', '_tensor._rebuild_from_type _tensor._rebuild_from_type_v2 tensor._rebuild_from_type', withClass),
]);

export class TorchInterpreter implements Interpreter {
  /** Those that the pickles have named, in that order, by key. */
  readonly storages = new Map<string, Storage>();

  resultOf(name: string, given: Value[]): Value | undefined {
    return MEANINGS.get(name)?.(given);
  }

  resolve(id: Value): Value {
    const [kind, type = null, key, , count, part = null] = itemsOf(id) ?? [];
    // A legacy file has the source of each module's class.
    if (kind === 'module' && type instanceof Global) return type;
    if (kind !== 'storage' || typeof key !== 'string' || key.length > MAX_KEY_LENGTH || !isSize(count))
      return damagedPickle('it refers to something outside that is no storage');
    const element = elementOfStorage(nameOf(type));
    if (!element) return new Omission(`there is no dtype for ${quote(nameOf(type))}`);
    const width = widthOf(element);
    const storage = this.storages.get(key) ?? { key, byteLength: count * width, width };
    if (storage.byteLength !== count * width) damagedPickle(`the storage ${quote(key)} has two sizes`);
    this.storages.set(key, storage);
    const whole = new View(storage, element, 0, storage.byteLength, [count], [1]);
    // Before PyTorch 0.4, a storage could be a part of another.
    const [, offset = null, size = null] = itemsOf(part) ?? [];
    return part === null ? whole : viewIn(whole, [offset, new Composite([size]), new Composite([1])]);
  }
}
