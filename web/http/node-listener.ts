// Joins a Fetch-API handler to node:http. The types are structural, so that no bundler meets a Node built-in.
import { bytesOfReply } from './body.js';
import { logError } from './log.js';
import type { Handler } from './serving.js';

/** What {@link toNodeListener} uses of Node's `IncomingMessage`. */
export interface NodeRequest extends AsyncIterable<Uint8Array> {
  readonly method?: string | undefined;
  readonly url?: string | undefined;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
}

/** What {@link toNodeListener} uses of Node's `ServerResponse`. */
export interface NodeResponse {
  readonly writableEnded: boolean;
  /** Sends the status and the headers. */
  writeHead(status: number, headers: Record<string, string>): unknown;
  /** Sends the whole body. */
  end(body: Uint8Array): unknown;
  /** Drops the connection. */
  destroy(): unknown;
  /** Tells when the connection closes, so that the request can be aborted. */
  once(event: 'close', listener: () => void): unknown;
}

function toRequest(incoming: NodeRequest, chunks: AsyncIterator<Uint8Array>, signal: AbortSignal): Request {
  const { method = 'GET', url = '/' } = incoming;
  const headers = Object.entries(incoming.headers)
    // HTTP/2 lists the method and the path among the headers.
    .filter(([name]) => !name.startsWith(':'))
    .map(([name, value]): [string, string] => [name, String(value)]);
  // Cancelling leaves the iterator open: closing it would close the socket before the reply is sent.
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const next = await chunks.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
  });
  const hasBody = method !== 'GET' && method !== 'HEAD';
  const init = { method, headers, signal, body: hasBody ? body : null, duplex: 'half' };
  return new Request(`http://localhost/${url.replace(/^\//, '')}`, init);
}

async function serve(handler: Handler, incoming: NodeRequest, outgoing: NodeResponse): Promise<void> {
  const gone = new AbortController();
  outgoing.once('close', () => {
    if (!outgoing.writableEnded) gone.abort();
  });
  const chunks = incoming[Symbol.asyncIterator]();
  let response: Response;
  try {
    response = await handler(toRequest(incoming, chunks, gone.signal));
  } catch (error) {
    logError(error);
    response = new Response(null, { status: 500 });
  }
  const body = await bytesOfReply(response);
  outgoing.writeHead(response.status, Object.fromEntries(response.headers));
  outgoing.end(body);
  // A client that is still sending a refused body reads the reply only once that has been taken.
  for (let next = await chunks.next(); !next.done;) next = await chunks.next();
}

/** Makes a listener for `http.createServer` out of a handler. */
export function toNodeListener(handler: Handler): (request: NodeRequest, response: NodeResponse) => void {
  return (request, response) => {
    serve(handler, request, response).catch(() => response.destroy());
  };
}
