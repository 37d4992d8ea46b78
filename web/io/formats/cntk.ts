// CNTK v2: the parameters and constants of models, and the arrays of checkpoints and plain dictionaries.
import { PbfWriter } from 'pbf';

import { type DType, isFloat } from '../../dtype.js';
import { DTYPES } from '../../generated/constants.js';
import { countOf, showShape } from '../../shapes.js';
import { elementsOf } from '../../tensor/elements.js';
import type { Tensor } from '../../tensor/tensor.js';
import { encodeText } from '../../text.js';
import { byteLengthOf, fillTensor, readTensor, titleOf, withTensor, writeElements } from '../entries.js';
import { refuse, viewOf, type ByteSink, type ByteSource, type Contents, type Entry } from '../format.js';
import { checkLimit } from '../limits.js';
import type { StoredArray } from './cntk-array.js';
import { findArrays, type Found } from './cntk-dictionary.js';
import { ARRAY, DICTIONARY, ENTRY, ITEMS, LIST, MEMBER, SPLIT_HEADER_BYTES, SPLIT_MARK, VALUE } from './cntk-schema.js';
import { checkShape, entriesOnly, refuseCutOff, refuseDType, uniqueNames, withoutMetadata } from './common.js';
import { chooseAmong, countUses } from './nested-names.js';

interface Element {
  readonly code: number;
  readonly dtype: DType;
  /** The tag of the list that holds the values, and what each is there. int16 values are zigzag varints. */
  readonly list: number;
  readonly stored: DType;
}

const ELEMENTS: readonly Element[] = [
  { code: 1, dtype: 'float32', list: LIST.floats, stored: 'float32' },
  { code: 2, dtype: 'float64', list: LIST.doubles, stored: 'float64' },
  { code: 4, dtype: 'float16', list: LIST.floats, stored: 'float32' },
  { code: 5, dtype: 'int8', list: LIST.bytes, stored: 'int8' },
  { code: 6, dtype: 'int16', list: LIST.varints, stored: 'int16' },
];

const FORMAT_VERSION = 2;
const ARRAY_VALUE_TYPE = 11;
/** Protobuf reads no larger message. From this size on, CNTK puts the arrays' data after it. */
const MAX_MESSAGE_BYTES = 2 ** 31 - 1;
const VERSION_1_MARK = 'B\0C\0N\0\0\0';

type Described = Pick<Entry, 'name' | 'dtype' | 'shape' | 'requiresGrad'> & {
  readonly element: Element;
  readonly array: StoredArray;
};

/** A variable goes by its name if no other has it, or else by its uid. Any other array goes by its path. */
function describeArrays({ root, arrays }: Found): Described[] {
  const isModel = root.type === 'CompositeFunction';
  const uses = countUses(arrays.filter(({ isVariable }) => isVariable).map(({ owner }) => owner.name));
  const choose = chooseAmong(arrays.map(({ path }) => path));
  const unique = uniqueNames();
  return arrays.map(({ path, isVariable, owner, array }) => {
    const { dataType, storage, sizes } = array;
    const own = isModel && isVariable ? (owner.name && uses.get(owner.name) === 1 ? owner.name : owner.uid) : undefined;
    // Variables lie in a vector, so their order is fixed.
    const name = own === undefined ? choose(path) : unique(own);
    if (storage !== 0)
      refuse('FORMAT', `${titleOf({ name })} has CNTK's sparse storage; only dense arrays can be read`);
    const element =
      ELEMENTS.find(({ code }) => code === dataType) ??
      refuse('FORMAT', `${titleOf({ name })} has CNTK's data type ${String(dataType)}, which holds no values`);
    const { dtype, stored } = element;
    checkShape(sizes, DTYPES[stored].bytes, titleOf({ name }));
    const requiresGrad = own !== undefined && owner.needsGradient === true && isFloat(dtype);
    // Column-major data is the row-major data of the reversed shape.
    return { name, dtype, shape: sizes.toReversed(), requiresGrad, element, array };
  });
}

function inlineEntry({ name, shape, requiresGrad, element, array }: Described): Entry {
  const { dtype, stored, list } = element;
  const count = array.countIn(list);
  if (count !== countOf(shape)) {
    const needed = `shape ${showShape(shape)} needs ${String(countOf(shape))}`;
    refuse('FORMAT', `${titleOf({ name })} has ${String(count)} values, but its ${needed}`);
  }
  const read = async (): Promise<Tensor> => {
    const tensor = await fillTensor({ dtype: stored, shape }, (target, { data }) => {
      if (count === 0) return;
      if (list === LIST.varints) array.decodeTo(data as Int16Array);
      else array.copyTo(target);
    });
    try {
      return stored === dtype ? tensor.contiguous() : tensor.astype(dtype);
    } finally {
      tensor.dispose();
    }
  };
  return { name, dtype, shape, requiresGrad, read };
}

/** The arrays that the root holds on purpose. A model's others are attributes of its functions. */
function withoutAttributes(entries: Entry[], { root, arrays }: Found): Contents {
  return withoutMetadata(entries.filter((_, index) => root.type !== 'CompositeFunction' || arrays[index]?.isVariable));
}

