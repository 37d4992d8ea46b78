// A loopback server for one file, which misbehaves on request and records what it was asked and what it sent.
const { once } = require('node:events');
const { createServer } = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');

const CHUNK_BYTES = 2 ** 14;

function rangeOf(request, { body, etag, lastModified, ignoresRange, ignoresIfRange, maxRange = Infinity }) {
  const [, first, last] = /^bytes=(\d+)-(\d*)$/.exec(request.headers.range ?? '') ?? [];
  const guard = request.headers['if-range'];
  const isStale = guard !== undefined && !ignoresIfRange && guard !== etag && guard !== lastModified;
  if (first === undefined || ignoresRange || isStale) return undefined;
  const start = Number(first);
  return { start, end: Math.min(last ? Number(last) + 1 : Infinity, body.length, start + maxRange) };
}

function isCurrent({ headers }, { etag, lastModified }) {
  if (headers['if-none-match'] !== undefined) return headers['if-none-match'] === etag;
  return Date.parse(lastModified) <= Date.parse(headers['if-modified-since']);
}

async function sendBody(response, bytes, { cutAfter = Infinity, stallAfter = Infinity, pauseMs }, record) {
  const stop = Math.min(bytes.length, cutAfter, stallAfter);
  response.flushHeaders();
  while (record.sent < stop && !response.destroyed) {
    const chunk = bytes.subarray(record.sent, Math.min(stop, record.sent + CHUNK_BYTES));
    record.sent += chunk.length;
    await new Promise((resolve) => response.write(chunk, resolve));
    if (pauseMs) await sleep(pauseMs);
  }
  if (stop === bytes.length) response.end();
  // A client drops what it has not read yet when the connection breaks.
  else if (stop === cutAfter) setTimeout(() => response.destroy(), 100);
}

function respond(request, response, plan, record) {
  const { body = Buffer.alloc(0), etag, lastModified, encode, isChunked, hidesContentRange } = plan;
  const headers = { ...(etag && { etag }), ...(lastModified && { 'last-modified': lastModified }), ...plan.headers };
  const range = plan.status ? undefined : rangeOf(request, plan);
  record.status = plan.status ?? (isCurrent(request, plan) ? 304 : range ? (range.start < range.end ? 206 : 416) : 200);
  if (record.status === 304 || record.status === 416) return response.writeHead(record.status, headers).end();
  if (range && !hidesContentRange) headers['content-range'] = `bytes ${range.start}-${range.end - 1}/${body.length}`;
  const part = range ? body.subarray(range.start, range.end) : body;
  const bytes = encode ? encode(part) : part;
  response.writeHead(record.status, { ...(!isChunked && { 'content-length': bytes.length }), ...headers });
  return sendBody(response, bytes, plan, record);
}

/**
 * `planFor(request, index)` says how to answer: { body, status, headers, etag, lastModified, ignoresRange,
 * ignoresIfRange, maxRange, hidesContentRange, isChunked, encode, cutAfter, stallAfter, pauseMs, hangsUp, isSilent }.
 */
async function serveFile(planFor) {
  const requests = [];
  const server = createServer((request, response) => {
    const { method, url, headers } = request;
    const record = { method, url, headers, time: Date.now(), sent: 0, closed: once(response, 'close') };
    const plan = typeof planFor === 'function' ? planFor(request, requests.length) : planFor;
    requests.push(record);
    if (plan.isSilent) return;
    if (plan.hangsUp) response.destroy();
    else if (method === 'HEAD') response.writeHead(405).end();
    else respond(request, response, plan, record);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    url: `${origin}/file`,
    requests,
    sent: () => requests.reduce((sum, { sent }) => sum + sent, 0),
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Returns a `serveFile` whose servers are closed after each test. Call it where `afterEach` may be called. */
function useFileServers() {
  const servers = [];
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));
  return async (planFor) => {
    const server = await serveFile(planFor);
    servers.push(server);
    return server;
  };
}

module.exports = { serveFile, useFileServers };
