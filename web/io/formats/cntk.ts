// CNTK v2: the parameters and constants of models, and the arrays of checkpoints and plain dictionaries.
import { PbfReader, PbfWriter } from 'pbf';

import type { DType } from '../../dtype.js';
import { DTYPES } from '../../generated/constants.js';
import { elementsOf } from '../../tensor/elements.js';
import type { Tensor } from '../../tensor/tensor.js';
import { encodeText } from '../../text.js';
import {
  byteLengthOf,
  countOf,
  fillTensor,
  readTensor,
  refuseDType,
  titleOf,
  withTensor,
  writeElements,
} from '../entries.js';
import { refuse, type ByteSink, type ByteSource, type Contents, type Entry } from '../format.js';
import { checkLimit } from '../limits.js';
import { checkArrayCount } from './cntk-count.js';
import {
  ARRAY,
  damagedCntk,
  DELIMITED,
  DICTIONARY,
  DictionaryWalker,
  ENTRY,
  ITEMS,
  readVarint,
  VALUE,
  type FoundArray,
} from './cntk-dictionary.js';
import { checkShape, entriesOnly, refuseCutOff, showShape, uniqueNames, viewOf, withoutMetadata } from './common.js';
import { chooseAmong, countUses } from './nested-names.js';

interface Element {
  readonly code: number;
  readonly dtype: DType;
  /** The field that holds the values, and what each is there. int16 values are zigzag varints. */
  readonly field: number;
  readonly stored: DType;
}

const ELEMENTS: readonly Element[] = [
  { code: 1, dtype: 'float32', field: ARRAY.floats, stored: 'float32' },
  { code: 2, dtype: 'float64', field: ARRAY.doubles, stored: 'float64' },
  { code: 4, dtype: 'float16', field: ARRAY.floats, stored: 'float32' },
  { code: 5, dtype: 'int8', field: ARRAY.bytes, stored: 'int8' },
  { code: 6, dtype: 'int16', field: ARRAY.varints, stored: 'int16' },
];

const FORMAT_VERSION = 2;
const ARRAY_VALUE_TYPE = 11;
/** Protobuf reads no larger message. From this size on, CNTK puts the arrays' data after it. */
const MAX_MESSAGE_BYTES = 2 ** 31 - 1;
const SPLIT_MARK = 'ktnc';
const SPLIT_HEADER_BYTES = 8;
const VERSION_1_MARK = 'B\0C\0N\0\0\0';

type Described = Omit<Entry, 'read'> & { readonly element: Element; readonly values: FoundArray['values'] };

function walk(message: Uint8Array): DictionaryWalker {
  checkArrayCount(message);
  return new DictionaryWalker(message);
}

/** A variable goes by its name if no other has it, or else by its uid. Any other array goes by its path. */
function describeArrays({ root, arrays }: DictionaryWalker, isModel = root.type === 'CompositeFunction'): Described[] {
  const uses = countUses(arrays.filter(({ isVariable }) => isVariable).map(({ owner }) => owner.name));
  const choose = chooseAmong(arrays.map(({ path }) => path));
  const unique = uniqueNames();
  return arrays.map(({ path, isVariable, owner, dataType, storage, sizes, values }) => {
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
    const requiresGrad = own !== undefined && owner.needsGradient === true && DTYPES[dtype].kind === 'float';
    // Column-major data is the row-major data of the reversed shape.
    return { name, dtype, shape: sizes.toReversed(), requiresGrad, element, values };
  });
}

function decodeVarints(bytes: Uint8Array, target: Int16Array): void {
  const reader = new PbfReader(bytes);
  for (let index = 0; index < target.length; ++index) {
    const zigzag = readVarint(reader, bytes.length);
    if (zigzag > 0xffff) damagedCntk('a value of an int16 array is out of range');
    target[index] = (zigzag >>> 1) ^ -(zigzag & 1);
  }
}

