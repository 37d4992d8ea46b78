// A process that sends back what it is sent, as `bare` bytes or through a `handler`. It prints its URL.
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

import { createHandler, toNodeListener } from 'flattensor/remote';

const echo: RequestListener = (request, response) => {
  const chunks: Buffer[] = [];
  request.on('data', (chunk: Buffer) => chunks.push(chunk)).on('end', () => response.end(Buffer.concat(chunks)));
};

const handler = createHandler({ echo: { inputs: [], outputs: [], run: ({ x }) => ({ y: x }) } });
const server = createServer(process.argv[2] === 'bare' ? echo : toNodeListener(handler)).listen(0, '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${String((server.address() as AddressInfo).port)}/v2/models/echo`);
});
