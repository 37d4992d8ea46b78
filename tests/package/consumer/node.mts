// The package names Node's classes only by their shape. The real ones must fit.
import { createReadStream } from 'node:fs';
import { createServer } from 'node:http';

import { load } from 'flattensor';
import { createHandler, toNodeListener } from 'flattensor/graphpipe';
import { loadOnnx } from 'flattensor/onnx';
import * as remote from 'flattensor/remote';

for (const source of [createReadStream('file'), Buffer.alloc(1), new URL('file:///file'), new Response()]) {
  await load(source, { fetch, headers: new Headers(), signal: AbortSignal.timeout(1) });
}

export const handler: (request: Request) => Promise<Response> = createHandler({ infer: (inputs) => inputs });
createServer(toNodeListener(createHandler({ infer: (inputs) => inputs })));

// A program, or a handler, takes a model wherever that runs.
const [local, far] = [await loadOnnx('model.onnx'), await remote.connect('URL', { fetch, headers: new Headers() })];
const options = { outputs: ['y'], signal: AbortSignal.timeout(1) };
for (const { y } of [local.run({}, options), await far.run({}, options)]) y.dispose();
const own: remote.ServedModel = { inputs: [{ name: 'x', shape: [-1] }], outputs: [], run: ({ x }) => ({ y: x.neg() }) };
createServer(remote.toNodeListener(remote.createHandler({ local, far, own }, { cors: true })));
