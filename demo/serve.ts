// Builds the pages and serves them, with the headers that let them start threads.
import { serveStatic } from '../scripts/lib/static-server.js';
import { buildSite, SITE } from './site.js';

/** A browser keeps cached weights by origin, so the port stays the same unless it is taken. */
const PORT = Number(process.env.PORT ?? 8173);

await buildSite(SITE);
const options = { mounts: { '/': SITE }, isolated: true };
const server = await serveStatic({ ...options, port: PORT }).catch(() => serveStatic(options));
console.log(`The demos are at ${server.url}/ (Ctrl+C stops the server)`);
