// What a response's headers say about the version of its file.

/** How far this clock is taken to run ahead of a server's. */
const CLOCK_SKEW_MS = 60_000;

/** A time at or before that of the response. Another origin hides its Date. */
export const dateOf = (headers: Headers): string =>
  headers.get('date') ?? new Date(Date.now() - CLOCK_SKEW_MS).toUTCString();

/** The ETag or else the date, if it changes whenever a byte does. */
export function strongValidator(headers: Headers): string | undefined {
  const [tag, modified] = [headers.get('etag'), headers.get('last-modified')];
  const time = Date.parse(modified ?? '');
  // A file can change again within the second that its date names, and nginx makes its ETag from that second.
  const isSettled = Date.parse(dateOf(headers)) > time;
  const isTagUnsettled = modified !== null && !isSettled && tag?.includes((time / 1000).toString(16));
  if (tag !== null && !tag.startsWith('W/') && !isTagUnsettled) return tag;
  return modified !== null && isSettled ? modified : undefined;
}

export const hasStrongTag = (headers: Headers): boolean => strongValidator(headers) === headers.get('etag');

/** Servers weaken an ETag when they compress, which changes no byte that we see. */
const tagOf = (headers: Headers): string | undefined => headers.get('etag')?.replace(/^W\//, '');

/** Whether nothing in `later` tells of another version. Mirrors may give one ETag several dates. */
export const agree = (first: Headers, later: Headers): boolean =>
  tagOf(first) === tagOf(later) && (hasStrongTag(first) || first.get('last-modified') === later.get('last-modified'));