function inlineEntry({ element, values, ...entry }: Described): Entry {
  const { dtype, stored, field } = element;
  const bytes = values?.field === field ? values.bytes : new Uint8Array();
  const isVarints = field === ARRAY.varints;
  const count = isVarints
    ? bytes.reduce((sum, byte) => sum + Number(byte < 0x80), 0)
    : bytes.length / DTYPES[stored].bytes;
  if (count !== countOf(entry.shape)) {
    const needed = `shape ${showShape(entry.shape)} needs ${String(countOf(entry.shape))}`;
    refuse('FORMAT', `${titleOf(entry)} has ${String(count)} values, but its ${needed}`);
  }
  const read = async (): Promise<Tensor> => {
    const tensor = await fillTensor({ dtype: stored, shape: entry.shape }, (target, { data }) => {
      if (isVarints) decodeVarints(bytes, data as Int16Array);
      else target.set(bytes);
    });
    try {
      return stored === dtype ? tensor.contiguous() : tensor.astype(dtype);
    } finally {
      tensor.dispose();
    }
  };
  return { ...entry, read };
}

/** The arrays that the root holds on purpose. A model's others are attributes of its functions. */
function withoutAttributes(entries: Entry[], { root, arrays }: DictionaryWalker): Contents {
  return withoutMetadata(entries.filter((_, index) => root.type !== 'CompositeFunction' || arrays[index]?.isVariable));
}

/** The message has no values, and is followed by those of each array. */
async function openSplit(source: ByteSource, start: Uint8Array): Promise<Contents> {
  if (start.length < SPLIT_HEADER_BYTES) refuseCutOff(SPLIT_HEADER_BYTES, start.length);
  const length = viewOf(start).getUint32(SPLIT_MARK.length, true);
  checkLimit('header bytes', length);
  const walker = walk(await source.read(SPLIT_HEADER_BYTES, length));
  if (walker.hasArraysUnderSeveralKeys) {
    refuse('FORMAT', "it has CNTK's split layout with arrays under several keys, and their order is not recorded");
  }
  let size = SPLIT_HEADER_BYTES + length;
  const entries = describeArrays(walker).map(({ name, dtype, shape, requiresGrad }): Entry => {
    if (dtype !== 'float32' && dtype !== 'float64') {
      refuse('FORMAT', `${titleOf({ name })} is ${dtype}, which CNTK's split layout does not store faithfully`);
    }
    const span = { offset: size, length: byteLengthOf({ dtype, shape }) };
    size += span.length;
    return { name, dtype, shape, requiresGrad, span, read: () => readTensor(source, span.offset, { dtype, shape }) };
  });
  return { ...withoutAttributes(entries, walker), size };
}

export async function open(source: ByteSource): Promise<Contents> {
  const start = await source.peek(SPLIT_HEADER_BYTES);
  const mark = String.fromCharCode(...start);
  if (mark === VERSION_1_MARK) refuse('FORMAT', 'it is a CNTK v1 model; load it in CNTK 2 and save it again');
  if (mark.startsWith(SPLIT_MARK)) return openSplit(source, start);
  if (start[0] !== DICTIONARY.version * 8) refuse('FORMAT', 'it does not start as a CNTK dictionary does');
  const walker = walk(await source.whole());
  return withoutAttributes(describeArrays(walker).map(inlineEntry), walker);
}

/** The bytes of an entry of the root dictionary, up to the array's `length` bytes of values. */
function encodeEntryStart({ name, shape }: Entry, element: Element, length: number): Uint8Array {
  const numbers =
    (...fields: [number, number][]) =>
    (writer: PbfWriter) => {
      for (const [field, value] of fields) writer.writeVarintField(field, value);
    };
  const sizes = (_: unknown, writer: PbfWriter): void => {
    writer.writePackedVarint(ITEMS, shape.toReversed());
  };
  // From the innermost message outward: its other fields, and then the field that holds the one before.
  const levels: [(writer: PbfWriter) => void, number][] = [
    [numbers(), ITEMS],
    [
      (writer) => {
        writer.writeVarintField(ARRAY.dataType, element.code);
        writer.writeMessage(ARRAY.shape, sizes, undefined);
      },
      element.field,
    ],
    [numbers([VALUE.version, FORMAT_VERSION], [VALUE.type, ARRAY_VALUE_TYPE]), VALUE.array],
    [
      (writer) => {
        writer.writeBytesField(ENTRY.key, encodeText(name));
      },
      ENTRY.value,
    ],
    [numbers(), DICTIONARY.entry],
  ];
  let start: number[] = [];
  for (const [writeOthers, field] of levels) {
    const writer = new PbfWriter();
    writeOthers(writer);
    writer.writeTag(field, DELIMITED);
    writer.writeVarint(start.length + length);
    start = [...writer.finish(), ...start];
  }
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
  await sink.write(Uint8Array.of(DICTIONARY.version * 8, FORMAT_VERSION));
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
