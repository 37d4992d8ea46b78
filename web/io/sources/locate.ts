// Tells the kinds of source apart. They are known by their type's name, since they may come from another realm.
import { openPath, pathOf, resolveUrl } from '#files';

import { describe, quote, redact } from '../../errors.js';
import { bytesOf } from '../../typed-arrays.js';
import { refuse } from '../format.js';
import { Endpoint, lengthOf, refuseStatus, type EndpointOptions } from './endpoint.js';
import { HttpOrigin } from './http.js';
import { blobOrigin, bytesOrigin, Chunks, streamOrigin, typeOf, unshared } from './local.js';
import type { Origin } from './origin.js';

const DEFAULT_CACHE = 'flattensor';

/** Opens a source. It is called again only after a Restart, or when a cached copy was unsound. */
export type Opener = (isWhole: boolean) => Promise<Origin> | Origin;

/** A source's path or URL, if it has one. */
function addressOf(source: unknown): string | undefined {
  if (typeof source === 'string') return source;
  const { href, url } = Object(source) as { href?: unknown; url?: unknown };
  return [href, url].find((text) => typeof text === 'string');
}

/** How messages refer to a source; '' for one with no name. */
export function labelOf(source: unknown): string {
  const address = addressOf(source);
  if (address) return quote(pathOf(address) ?? redact(address));
  return typeOf(source) === 'File' ? quote((source as File).name) : '';
}

function responseOrigin(response: Response, signal: AbortSignal | undefined): Origin {
  if (!response.ok) refuseStatus(response);
  if (response.bodyUsed) refuse('ARGUMENT', "the response's body has been read already");
  // A response made by a program may carry the headers of another body.
  const size = response.type === 'default' ? undefined : lengthOf(response);
  return streamOrigin(new Chunks(response.body ?? new Blob().stream(), signal), 'HTTP', size);
}

function httpOpener(
  address: string,
  request: Request | undefined,
  options: EndpointOptions & { cache?: boolean | string },
): Opener {
  let url: URL;
  try {
    url = resolveUrl(address);
  } catch {
    refuse('ARGUMENT', 'it is not a valid URL');
  }
  const endpoint = new Endpoint(url, request, options);
  const { cache } = options;
  if (!cache || !endpoint.isPlain) return (isWhole) => HttpOrigin.open(endpoint, isWhole);
  return async (isWhole) =>
    (await import('./cache.js')).openCached(endpoint, cache === true ? DEFAULT_CACHE : cache, isWhole);
}

export function locate(source: unknown, options: EndpointOptions & { cache?: boolean | string }): Opener {
  const type = typeOf(source);
  const bytes = bytesOf(source);
  if (bytes) {
    const own = unshared(bytes);
    return () => bytesOrigin(own);
  }
  if (type === 'Blob' || type === 'File') return () => blobOrigin(source as Blob);
  if (type === 'Response') return () => responseOrigin(source as Response, options.signal);
  if (type === 'ReadableStream' || Symbol.asyncIterator in Object(source)) {
    return () => streamOrigin(new Chunks(source as ReadableStream, options.signal), 'IO');
  }
  const address = addressOf(source);
  if (!address) {
    const hint = type === 'Promise' ? '; await it first' : '';
    refuse('ARGUMENT', `needs a URL, path, Request, Response, Blob, stream or bytes, got ${describe(source)}${hint}`);
  }
  const path = pathOf(address);
  if (path !== undefined) return () => openPath(path);
  return httpOpener(address, type === 'Request' ? (source as Request) : undefined, options);
}
