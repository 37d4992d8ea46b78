// The HTTP side of `flattensor serve`. It computes nothing, so it can always answer a probe.
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';

import { toNodeListener } from '../../http/node-listener.js';
import { handlerOf, readRequest, reply, type Handler } from '../../http/serving.js';
import type { ServeCommand } from '../arguments.js';
import { busy, type Queue } from './queue.js';
import { EITHER_PROTOCOL, routesFor, type Signature } from './routes.js';

/** The requests and replies in hand may take this many times the limit on one request. */
const BODIES_IN_HAND = 8;
/** A client that neither sends nor reads for this long loses its connection. */
const SILENCE_MS = 30_000;
/** Longer than a load balancer's usual minute, or that could send a request into a connection as it closes. */
const KEEP_ALIVE_MS = 65_000;

export class Front {
  readonly #server: Server;
  readonly #command: ServeCommand;
  readonly #queue: Queue;
  /** What answers all but a POST. */
  readonly #routes: Handler;
  /** The bytes that each exchange holds, until its reply has been sent or its client has left. */
  readonly #inHand = new Map<ServerResponse, number>();
  readonly #events = new EventEmitter<{ idle: [] }>();
  #bytesInHand = 0;
  #isDraining = false;

  constructor(command: ServeCommand, signature: Signature, queue: Queue) {
    this.#command = command;
    this.#queue = queue;
    this.#routes = routesFor(command.modelName, { ...signature, run: () => ({}), ready: () => !this.#isDraining });
    this.#server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, this.#take.bind(this)).setTimeout(SILENCE_MS);
    // A reply that waits behind another on its connection is never told that this has closed.
    this.#server.on('connection', (socket: Socket) => {
      socket.once('close', () => {
        for (const outgoing of this.#inHand.keys()) if (outgoing.req.socket === socket) outgoing.emit('close');
      });
    });
  }

  /** Gives the origin at which it listens. */
  async listen(): Promise<string> {
    await once(this.#server.listen(this.#command.port, this.#command.host), 'listening');
    const { address, family, port } = this.#server.address() as AddressInfo;
    return `http://${family === 'IPv6' ? `[${address}]` : address}:${String(port)}`;
  }

  /** Takes no more work, and resolves once all that is in hand has been answered. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    if (this.#inHand.size > 0) await once(this.#events, 'idle');
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  #take(incoming: IncomingMessage, outgoing: ServerResponse): void {
    this.#inHand.set(outgoing, 0);
    outgoing.once('close', () => {
      this.#bytesInHand -= this.#inHand.get(outgoing) ?? 0;
      this.#inHand.delete(outgoing);
      if (this.#inHand.size === 0) this.#events.emit('idle');
    });
    // While its request waits or runs, a client has reason to be silent.
    outgoing.on('timeout', () => {
      if (!incoming.complete || outgoing.writableEnded) outgoing.destroy();
    });
    const handler = handlerOf(EITHER_PROTOCOL, this.#command, async (request, maxBytes) => {
      try {
        return await (request.method === 'POST' ? this.#forward(request, maxBytes, outgoing) : this.#routes(request));
      } finally {
        if (this.#isDraining) outgoing.setHeader('connection', 'close');
      }
    });
    toNodeListener(handler)(incoming, outgoing);
  }

  #hold(outgoing: ServerResponse, bytes: number): void {
    const held = this.#inHand.get(outgoing);
    if (held === undefined) return;
    this.#inHand.set(outgoing, held + bytes);
    this.#bytesInHand += bytes;
  }

  async #forward(request: Request, maxBytes: number, outgoing: ServerResponse): Promise<Response> {
    if (this.#isDraining) throw busy('the server is shutting down');
    this.#queue.checkRoom();
    const onChunk = (bytes: number): void => {
      if (this.#bytesInHand > BODIES_IN_HAND * maxBytes)
        throw busy('the server is busy, and has no room for the request');
      this.#hold(outgoing, bytes);
    };
    const outcome = await this.#queue.run(request, await readRequest(request, maxBytes, { onChunk }));
    this.#hold(outgoing, outcome.body.length - (this.#inHand.get(outgoing) ?? 0));
    return reply(outcome.status, outcome.body, outcome.headers);
  }
}
