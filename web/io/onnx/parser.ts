// What the messages of one model share: the wire, the keeper, and the memory that is spent on the way.
import { dtypeCode } from '../../dtype.js';
import { call } from '../../runtime/call.js';
import { countOf } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { memoryNeeded } from '../checks.js';
import type { ByteSource, Entry } from '../format.js';
import { checkBudget, checkLimit } from '../limits.js';
import type { Loading } from '../loading.js';
import type { ExternalFiles } from './external.js';
import { DTYPE_OF, float8Of, isNibble, type NodeDefinition, type StoredTensor } from './model.js';
import { Wire } from './wire.js';

export type Layout = Pick<Entry, 'name' | 'dtype' | 'shape'>;

/** Takes a model's tensors as they arrive. */
export interface Keeper<Held> {
  /** Owns the tensor from now on. For an initialiser, `nodes` are those of its graph that have been read so far. */
  hold(tensor: Tensor, stored: StoredTensor<Held>, nodes: readonly NodeDefinition<Held>[] | undefined): Held;
  /** Frees all that was held, since the load failed or starts again. */
  clear(): void;
  /** Whether to read the initialiser, or a tensor of the node, that gives this value. Its name may be unknown yet. */
  wants?(name: string | undefined): boolean;
  /** Whether it takes tensors of 4-bit integers, each as a vector of its bytes. */
  readonly takesNibbles?: boolean;
  /** Whether it takes dense tensors of 8-bit floats, as uint8. */
  readonly takesFloat8?: boolean;
}

export class Parser<Held> {
  readonly wire: Wire;
  openGraphs = 0;
  /** The tensors that nobody else would free. */
  readonly #owned = new Set<Tensor>();
  #tensors = 0;
  #bytes = 0;
  #sparseBytes = 0;

  constructor(
    source: ByteSource,
    private readonly loading: Loading,
    private readonly keeper: Omit<Keeper<Held>, 'clear'>,
    readonly external: ExternalFiles,
  ) {
    this.wire = new Wire(source);
  }

  wants(name: string | undefined): boolean {
    return this.keeper.wants?.(name) ?? true;
  }

  /** The tensor in which the keeper takes such elements, if it does. */
  layoutOf({ name, elementType, shape }: Omit<StoredTensor<Held>, 'held'>): Layout | undefined {
    const dtype = this.keeper.takesFloat8 && float8Of(elementType) ? 'uint8' : DTYPE_OF[elementType];
    if (dtype) return { name, dtype, shape };
    const isTaken = this.keeper.takesNibbles && isNibble(elementType);
    return isTaken ? { name, dtype: 'uint8', shape: [Math.ceil(countOf(shape) / 2)] } : undefined;
  }

  countTensor(): void {
    checkLimit('tensors', ++this.#tensors);
  }

  /** Accounts for a tensor that will be made. */
  reserve(layout: Layout, isSparse = false): void {
    const bytes = memoryNeeded([layout]);
    if (isSparse) checkLimit('bytes of sparse tensors', (this.#sparseBytes += bytes));
    checkLimit('bytes of tensors to load', (this.#bytes += bytes));
    checkBudget(this.#bytes, this.loading.maxBytes);
  }

  own(tensor: Tensor): Tensor {
    this.#owned.add(tensor);
    return tensor;
  }

  allocate({ dtype, shape }: Omit<Layout, 'name'>): Tensor {
    return this.own(call('empty', shape, dtypeCode('empty', dtype)));
  }

  free(tensor: Tensor | undefined): void {
    if (tensor && this.#owned.delete(tensor)) tensor.dispose();
  }

  hold(tensor: Tensor, stored: StoredTensor<Held>, nodes?: readonly NodeDefinition<Held>[]): void {
    stored.held = this.keeper.hold(tensor, stored, nodes);
    this.#owned.delete(tensor);
  }

  close(): void {
    for (const tensor of this.#owned) this.free(tensor);
  }
}
