import { fail, messageOf } from '../errors.js';

const WASM_TYPE = 'application/wasm';

/** Compiles while it downloads. */
export async function fetchAndCompile(url: string | URL): Promise<WebAssembly.Module> {
  const hint = 'pass its location as init({ wasm })';
  const response = await fetch(url).catch((cause: unknown) =>
    fail('HTTP', 'init', `cannot fetch the wasm binary ${String(url)} (${messageOf(cause)}); ${hint}`, { cause }),
  );
  if (!response.ok)
    fail('HTTP', 'init', `the wasm binary ${String(url)} gave status ${String(response.status)}; ${hint}`);
  // Streaming refuses the types that many servers send, but browsers cache compiled code only for the original.
  const typed =
    response.headers.get('content-type') === WASM_TYPE
      ? response
      : new Response(response.body, { headers: { 'content-type': WASM_TYPE } });
  return WebAssembly.compileStreaming(typed).catch((cause: unknown) =>
    fail(
      'NOT_INITIALIZED',
      'init',
      `cannot compile ${String(url)} (${messageOf(cause)}); if it is not the wasm binary, ${hint}`,
      { cause },
    ),
  );
}
