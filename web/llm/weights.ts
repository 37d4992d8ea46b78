// Matches a file's tensors with the parts of a decoder, and reads each in the form in which it will be used.
import { quote, showList } from '../errors.js';
import { memoryNeededPacked } from '../io/checks.js';
import { byteLengthOf, isPacked, titleOf, withTensor } from '../io/entries.js';
import { refuse, type Entry } from '../io/format.js';
import { checkLimit } from '../io/limits.js';
import { readPacked } from '../io/weights.js';
import { pack } from '../nn/pack.js';
import { placed, type Device } from '../runtime/devices.js';
import { tidy } from '../runtime/handle.js';
import { countOf, sameShape, showShape } from '../shapes.js';
import { blocksOf, type PackedWeight, type QuantizedDType } from '../tensor/packed-weight.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Design } from './design.js';
import { lacks } from './settings.js';

export type Matrix = Tensor | PackedWeight;

export type Projection = 'query' | 'key' | 'value' | 'mixer' | 'gate' | 'up' | 'down';
export type Norm = 'attentionNorm' | 'queryNorm' | 'keyNorm' | 'mixedNorm' | 'hiddenNorm' | 'downNorm';

/** What a kind of source calls each part, and which of the optional ones this model has. */
export interface Layout {
  readonly table: string;
  readonly norm: string;
  /** Absent if the table serves for it. */
  readonly head: string | undefined;
  /** What each frequency of the rotation is divided by. */
  readonly divisors?: string | undefined;
  /** A layer's part, without `.weight` or `.bias`. */
  partOf(layer: number, part: Projection | Norm): string;
  hasBias(name: string, part: Projection): boolean;
  /** Whether norms are stored as their difference from 1. */
  readonly hasCentredNorms?: boolean;
  /** Whether a tensor only repeats what the model has elsewhere. */
  isRedundant?(name: string): boolean;
}

export type LayerWeights = Record<Projection, { weight: Matrix; bias: Tensor | undefined }> &
  Record<Norm, Tensor | undefined>;

export interface Parts {
  readonly table: Matrix;
  readonly head: Matrix;
  readonly norm: Tensor;
  /** On the CPU, whatever the device of the rest. */
  readonly divisors: Tensor | undefined;
  readonly layers: readonly LayerWeights[];
  readonly isQuantized: boolean;
}

type Role = 'head' | 'matrix' | 'norm' | 'vector' | 'divisors';

/** Gives a tensor of the file, which must have this shape. */
interface Supplier {
  (name: string, role: 'head' | 'matrix', shape: readonly number[]): Matrix;
  (name: string, role: 'norm' | 'vector' | 'divisors', shape: readonly number[]): Tensor;
}

function assembleLayer(design: Design, layout: Layout, index: number, supply: Supplier): LayerWeights {
  const { width, innerWidth, heads, keyHeads, depth, hasHeadNorms = false, hasResultNorms = false } = design;
  const norm = (part: Norm, size: number, isPresent = true) =>
    isPresent ? supply(`${layout.partOf(index, part)}.weight`, 'norm', [size]) : undefined;
  const projection = (part: Projection, outputs: number, inputs: number) => {
    const name = layout.partOf(index, part);
    return {
      weight: supply(`${name}.weight`, 'matrix', [outputs, inputs]),
      bias: layout.hasBias(`${name}.bias`, part) ? supply(`${name}.bias`, 'vector', [outputs]) : undefined,
    };
  };
  return {
    attentionNorm: norm('attentionNorm', width),
    query: projection('query', heads * depth, width),
    key: projection('key', keyHeads * depth, width),
    value: projection('value', keyHeads * depth, width),
    queryNorm: norm('queryNorm', depth, hasHeadNorms),
    keyNorm: norm('keyNorm', depth, hasHeadNorms),
    mixer: projection('mixer', width, heads * depth),
    mixedNorm: norm('mixedNorm', width, hasResultNorms),
    hiddenNorm: norm('hiddenNorm', width),
    gate: projection('gate', innerWidth, width),
    up: projection('up', innerWidth, width),
    down: projection('down', width, innerWidth),
    downNorm: norm('downNorm', width, hasResultNorms),
  };
}

