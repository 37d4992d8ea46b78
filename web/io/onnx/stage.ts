// The values of one of a tensor's fields, gathered in WASM memory as they are in the file.
import { PbfReader } from 'pbf';

import { countOf, showShape } from '../../shapes.js';
import { elementBytes, elementsOf } from '../../tensor/elements.js';
import type { Tensor } from '../../tensor/tensor.js';
import { byteLengthOf, titleOf } from '../entries.js';
import { checkLimit } from '../limits.js';
import type { Layout, Parser } from './parser.js';
import { damaged, readInteger } from './wire.js';

export const refuseAmount = (layout: Layout, amount: string): never =>
  damaged(`${titleOf(layout)} is ${layout.dtype} ${showShape(layout.shape)}, but has ${amount}`);

export class Stage {
  length = 0;
  #tensor: Tensor | undefined;
  #bytes: Uint8Array = new Uint8Array();
  /** What #tensor is, if it was made to be the result. */
  #guess: Layout | undefined;

  constructor(private readonly parser: Parser<unknown>) {}

  /** Adds the wire's current value. As a rule it is the only one and fits `guess`, and so needs no second copy. */
  append(guess: Layout | undefined): Promise<void> | undefined {
    const { parser } = this;
    const start = this.length;
    const end = (this.length += parser.wire.length);
    checkLimit('bytes in a tensor', end, 'a field');
    return parser.wire.copyTo(() => {
      if (end > this.#bytes.length) {
        this.#guess = guess && byteLengthOf(guess) === end ? guess : undefined;
        const capacity = this.#guess ? end : Math.max(end, 2 * start);
        const tensor = parser.allocate(this.#guess ?? { dtype: 'uint8', shape: [capacity] });
        const bytes = elementBytes(tensor, capacity);
        bytes.set(this.#bytes.subarray(0, start));
        this.free();
        [this.#tensor, this.#bytes] = [tensor, bytes];
      }
      return this.#bytes.subarray(start, end);
    });
  }

  /** For little-endian elements, of which there are as many as `layout` has. */
  toTensor(layout: Layout): Tensor {
    let tensor = this.#tensor;
    if (tensor && this.#guess?.dtype === layout.dtype && this.#guess.shape.length === layout.shape.length) {
      this.#tensor = undefined;
    } else {
      tensor = this.parser.allocate(layout);
      elementBytes(tensor, this.length).set(this.#bytes.subarray(0, this.length));
    }
    return tensor;
  }

  /** For varints, which hold the bits of 16-bit floats too. */
  decode(layout: Layout): Tensor {
    const tensor = this.parser.allocate(layout);
    const elements: Record<number, number | bigint> = elementsOf(tensor);
    const convert = layout.dtype.endsWith('64') ? BigInt : Number;
    const reader = new PbfReader(this.#bytes);
    const wanted = countOf(layout.shape);
    let count = 0;
    for (; reader.pos < this.length; ++count) {
      const value = convert(readInteger(reader, this.length));
      if (count < wanted) elements[count] = value;
    }
    return count === wanted ? tensor : refuseAmount(layout, `${String(count)} elements`);
  }

  free(): void {
    this.parser.free(this.#tensor);
  }
}