/** The message has no values, and is followed by those of each array. */
async function openSplit(source: ByteSource, start: Uint8Array): Promise<Contents> {
  if (start.length < SPLIT_HEADER_BYTES) refuseCutOff(SPLIT_HEADER_BYTES, start.length);
  const length = viewOf(start).getUint32(SPLIT_MARK.length, true);
  checkLimit('header bytes', length);
  const found = findArrays(await source.read(SPLIT_HEADER_BYTES, length));
  if (found.arrays.some(({ isAmongSeveralKeys }) => isAmongSeveralKeys)) {
    refuse('FORMAT', "it has CNTK's split layout with arrays under several keys, and their order is not recorded");
  }
  let size = SPLIT_HEADER_BYTES + length;
  const entries = describeArrays(found).map(({ name, dtype, shape, requiresGrad }): Entry => {
    if (dtype !== 'float32' && dtype !== 'float64') {
      refuse('FORMAT', `${titleOf({ name })} is ${dtype}, which CNTK's split layout does not store faithfully`);
    }
    const span = { offset: size, length: byteLengthOf({ dtype, shape }) };
    size += span.length;
    return { name, dtype, shape, requiresGrad, span, read: () => readTensor(source, span.offset, { dtype, shape }) };
  });
  return { ...withoutAttributes(entries, found), size };
}

export async function open(source: ByteSource): Promise<Contents> {
  const start = await source.peek(SPLIT_HEADER_BYTES);
  const mark = String.fromCharCode(...start);
  if (mark === VERSION_1_MARK) refuse('FORMAT', 'it is a CNTK v1 model; load it in CNTK 2 and save it again');
  if (mark.startsWith(SPLIT_MARK)) return openSplit(source, start);
  const found = findArrays(await source.whole());
  return withoutAttributes(describeArrays(found).map(inlineEntry), found);
}

function varintsOf(...values: number[]): number[] {
  const writer = new PbfWriter();
  for (const value of values) writer.writeVarint(value);
  return [...writer.finish()];
}

const delimited = (tag: number, bytes: number[]): number[] => [...varintsOf(tag, bytes.length), ...bytes];

/** The bytes of an entry of the root dictionary, up to the array's `length` bytes of values. */
function encodeEntryStart({ name, shape }: Entry, element: Element, length: number): Uint8Array {
  // A scalar's shape has no run at all, as Google's encoder writes it.
  const sizes = shape.length > 0 ? delimited(ITEMS, varintsOf(...shape.toReversed())) : [];
  // From the innermost message outward: its other fields, and then the tag of the field that holds the one before.
  const levels: [number[], number][] = [
    [[], ITEMS],
    [[...varintsOf(ARRAY.dataType, element.code), ...delimited(ARRAY.shape, sizes)], element.list],
    [varintsOf(VALUE.version, FORMAT_VERSION, VALUE.type, ARRAY_VALUE_TYPE), MEMBER.array],
    [delimited(ENTRY.key, [...encodeText(name)]), ENTRY.value],
    [[], DICTIONARY.entry],
  ];
  let start: number[] = [];
  for (const [others, tag] of levels) start = [...others, ...varintsOf(tag, start.length + length), ...start];
  return Uint8Array.from(start);
}

function encodeVarints(values: Int16Array): Uint8Array {
  const writer = new PbfWriter();
  for (const value of values) writer.writeSVarint(value);
  return writer.finish();
}

function checkMessageSize(size: number): void {
  if (size >= MAX_MESSAGE_BYTES) {
    refuse(
      'LIMIT',
      `a CNTK dictionary holds less than 2 GiB, and this needs ${String(size)} bytes; use the ften format`,
    );
  }
}

function elementFor(entry: Entry): Element {
  const nearest = { bool: 'int8', uint8: 'int16', bfloat16: 'float32', string: undefined } as const;
  const cast = entry.dtype in nearest ? nearest[entry.dtype as keyof typeof nearest] : 'float64';
  return ELEMENTS.find(({ dtype }) => dtype === entry.dtype) ?? refuseDType('CNTK', entry, cast);
}

export async function write(sink: ByteSink, contents: Contents): Promise<void> {
  const entries = entriesOnly('CNTK', contents);
  for (const entry of entries) checkLimit('characters in a nested name', entry.name.length, titleOf(entry));
  checkMessageSize(
    entries.reduce((sum, entry) => sum + byteLengthOf({ ...entry, dtype: elementFor(entry).stored }), 0),
  );
  await sink.write(Uint8Array.of(DICTIONARY.version, FORMAT_VERSION));
  for (const entry of entries) {
    const element = elementFor(entry);
    await withTensor(entry, async (tensor) => {
      const stored = element.stored === entry.dtype ? tensor : tensor.astype(element.stored);
      try {
        const varints = entry.dtype === 'int16' ? encodeVarints(elementsOf(stored) as Int16Array) : undefined;
        const { byteLength } = varints ?? stored;
        const start = encodeEntryStart(entry, element, byteLength);
        checkMessageSize(sink.size + start.length + byteLength);
        await sink.write(start);
        await (varints ? sink.write(varints) : writeElements(sink, stored));
      } finally {
        if (stored !== tensor) stored.dispose();
      }
    });
  }
}
