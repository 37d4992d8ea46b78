// Tells the kinds of source apart. They are known by their type's name, since they may come from another realm.
import { openPath, pathOf, resolveUrl } from '#files';

import { describe, quote, redact } from '../../errors.js';
import { unescaped } from '../../text.js';
import { bytesOf } from '../../typed-arrays.js';
import { waitFor, type Patience } from '../../waiting.js';
import { refuse } from '../format.js';
import { checkBudget } from '../limits.js';
import type { FileSource } from '../types.js';
import { bytesOrigin } from './bytes.js';
import { DEFAULT_TIMEOUT_MS, Endpoint, lengthOf, refuseStatus, type EndpointOptions } from './endpoint.js';
import { HttpOrigin } from './http.js';
import { blobOrigin, Chunks, streamOrigin, typeOf } from './local.js';
import type { Origin } from './origin.js';

const DEFAULT_CACHE = 'flattensor';

interface SourceOptions extends EndpointOptions {
  cache?: boolean | string;
  /** Whether no tensor will be read. */
  isIndexOnly: boolean;
  /** Bytes past this size would be refused, so they are not worth a copy. */
  maxSize: number;
}

/** Opens a source. It is called again only after a Restart, or when an origin's `reject` asks for that. */
export type Opener = (isWhole: boolean) => Promise<Origin> | Origin;

/** A source's path or URL, if it has one. */
export function addressOf(source: unknown): string | undefined {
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

/** A response that was redirected is no longer beside the files that its author put it with. */
export const ownAddress = (source: FileSource): string =>
  (source as Partial<Response> | undefined)?.redirected ? '' : (addressOf(source) ?? '');

/** The URL of a source, if it has one with folders. */
export function urlOf(source: FileSource): URL | undefined {
  const address = ownAddress(source);
  try {
    const url = address && pathOf(address) === undefined ? resolveUrl(address) : undefined;
    return url?.pathname.startsWith('/') ? url : undefined;
  } catch {
    return undefined;
  }
}

/** A source's name within its folder, or ''. */
export function fileNameOf(source: FileSource): string {
  if (typeOf(source) === 'File') return (source as File).name;
  const escaped = urlOf(source)?.pathname.split('/').at(-1);
  if (escaped === undefined) return pathOf(ownAddress(source))?.split(/[/\\]/).at(-1) ?? '';
  return unescaped(escaped);
}

function responseOrigin(response: Response, { signal, timeout = DEFAULT_TIMEOUT_MS }: Patience): Origin {
  if (!response.ok) refuseStatus(response);
  if (response.bodyUsed) refuse('ARGUMENT', "the response's body has been read already");
  // A response made by a program may carry the headers of another body.
  const size = response.type === 'default' ? undefined : lengthOf(response);
  return streamOrigin(new Chunks(response.body ?? new Blob().stream(), { signal, timeout }), 'HTTP', size);
}

function httpOpener(address: string, request: Request | undefined, options: SourceOptions): Opener {
  let url: URL;
  try {
    url = resolveUrl(address);
  } catch {
    refuse('ARGUMENT', 'it is not a valid URL');
  }
  const endpoint = new Endpoint(url, request, options);
  const { cache } = options;
  // `caches` is missing in Node and on insecure pages.
  if (!cache || !('caches' in globalThis) || !endpoint.isPlain || request?.cache === 'no-store')
    return (isWhole) => HttpOrigin.open(endpoint, isWhole);
  endpoint.needsFresh = true;
  const patience = { signal: options.signal, timeout: DEFAULT_TIMEOUT_MS };
  return async (isWhole) => {
    const code = await waitFor(import('./cache.js'), patience).catch(() => undefined);
    return (
      code?.openCached(endpoint, cache === true ? DEFAULT_CACHE : cache, isWhole) ?? HttpOrigin.open(endpoint, isWhole)
    );
  };
}

export function locate(source: unknown, options: SourceOptions): Opener {
  const type = typeOf(source);
  const bytes = bytesOf(source);
  if (bytes) {
    checkBudget(bytes.length, options.maxSize);
    const origin = bytesOrigin(bytes, options.isIndexOnly);
    return () => origin;
  }
  if (type === 'Blob' || type === 'File') return () => blobOrigin(source as Blob);
  if (type === 'Response') return () => responseOrigin(source as Response, options);
  if (type === 'ReadableStream' || Symbol.asyncIterator in Object(source)) {
    return () => streamOrigin(new Chunks(source as ReadableStream, options), 'IO');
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
