// Sharded safetensors or PyTorch files: a JSON index, whose `weight_map` gives the file of each tensor.
import { describe, quote } from '../../errors.js';
import { isPlainObject } from '../../options.js';
import { decoderFor, encodeText } from '../../text.js';
import { waitFor } from '../../waiting.js';
import { loadFormat, refuseUnknownName } from '../checks.js';
import { detectFormat } from '../detect.js';
import { refuse, type ByteSource, type Contents, type Metadata } from '../format.js';
import { checkLimit } from '../limits.js';
import type { Loading } from '../loading.js';
import { Parts, type PartFormat } from '../parts.js';
import { SHARD_FORMATS, type FormatName } from '../registry.js';
import { normalizePath } from '../siblings.js';
import type { SkippedTensor } from '../types.js';
import { readJsonObject } from './json-header.js';

/** The index's text, as UTF-8. */
async function* chunksOf(source: ByteSource): AsyncIterable<Uint8Array> {
  checkLimit('header bytes', source.size ?? 0);
  const decoder = decoderFor(await source.peek(2));
  for (let offset = 0, chunk; (chunk = await source.readSome(offset, Infinity)); offset += chunk.length) {
    checkLimit('header bytes', offset + chunk.length);
    yield decoder.encoding === 'utf-8' ? chunk : encodeText(decoder.decode(chunk, { stream: true }));
  }
}

/** The file of each tensor. */
function placesOf(map: unknown): Map<string, string> {
  if (!isPlainObject(map)) refuse('FORMAT', `the index needs an object as its weight_map, got ${describe(map)}`);
  return new Map(
    Object.entries(map).map(([name, file]) => {
      if (typeof file !== 'string') refuse('FORMAT', `the index gives ${describe(file)} as the file of ${quote(name)}`);
      return [name, normalizePath(file)];
    }),
  );
}

/** The format is that of the first shard, unless the caller has named one. The others must have it too. */
export async function openShards(source: ByteSource, loading: Loading): Promise<[FormatName, Contents]> {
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
  let { format } = loading.options;
  const open: PartFormat['open'] = async (shard) => {
    const found = await detectFormat(shard, format);
    format = SHARD_FORMATS.includes(found)
      ? found
      : refuse('FORMAT', `it is in the ${found} format, not safetensors or torch`);
    return (await waitFor(loadFormat(format), loading)).open(shard, loading.names, loading);
  };
  const parts = new Parts(source, loading, { kind: 'shard', open });
  for (const file of [...shards.keys()].sort()) {
    await parts.add(file, (shard) => {
      for (const [key, value] of Object.entries(shard.metadata)) metadata[key] ??= value;
      const missing = new Set(shards.get(file));
      const entries = shard.entries.filter(({ name }) => missing.delete(name));
      for (const member of shard.skipped ?? [])
        if (missing.delete(member.name) || !places.has(member.name)) skipped.push(member);
      for (const name of missing) refuse('FORMAT', `it lacks the tensor ${quote(name)}, which the index puts there`);
      for (const { name } of shard.entries) {
        if (!places.has(name)) skipped.push({ name, reason: 'the index does not list it' });
      }
      return entries;
    });
  }
  return [format ?? 'safetensors', { ...parts.join(metadata), skipped }];
}
