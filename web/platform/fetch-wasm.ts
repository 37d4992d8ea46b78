import { fail, messageOf } from '../errors.js';
import { waitFor, waitForResponse } from '../waiting.js';

const WASM_TYPE = 'application/wasm';
const PATIENCE = { timeout: 90_000 };

/** Fails if the body breaks off or stalls. */
async function follow({ body }: Response): Promise<void> {
  const reader = body?.getReader();
  while (reader && !(await waitFor(reader.read(), PATIENCE)).done);
}

/** Compiles while it downloads. */
export async function fetchAndCompile(url: string | URL): Promise<WebAssembly.Module> {
  const hint = 'pass its location as init({ wasm })';
  const cannotFetch = (cause: unknown): never =>
    fail('HTTP', 'init', `cannot fetch the wasm binary ${String(url)} (${messageOf(cause)}); ${hint}`, { cause });
  const response = await waitForResponse((signal) => fetch(url, { signal }), PATIENCE).catch(cannotFetch);
  if (!response.ok)
    fail('HTTP', 'init', `the wasm binary ${String(url)} gave status ${String(response.status)}; ${hint}`);
  const arriving = follow(response.clone()).catch(cannotFetch);
  // Streaming refuses the types that many servers send, but browsers cache compiled code only for the original.
  const typed =
    response.headers.get('content-type') === WASM_TYPE
      ? response
      : new Response(response.body, { headers: { 'content-type': WASM_TYPE } });
  const compiling = WebAssembly.compileStreaming(typed).catch((cause: unknown) =>
    fail(
      'NOT_INITIALIZED',
      'init',
      `cannot compile ${String(url)} (${messageOf(cause)}); if it is not the wasm binary, ${hint}`,
      { cause },
    ),
  );
  return Promise.race([compiling, arriving.then(() => compiling)]);
}
