// The values that a model holds between runs.
import type { DType } from '../dtype.js';
import { DTYPES } from '../generated/constants.js';
import { PackedWeight } from '../nn/pack.js';
import { call } from '../runtime/call.js';
import { checkDevice } from '../runtime/devices.js';
import { isHandle, tidy, type Handle } from '../runtime/handle.js';
import { countOf } from '../shapes.js';
import { Tensor } from '../tensor/tensor.js';
import { TRANSPOSED_WEIGHT, WEIGHT, type Parameter } from './parameters.js';
import { asSizes, Sizes, toNumbers, toTensor } from './values.js';

function handlesIn(form: unknown): Handle[] {
  if (isHandle(form)) return [form];
  return typeof form === 'object' && form !== null && !(form instanceof Sizes)
    ? Object.values(form).flatMap(handlesIn)
    : [];
}

/** What constants need of their model. */
export interface Holdings {
  /** The handles that the model frees. */
  readonly owned: Set<Handle>;
  /** Those of the tensors that its files have given so far. */
  readonly bytes: number;
}

/**
 * Packing holds a matrix twice, and for good if it is also an embedding table. So one that is this large, and more
 * than this share of the model, is multiplied as it is.
 */
const LARGE_BYTES = 2 ** 23;
const LARGE_SHARE = 0.2;

/** A constant, and the forms that parameters have made of it. */
export class Constant {
  readonly shape: readonly number[];
  readonly dtype: DType | undefined;
  /** None while a packed form stands in for it. */
  #value: Tensor | Sizes | PackedWeight | undefined;
  #onGpu: Tensor | PackedWeight | undefined;
  #restore: (() => Tensor) | undefined;
  readonly #forms = new Map<unknown, unknown>();
  readonly #claimed = new Set<unknown>();
  readonly #model: Holdings;

  /** Takes over the value. */
  constructor(value: Tensor | Sizes | PackedWeight, model: Holdings) {
    this.#model = model;
    this.shape = value.shape;
    this.dtype = value instanceof PackedWeight ? undefined : value.dtype;
    const sizes = value instanceof Tensor ? asSizes(value) : undefined;
    if (sizes) (value as Tensor).dispose();
    this.#value = sizes ?? this.#own(value);
  }

  get value(): Tensor | Sizes | PackedWeight {
    return (this.#value ??= this.#own(tidy(this.#restore as () => Tensor)));
  }

  get sizes(): Sizes | undefined {
    return this.#value instanceof Sizes ? this.#value : undefined;
  }

  /** Borrowed, or else a temporary. */
  get tensor(): Tensor {
    return toTensor(this.value);
  }

  get size(): number {
    return countOf(this.shape);
  }

  /** Its only element, if it has just one. */
  get number(): number | undefined {
    return this.size === 1 && this.dtype && this.dtype !== 'string' ? toNumbers(this.value)[0] : undefined;
  }

  /** Packs a weight now, and frees it. If anything wants its values after all, they are unpacked. */
  packAs(parameter: Parameter<Tensor | PackedWeight>): void {
    if (this.#isLargeMatrix) return;
    const packed = this.#form(parameter);
    if (!(packed instanceof PackedWeight)) return;
    this.#restore = () => (parameter === TRANSPOSED_WEIGHT ? call('unpack', packed).T : call('unpack', packed));
    this.#free(this.#value);
    this.#value = undefined;
  }

  /** The argument for a step, which lasts as long as the model. It is made on the device of the running `onDevice`. */
  claim<T>(parameter: Parameter<T>): T {
    const form = this.#form(parameter);
    for (const handle of handlesIn(form)) this.#claimed.add(handle);
    return form;
  }

  /** Frees what no step has claimed. */
  close(): void {
    for (const form of [this.#value, this.#onGpu, ...this.#forms.values()]) this.#free(form);
  }

  get #isLargeMatrix(): boolean {
    const bytes = this.dtype ? this.size * DTYPES[this.dtype].bytes : 0;
    return this.shape.length === 2 && bytes > Math.max(LARGE_BYTES, LARGE_SHARE * this.#model.bytes);
  }

  #form<T>({ convert, isOnHost }: Parameter<T>): T {
    if (!this.#forms.has(convert)) {
      let { value } = this;
      if (!isOnHost && !(value instanceof Sizes) && checkDevice('loadOnnx') === 'gpu')
        value = this.#onGpu ??= this.#own(value.gpu());
      const staysPlain = (convert === WEIGHT.convert || convert === TRANSPOSED_WEIGHT.convert) && this.#isLargeMatrix;
      tidy(() => {
        this.#forms.set(convert, this.#own(convert(value, !staysPlain)));
      });
    }
    return this.#forms.get(convert) as T;
  }

  #own<T>(form: T): T {
    for (const handle of handlesIn(form)) this.#model.owned.add(handle.keep());
    return form;
  }

  #free(form: unknown): void {
    for (const handle of handlesIn(form)) {
      if (!this.#claimed.has(handle) && this.#model.owned.delete(handle)) handle.dispose();
    }
  }
}
