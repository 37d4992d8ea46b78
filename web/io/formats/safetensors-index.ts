// Sharded safetensors: a JSON index, whose `weight_map` gives the file of each tensor.
import { describe, quote } from '../../errors.js';
import { isPlainObject } from '../../options.js';
import { refuseUnknownName } from '../checks.js';
import { refuse, type ByteSource, type Contents, type Metadata } from '../format.js';
import { checkLimit } from '../limits.js';
import type { Loading } from '../loading.js';
import { Parts, type PartFormat } from '../parts.js';
import { normalise } from '../siblings.js';
import type { SkippedTensor } from '../types.js';
import { readJsonObject } from './safetensors-scanner.js';

async function* chunksOf(source: ByteSource): AsyncIterable<Uint8Array> {
  checkLimit('header bytes', source.size ?? 0);
  for (let offset = 0, chunk; (chunk = await source.readSome(offset, Infinity)); offset += chunk.length) {
    checkLimit('header bytes', offset + chunk.length);
    yield chunk;
  }
}

/** The file of each tensor. */
function placesOf(map: unknown): Map<string, string> {
  if (!isPlainObject(map)) refuse('FORMAT', `the index needs an object as its weight_map, got ${describe(map)}`);
  return new Map(
    Object.entries(map).map(([name, file]) => {
      if (typeof file !== 'string') refuse('FORMAT', `the index gives ${describe(file)} as the file of ${quote(name)}`);
      return [name, normalise(file)];
    }),
  );
}

export async function openShards(source: ByteSource, loading: Loading, open: PartFormat['open']): Promise<Contents> {
  const index = await readJsonObject(chunksOf(source), 'index', 'tensors');
  await source.finish();
  const places = placesOf(index.weight_map);
  const shards = new Map<string, string[]>();
  for (const name of loading.names ?? places.keys()) {
    const file = places.get(name) ?? refuseUnknownName(name, [...places.keys()]);
    if (!shards.get(file)?.push(name)) shards.set(file, [name]);
  }
  checkLimit('shards or parts', shards.size);

  const metadata = Object.create(null) as Metadata;
  for (const [key, value] of Object.entries(isPlainObject(index.metadata) ? index.metadata : {})) {
    metadata[key] = typeof value === 'string' ? value : JSON.stringify(value);
  }
  const skipped: SkippedTensor[] = [];
  const parts = new Parts(source, loading, { format: 'safetensors', kind: 'shard', open });
  for (const file of [...shards.keys()].sort()) {
    await parts.add(file, (shard) => {
      for (const [key, value] of Object.entries(shard.metadata)) metadata[key] ??= value;
      const missing = new Set(shards.get(file));
      const entries = shard.entries.filter(({ name }) => missing.delete(name));
      for (const name of missing) refuse('FORMAT', `it lacks the tensor ${quote(name)}, which the index puts there`);
      for (const { name } of loading.names ? [] : shard.entries) {
        if (!places.has(name)) skipped.push({ name, reason: 'the index does not list it' });
      }
      return entries;
    });
  }
  return { ...parts.join(metadata), skipped: skipped.length > 0 ? skipped : undefined };
}
