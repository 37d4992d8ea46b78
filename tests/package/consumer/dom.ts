// The package names web classes only by their shape. The real ones must fit.
import { init, load, save, tensor } from 'flattensor';
import { createHandler, GraphPipeClient } from 'flattensor/graphpipe';

declare const sources: (URL | Request | Response | File | ReadableStream<Uint8Array>)[];
declare const compiled: WebAssembly.Module;

const options = { fetch, headers: new Headers(), signal: AbortSignal.timeout(1) };
await init({ wasm: compiled });
for (const source of sources) await load(source, options);
await new GraphPipeClient(new URL(location.href), { fetch, headers: new Headers() }).metadata(options);

export const download = new Blob([await save(tensor([1]))]);
export const handler: (request: Request) => Promise<Response> = createHandler({ infer: (inputs) => inputs });
