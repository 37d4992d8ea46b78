import { fail, messageOf } from '../errors.js';

/** Compiles while it downloads. The type is set here, since streaming refuses what many servers send. */
export async function fetchAndCompile(url: string | URL): Promise<WebAssembly.Module> {
  const hint = 'pass its location as init({ wasm })';
  const response = await fetch(url).catch((cause: unknown) =>
    fail('HTTP', 'init', `cannot fetch the wasm binary ${String(url)} (${messageOf(cause)}); ${hint}`, { cause }),
  );
  if (!response.ok)
    fail('HTTP', 'init', `the wasm binary ${String(url)} gave status ${String(response.status)}; ${hint}`);
  const typed = new Response(response.body, { headers: { 'content-type': 'application/wasm' } });
  return WebAssembly.compileStreaming(typed).catch((cause: unknown) =>
    fail(
      'NOT_INITIALIZED',
      'init',
      `cannot compile ${String(url)} (${messageOf(cause)}); if it is not the wasm binary, ${hint}`,
      { cause },
    ),
  );
}
