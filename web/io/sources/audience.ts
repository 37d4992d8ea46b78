// Who may be given a stored copy. Its key tells users apart by their headers, but a script cannot see cookies, nor
// what a custom fetch adds.
import { discard, type Endpoint } from './endpoint.js';
import { revalidate, startsAlike } from './revalidate.js';
import { agree } from './validators.js';

const listOf = (headers: Headers, name: string): string[] =>
  (headers.get(name) ?? '').toLowerCase().match(/[^\s,]+/g) ?? [];

/** Not if the server forbids it, or says that the file depends on what the key lacks. */
export function mayStore(endpoint: Endpoint, headers: Headers): boolean {
  const isUnseen = (name: string): boolean =>
    name === '*' ||
    (name === 'cookie' && endpoint.settings.credentials !== 'omit') ||
    (endpoint.hasCustomFetch && !/^(accept|origin)/.test(name));
  return !listOf(headers, 'cache-control').includes('no-store') && !listOf(headers, 'vary').some(isUnseen);
}

/** Whether all who make the same request get this file, so that they may have the copy without the server's word. */
export async function isForAnyone(endpoint: Endpoint, headers: Headers, file: Blob): Promise<boolean> {
  if (endpoint.hasCustomFetch || endpoint.settings.credentials === 'include')
    return listOf(headers, 'cache-control').includes('public');
  if (!endpoint.maySendCookies) return true;
  // Cookies played no part if the same file comes without them. Only an ETag says so: two files may have one date.
  const asked = headers.has('etag') ? headers : new Headers();
  const verdict = await revalidate(endpoint, asked, file, { credentials: 'omit', cache: 'no-store' });
  if (typeof verdict === 'string') return verdict === 'current';
  if (verdict.ok && agree(headers, verdict.headers)) return startsAlike(endpoint, verdict, file);
  discard(verdict);
  return false;
}