function assemble(design: Design, layout: Layout, tokens: number, supply: Supplier): Omit<Parts, 'isQuantized'> {
  const { width, depth } = design;
  const table = supply(layout.table, layout.head === undefined ? 'head' : 'matrix', [tokens, width]);
  return {
    table,
    head: layout.head === undefined ? table : supply(layout.head, 'head', [tokens, width]),
    norm: supply(layout.norm, 'norm', [width]),
    divisors: layout.divisors === undefined ? undefined : supply(layout.divisors, 'divisors', [depth / 2]),
    layers: design.layers.map((_, index) => assembleLayer(design, layout, index, supply)),
  };
}

/** The role of each tensor that is to be read. It refuses a file that has too few, too many, or the wrong ones. */
function castRoles(design: Design, layout: Layout, tokens: number, entries: readonly Entry[]): Map<string, Role> {
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  const roles = new Map<string, Role>();
  const faults: string[] = [];
  assemble(design, layout, tokens, (name, role, shape) => {
    roles.set(name, role);
    const entry = byName.get(name);
    if (!entry) faults.push(`it lacks the tensor ${quote(name)}`);
    else if (!['float32', 'float16', 'bfloat16'].includes(entry.dtype)) lacks(`${entry.dtype}, in ${titleOf(entry)},`);
    else if (!sameShape(entry.shape, shape) || countOf(shape) === 0)
      faults.push(`${titleOf(entry)} has shape ${showShape(entry.shape)}, but its settings need ${showShape(shape)}`);
    return undefined as never;
  });
  // These come first, since they tell why others are missing.
  const foreign = entries.filter(({ name }) => !roles.has(name) && !layout.isRedundant?.(name));
  if (foreign.length > 0)
    lacks(
      `the tensor ${showList(
        foreign.map(({ name }) => quote(name)),
        3,
      )}`,
    );
  for (const fault of faults) refuse('FORMAT', fault);
  return roles;
}

/** Packing holds a float matrix twice for a moment, so one that is more of the model than this stays plain. */
const PACKED_SHARE = 1 / 16;

function readPart(
  entry: Entry,
  role: Role,
  layout: Layout,
  mostPackedBytes: number,
  quantization?: QuantizedDType,
): Promise<Matrix> {
  if (role !== 'head' && role !== 'matrix') {
    const offset = role === 'norm' && layout.hasCentredNorms ? 1 : 0;
    return withTensor(entry, (stored) => tidy(() => stored.astype('float32').add(offset)));
  }
  if (isPacked(entry)) return readPacked(entry);
  // No later layer averages out the head's errors: in four bits, it raised SmolLM2's perplexity by an eighth.
  if (quantization) return readPacked(entry, blocksOf(role === 'head' ? 'int8' : quantization, entry.shape));
  return byteLengthOf(entry) > mostPackedBytes ? entry.read() : withTensor(entry, pack);
}

/** Owns a model's tensors, from the first that arrives. */
export class Weights {
  readonly #held = new Map<string, Matrix>();

  constructor(
    private readonly quantization: QuantizedDType | undefined,
    private readonly device: Device,
  ) {}

  /** Checks the entries at once, and gives a function that reads them. */
  plan(design: Design, layout: Layout, entries: readonly Entry[]): () => Promise<Parts> {
    const tokens = entries.find(({ name }) => name === layout.table)?.shape[0] ?? 0;
    const roles = castRoles(design, layout, tokens, entries);
    const bytes = memoryNeededPacked(entries.filter(({ name }) => roles.has(name)));
    if (!this.quantization) checkLimit('bytes of tensors to load', bytes);
    // The CPU's packing of floats is of no use to the GPU.
    const mostPackedBytes = this.device === 'cpu' ? bytes * PACKED_SHARE : 0;
    return async () => {
      // What an interrupted attempt read.
      this.dispose();
      for (const entry of entries) {
        const role = roles.get(entry.name);
        if (!role) continue;
        const part = await readPart(entry, role, layout, mostPackedBytes, this.quantization);
        this.#held.set(entry.name, placed(titleOf(entry), role === 'divisors' ? 'cpu' : this.device, part).keep());
      }
      return {
        ...assemble(design, layout, tokens, (name) => this.#held.get(name) as never),
        isQuantized: this.quantization !== undefined || entries.some((entry) => isPacked(entry)),
      };
    };
  }

  dispose(): void {
    for (const each of this.#held.values()) each.dispose();
    this.#held.clear();
  }
}
