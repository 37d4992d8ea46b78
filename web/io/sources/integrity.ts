// A Request's `integrity`. fetch would check it too, but shows nothing until all has come, and never sees a cached copy.

/** Whether the file has one of the hashes of the strongest kind that is listed, as Subresource Integrity demands. */
export async function hasIntegrity(file: Uint8Array, integrity: string): Promise<boolean> {
  for (const bits of ['512', '384', '256']) {
    const hashes = [...integrity.matchAll(new RegExp(`(?:^|\\s)sha-?${bits}-([^\\s?=]*)`, 'gi'))];
    if (hashes.length === 0) continue;
    const digest = await digestOf(`SHA-${bits}`, file);
    return hashes.some(([, hash = '']) => urlSafe(hash) === digest);
  }
  return true;
}

const urlSafe = (base64: string): string => base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');

/** In base64url. */
export async function digestOf(algorithm: string, bytes: Uint8Array): Promise<string> {
  const digest = await crypto.subtle.digest(algorithm, bytes as Uint8Array<ArrayBuffer>);
  return urlSafe(btoa(String.fromCharCode(...new Uint8Array(digest))));
}
