// The package names Node's classes only by their shape. The real ones must fit.
import { createReadStream } from 'node:fs';
import { createServer } from 'node:http';

import { load } from 'flattensor';
import { createHandler, toNodeListener } from 'flattensor/graphpipe';

for (const source of [createReadStream('file'), Buffer.alloc(1), new URL('file:///file'), new Response()]) {
  await load(source, { fetch, headers: new Headers(), signal: AbortSignal.timeout(1) });
}

export const handler: (request: Request) => Promise<Response> = createHandler({ infer: (inputs) => inputs });
createServer(toNodeListener(createHandler({ infer: (inputs) => inputs })));
