// Builds the site and serves it, with the headers that let its pages start threads.
import { serveStatic } from '../scripts/lib/static-server.js';
import { buildSite, SITE } from './site/build.js';
import { NOT_FOUND } from './site/frame.js';

/** A browser keeps cached weights by origin, so the port stays the same unless it is taken. */
const PORT = Number(process.env.PORT ?? 8173);

await buildSite(SITE);
const options = { mounts: { '/': SITE }, isolated: true, notFound: NOT_FOUND };
const server = await serveStatic({ ...options, port: PORT }).catch(() => serveStatic(options));
console.log(`The site is at ${server.url}/ (Ctrl+C stops the server)`);
