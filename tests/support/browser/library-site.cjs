// A site with the browser build, the main job's files, and a page that makes globals of them.
const { existsSync, readFileSync } = require('node:fs');
const { extname, join } = require('node:path');

const { root } = require('../project/typescript.cjs');
const { useFileServers } = require('../servers/file-server.cjs');
const { jobFiles } = require('./main-job.cjs');

const ISOLATED = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' };
const STRICT = { 'content-security-policy': "script-src 'self' 'wasm-unsafe-eval'" };
const ANY_ORIGIN = { 'access-control-allow-origin': '*' };

/**
 * Returns a function that starts a site, with `headers` on every response. `scriptOrigin` is where the page gets its
 * code, and `file` is how /file is answered, as `serveFile` takes it.
 */
function useSites() {
  const serve = useFileServers();
  return async ({ headers, scriptOrigin = '', wasmType = 'application/wasm', file } = {}) => {
    const types = { '': 'text/html', '.js': 'text/javascript', '.wasm': wasmType };
    const page = Buffer.from(`<!doctype html><script type="module" src="${scriptOrigin}/page.js"></script>`);
    const files = { '': page, ...(await jobFiles()) };
    return serve((request) => {
      const name = request.url.slice(1);
      if (name === 'file') return typeof file === 'function' ? file(request) : file;
      const path = join(name.startsWith('dist/') ? root : join(__dirname, 'pages'), name);
      const body = files[name] ?? (existsSync(path) ? readFileSync(path) : undefined);
      const type = types[extname(name)] ?? 'application/octet-stream';
      return body ? { body, headers: { 'content-type': type, ...headers } } : { status: 404 };
    });
  };
}

module.exports = { ANY_ORIGIN, ISOLATED, STRICT, useSites };
