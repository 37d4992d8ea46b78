// Asks a server whether a stored copy is still its file.
import { discard, type Endpoint } from './endpoint.js';
import { Chunks } from './local.js';
import { agree, hasStrongTag, strongValidator } from './validators.js';

const COMPARED_BYTES = 2 ** 16;

/** The header that asks, if the copy has a validator to trust. A weak ETag is often made from the date beside it. */
function conditionFor(stored: Headers): Record<string, string> | undefined {
  const [tag, modified] = [stored.get('etag'), stored.get('last-modified')];
  if (modified !== null && !strongValidator(stored)) return undefined;
  if (tag !== null) return { 'if-none-match': tag };
  return modified === null ? undefined : { 'if-modified-since': modified };
}

/** Uses up the response. */
export async function startsAlike(endpoint: Endpoint, response: Response, file: Blob): Promise<boolean> {
  const start = new Uint8Array(await file.slice(0, COMPARED_BYTES).arrayBuffer());
  const chunks = new Chunks(response.body ?? new Blob().stream(), endpoint);
  try {
    for (let offset = 0; offset < start.length;) {
      const chunk = (await chunks.next())?.subarray(0, start.length - offset);
      if (!chunk?.every((byte) => byte === start[offset++])) return false;
    }
    return true;
  } finally {
    chunks.cancel();
  }
}

/** A response is the server's present answer, to be used in place of the copy. */
export type Verdict = 'current' | 'outdated' | 'unreachable' | Response;

export async function revalidate(
  endpoint: Endpoint,
  stored: Headers,
  file: Blob,
  init?: RequestInit,
): Promise<Verdict> {
  const condition = conditionFor(stored);
  const { silences } = endpoint;
  // With no date, the browser's own cache can go only by an ETag that is hidden from us, which is safe for one user.
  const mayAskByTag = !stored.has('last-modified') && endpoint.isAnonymous;
  const cache = condition ? 'no-store' : mayAskByTag ? 'no-cache' : 'reload';
  let answer = await endpoint.attempt(condition ?? {}, { cache, ...init });
  // Another origin may refuse the preflight for a condition. One that the browser adds needs none.
  const isSecondHand = typeof answer === 'string' && condition !== undefined && endpoint.silences === silences;
  if (isSecondHand) answer = await endpoint.attempt({}, { cache: 'no-cache', ...init });
  if (typeof answer === 'string') return 'unreachable';

  const { status, ok, headers } = answer;
  const isSame = condition !== undefined && agree(stored, headers);
  // Some hosts give every version one date, beside an ETag that another origin cannot see.
  if (ok && isSame && !hasStrongTag(stored)) {
    return startsAlike(endpoint, answer, file).then(
      (isAlike) => (isAlike ? 'current' : 'outdated'),
      () => 'unreachable',
    );
  }
  let verdict: Verdict = answer;
  if (status === 408 || status === 429 || status >= 500) verdict = 'unreachable';
  else if (isSame && (ok || status === 304)) verdict = 'current';
  // A date is also "not modified" when an older file has taken the place.
  else if (status === 304) verdict = stored.has('etag') || !headers.has('last-modified') ? 'current' : 'outdated';
  else if (ok && isSecondHand) verdict = 'outdated';
  if (verdict !== answer) discard(answer);
  return verdict;
}
