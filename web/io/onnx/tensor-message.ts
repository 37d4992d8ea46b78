// A tensor's message. Its elements go to WASM memory as they arrive, even if its type and shape come later.
import type { DType } from '../../dtype.js';
import { tensor as fromValues } from '../../functions/from-values.js';
import { call } from '../../runtime/call.js';
import { countOf } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { byteLengthOf, titleOf } from '../entries.js';
import { checkLimit, LIMITS } from '../limits.js';
import { pairMessage } from './declarations.js';
import type { StoredTensor } from './model.js';
import type { Layout, Parser } from './parser.js';
import { refuseAmount, Stage } from './stage.js';
import { damaged, DELIMITED, FIXED_32, FIXED_64, VARINT, type Message } from './wire.js';

const TENSOR = { size: 1, type: 2, strings: 6, name: 8, external: 13, location: 14 } as const;
const [FLOATS, INT32S, INT64S, RAW, DOUBLES, UINT64S] = [4, 5, 7, 9, 10, 11];
const WIRE_TYPE_OF: Partial<Record<number, number>> = {
  [FLOATS]: FIXED_32,
  [INT32S]: VARINT,
  [INT64S]: VARINT,
  [RAW]: DELIMITED,
  [DOUBLES]: FIXED_64,
  [UINT64S]: VARINT,
};
/** Where elements are if they are not raw. Other dtypes are among the int32s. */
const FIELD_OF: Partial<Record<DType, number>> = {
  float32: FLOATS,
  int64: INT64S,
  float64: DOUBLES,
  complex64: FLOATS,
  complex128: DOUBLES,
  uint32: UINT64S,
  uint64: UINT64S,
};
const EXTERNAL = 1;

/** Where a tensor goes. */
export interface Destination<Held> {
  /** Called at the end of its message. */
  describe(stored: StoredTensor<Held>): void;
  /** Whether its elements are wanted. Its name may be unknown yet. */
  isWanted(name: string | undefined): boolean;
  /** Called once its elements have arrived, which is much later for external data. */
  receive(tensor: Tensor, stored: StoredTensor<Held>): void;
}

export function checkSizes(name: string, sizes: readonly (number | bigint)[]): number[] {
  const shape = sizes.map(Number);
  if (shape.length > LIMITS.axes) checkLimit('axes', shape.length, titleOf({ name }));
  const isSound = sizes.every((size) => typeof size === 'number' && size >= 0);
  return isSound ? shape : damaged(`${titleOf({ name })} has the shape [${sizes.join(', ')}]`);
}

export function tensorMessage<Held>(parser: Parser<Held>, destination: Destination<Held>): Message {
  const { wire } = parser;
  const sizes: (number | bigint)[] = [];
  const strings: Uint8Array[] = [];
  const stages: (Stage | undefined)[] = [];
  const place: Partial<Record<'location' | 'offset' | 'length', string>> = {};
  let name: string | undefined;
  let elementType = 0;
  let isExternal = false;
  let wasSkipped = false;
  parser.countTensor();

  function takeElements(field: number, wireType: number): Promise<void> | undefined {
    wire.checkType(wireType, true);
    const guess = parser.layoutOf({ name: '', elementType, shape: sizes.map(Number) });
    const stage = (stages[field] ??= new Stage(parser));
    // Unlike the others, this field is not repeated, so the last one counts.
    if (field === RAW) stage.length = 0;
    wasSkipped ||= (elementType > 0 && !guess) || !destination.isWanted(name);
    if (wasSkipped) return void (stage.length += wire.length);
    const canGuess = wireType !== VARINT && wire.length > 0 && sizes.every((size) => size > 0);
    return stage.append(canGuess ? guess : undefined);
  }

  /** Checks the amount of data, and gives the way to its tensor. */
  function makerOf(layout: Layout): () => Tensor {
    const { dtype, shape } = layout;
    if (dtype === 'string') {
      if (strings.length !== countOf(shape)) refuseAmount(layout, `${String(strings.length)} strings`);
      return () => parser.own(fromValues(strings, { dtype, shape }));
    }
    const field = stages[RAW]?.length ? RAW : (FIELD_OF[dtype] ?? INT32S);
    const stage = stages[field] ?? new Stage(parser);
    const isEncoded = WIRE_TYPE_OF[field] === VARINT;
    if (isEncoded ? stage.length < countOf(shape) : stage.length !== byteLengthOf(layout))
      refuseAmount(layout, `${String(stage.length)} bytes`);
    return () => (isEncoded ? stage.decode(layout) : stage.toTensor(layout));
  }

  function deliver(stored: StoredTensor<Held>, layout: Layout): void {
    const receive = (tensor: Tensor): void => {
      if (layout.dtype === 'bool') call('normalizeBools', tensor);
      destination.receive(tensor, stored);
    };
    const make = isExternal && countOf(layout.shape) > 0 ? undefined : makerOf(layout);
    if (!destination.isWanted(stored.name)) return;
    if (wasSkipped) damaged(`${titleOf(stored)} has two names or types`);
    parser.reserve(layout);
    if (make) receive(make());
    else parser.external.add(layout, place, receive);
  }

  return {
    take(field) {
      const wireType = WIRE_TYPE_OF[field];
      if (wireType !== undefined) return takeElements(field, wireType);
      if (field === TENSOR.size) {
        wire.integers(sizes);
        checkLimit('axes', sizes.length, 'a tensor');
      } else if (field === TENSOR.type) elementType = wire.number();
      else if (field === TENSOR.name) name = wire.text();
      else if (field === TENSOR.strings) strings.push(wire.bytes());
      else if (field === TENSOR.location) isExternal = wire.number() === EXTERNAL;
      else if (field === TENSOR.external) {
        return pairMessage(wire, (key, value) => {
          if (key === 'location' || key === 'offset' || key === 'length') place[key] = value;
        });
      }
      return undefined;
    },
    end() {
      const stored = { name: (name ??= ''), elementType, shape: checkSizes(name, sizes) };
      if (elementType <= 0) damaged(`${titleOf(stored)} has no element type`);
      destination.describe(stored);
      const layout = parser.layoutOf(stored);
      if (layout) deliver(stored, layout);
      for (const stage of stages) stage?.free();
    },
  };
}
