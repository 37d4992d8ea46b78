// The tensors whose elements are in other files. Each file is read once, from its start to its end.
import { elementBytes } from '../../tensor/elements.js';
import type { Tensor } from '../../tensor/tensor.js';
import { byteLengthOf, titleOf } from '../entries.js';
import type { ByteSource, Span } from '../format.js';
import { checkBudget, checkLimit } from '../limits.js';
import type { Loading } from '../loading.js';
import { normalizePath, siblingOf } from '../siblings.js';
import type { Layout, Parser } from './parser.js';
import { refuseAmount } from './stage.js';
import { damaged } from './wire.js';

interface Part extends Span {
  readonly layout: Layout;
  readonly receive: (tensor: Tensor) => void;
}

/** Parts that overlap, or one that does not. */
interface Cluster {
  readonly offset: number;
  length: number;
  readonly parts: Part[];
}

function clustersOf(parts: Part[]): Cluster[] {
  const clusters: Cluster[] = [];
  for (const part of parts.sort((a, b) => a.offset - b.offset)) {
    const { offset, length } = part;
    const last = clusters.at(-1);
    if (last && offset < last.offset + last.length) {
      last.length = Math.max(last.length, offset + length - last.offset);
      last.parts.push(part);
    } else clusters.push({ offset, length, parts: [part] });
  }
  return clusters;
}

/** A download cannot go back, so bytes that several tensors share are read once and copied. */
async function readCluster(source: ByteSource, parser: Parser<unknown>, cluster: Cluster): Promise<void> {
  const { offset, length, parts } = cluster;
  await source.expect(offset, length);
  const only = parts.length === 1 ? parts[0] : undefined;
  const whole = parser.allocate(only?.layout ?? { dtype: 'uint8', shape: [length] });
  const bytes = elementBytes(whole, length);
  await source.readInto(offset, bytes);
  if (only) {
    only.receive(whole);
    return;
  }
  for (const part of parts) {
    const tensor = parser.allocate(part.layout);
    elementBytes(tensor, part.length).set(bytes.subarray(part.offset - offset).subarray(0, part.length));
    part.receive(tensor);
  }
  parser.free(whole);
}

export class ExternalFiles {
  /** `size` is how much of the file progress expects. */
  readonly #files = new Map<string, { size: number; parts: Part[] }>();

  constructor(private readonly loading: Loading) {}

  /** `place` has the entries of the tensor's `external_data`. */
  add(layout: Layout, place: Partial<Record<string, string>>, receive: Part['receive']): void {
    const { location, offset = '0', length: claimed = '0' } = place;
    if (!location || !/^\d{1,15}$/.test(offset) || layout.dtype === 'string')
      return damaged(`${titleOf(layout)} has no valid place in external data`);
    const length = byteLengthOf(layout);
    if (Number(claimed) !== 0 && Number(claimed) !== length) refuseAmount(layout, `${String(Number(claimed))} bytes`);

    const name = normalizePath(location);
    const file = this.#files.get(name) ?? { size: 0, parts: [] };
    checkLimit('files of external data', this.#files.set(name, file).size);
    file.parts.push({ offset: Number(offset), length, layout, receive });
    const growth = this.loading.names ? length : Math.max(0, Number(offset) + length - file.size);
    file.size += growth;
    this.loading.meter.ahead += growth;
  }

  /** Call it when the model's own file is finished. */
  async read(parser: Parser<unknown>): Promise<void> {
    const { meter, maxBytes } = this.loading;
    if (meter.ahead > 0) checkBudget(meter.behind + meter.ahead, maxBytes);
    for (const [name, { size, parts }] of this.#files) {
      const clusters = clustersOf(parts);
      meter.ahead -= size;
      const lend = siblingOf(this.loading, 'external data', name);
      await lend(async (reader) => {
        reader.begin(undefined, clusters, size);
        for (const cluster of clusters) await readCluster(reader, parser, cluster);
        await reader.finish();
      });
    }
  }
}
