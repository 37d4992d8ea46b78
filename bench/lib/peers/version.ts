import { readFileSync } from 'node:fs';

/** The installed version of a peer, by its name on npm. */
export function versionOf(npm: string): string {
  const manifest = readFileSync(new URL(`../../node_modules/${npm}/package.json`, import.meta.url), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}
