// A loopback file server for tests, demos and benchmarks.
import { once } from 'node:events';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, extname, join, relative, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';

export interface StaticServerOptions {
  /** Folders by URL prefix, such as `{ '/': 'demo', '/dist/': 'dist' }`. The longest prefix that has the file wins. */
  mounts: Record<string, string>;
  /** Sends COOP and COEP, which a page needs before it can start threads. */
  isolated?: boolean;
  /** Sent with every response. */
  headers?: Record<string, string>;
  /** The page for an address that has no file. */
  notFound?: string;
  /** By default, a free one. */
  port?: number;
}

export interface StaticServer {
  /** The origin, without a closing slash. */
  url: string;
  close(): Promise<void>;
}

const ISOLATION_HEADERS = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

const CONTENT_TYPES: Record<string, string> = {
  '.css': 'text/css; charset=utf-8',
  '.html': 'text/html; charset=utf-8',
  '.jpg': 'image/jpeg',
  '.js': 'text/javascript; charset=utf-8',
  '.json': 'application/json',
  '.map': 'application/json',
  '.mjs': 'text/javascript; charset=utf-8',
  '.mp3': 'audio/mpeg',
  '.png': 'image/png',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain; charset=utf-8',
  '.wasm': 'application/wasm',
};

function findFile(
  mounts: Record<string, string>,
  pathname: string,
): { path: string; size: number; tag: string } | undefined {
  const wanted = decodeURIComponent(pathname).replace(/\/$/, '/index.html');
  for (const [prefix, folder] of Object.entries(mounts).sort(([a], [b]) => b.length - a.length)) {
    if (!wanted.startsWith(prefix.replace(/\/?$/, '/'))) continue;
    const path = join(folder, wanted.slice(prefix.length));
    if (relative(folder, path).split(sep).includes('..')) continue;
    const stats = existsSync(path) ? statSync(path) : undefined;
    if (stats?.isFile()) return { path, size: stats.size, tag: `"${String(stats.size)}-${String(stats.mtimeMs)}"` };
  }
  return undefined;
}

/** A single byte range, with both ends included. Other forms are ignored, as HTTP allows. */
function parseRange(header: string | undefined, size: number): { start: number; end: number } | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? '') ?? [];
  if (first) return { start: Number(first), end: last ? Math.min(Number(last), size - 1) : size - 1 };
  return last ? { start: Math.max(0, size - Number(last)), end: size - 1 } : undefined;
}

async function respond({ mounts, notFound }: StaticServerOptions, request: IncomingMessage, response: ServerResponse) {
  const { pathname, search } = new URL(request.url ?? '/', 'http://localhost');
  const file = findFile(mounts, pathname);
  if (!file) {
    // A folder's page has links that are relative to it, which need the closing slash.
    const location = `./${basename(pathname)}/${search}`;
    if (findFile(mounts, `${pathname}/`)) response.writeHead(308, { Location: location }).end();
    else
      response
        .writeHead(404, { 'Content-Type': CONTENT_TYPES[notFound ? '.html' : '.txt'] })
        .end(notFound ?? 'Not found');
    return;
  }
  const range = parseRange(request.headers.range, file.size);
  if (range && range.start > range.end) {
    response.writeHead(416, { 'Content-Range': `bytes */${String(file.size)}` }).end();
    return;
  }
  response.writeHead(range ? 206 : 200, {
    'Accept-Ranges': 'bytes',
    ETag: file.tag,
    'Content-Type': CONTENT_TYPES[extname(file.path)] ?? 'application/octet-stream',
    'Content-Length': range ? range.end - range.start + 1 : file.size,
    ...(range && { 'Content-Range': `bytes ${String(range.start)}-${String(range.end)}/${String(file.size)}` }),
  });
  if (request.method === 'HEAD') response.end();
  else await pipeline(createReadStream(file.path, { ...range, highWaterMark: 1 << 20 }), response);
}

/** Serves folders on 127.0.0.1 until it is closed. */
export async function serveStatic(options: StaticServerOptions): Promise<StaticServer> {
  const { isolated, headers, port = 0 } = options;
  const server = createServer((request, response) => {
    for (const [name, value] of Object.entries({ ...(isolated && ISOLATION_HEADERS), ...headers })) {
      response.setHeader(name, value);
    }
    respond(options, request, response).catch(() => {
      // Either the path was malformed, or the client left in the middle of the file.
      if (response.headersSent) response.destroy();
      else response.writeHead(400).end();
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${String((server.address() as AddressInfo).port)}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
