// Two loopback servers that answer for one repository as the Hugging Face Hub and its storage do.
const { createHash, randomUUID } = require('node:crypto');

const REPOSITORY = 'owner/name';
const RESOLVE = `/${REPOSITORY}/resolve/main/`;
const RESOLVE_CACHE = `/api/resolve-cache/models/${REPOSITORY}/`;
/** As a repository's .gitattributes says. */
const IS_LARGE = /\.(safetensors|gguf|onnx|onnx_data|bin|npz)$/;

const HUB_EXPOSES =
  'X-Repo-Commit,X-Request-Id,X-Error-Code,X-Error-Message,ETag,Link,Accept-Ranges,Content-Range,X-Linked-Size,X-Linked-ETag';
/** So a page cannot send If-None-Match or If-Range. */
const STORAGE_ALLOWS = ['Content-Range', 'Content-Type', 'Content-Disposition', 'ETag'];
const STORAGE_HEADERS = {
  'access-control-allow-origin': '*',
  'access-control-expose-headers': 'Accept-Ranges, Content-Range, Content-Type, Content-Disposition, ETag',
};

const hashOf = (algorithm, ...parts) =>
  parts.reduce((hash, part) => hash.update(part), createHash(algorithm)).digest('hex');

const allowing = ({ headers }) => ({ 'access-control-allow-headers': headers['access-control-request-headers'] ?? '' });

const hubHeaders = ({ headers }) => ({
  'access-control-allow-origin': headers.origin ?? 'https://huggingface.co',
  'access-control-expose-headers': HUB_EXPOSES,
  'access-control-max-age': '86400',
  'accept-ranges': 'bytes',
  'content-type': 'text/plain; charset=utf-8',
  vary: 'Origin, Accept',
});

/** The Hub's redirects and errors have a text, and an ETag that is the text's. */
function notice(status, text, headers) {
  return { status, body: Buffer.from(text), etag: `W/"${hashOf('sha1', text)}"`, headers };
}

/**
 * Serves `files` with a `serve` of file-server.cjs. They may be changed later. With `token` the repository is gated, and
 * `allowedHeaders` are more that the storage lets a page send. A signature serves one download, and has then expired.
 *
 * Gives the `folder`'s URL, the servers `hub` and `storage`, and `downloads()`, which lists the storage's GETs with
 * each file's `name`. `onDownload(name)` can be set, to add to the plan of the storage's response.
 */
async function serveHub(serve, files, { token, allowedHeaders = [] } = {}) {
  const signed = new Map();
  const versions = new Map();
  const site = { onDownload: () => ({}) };

  const storage = await serve((request) => {
    const headers = {
      ...STORAGE_HEADERS,
      'access-control-allow-headers': [...STORAGE_ALLOWS, ...allowedHeaders].join(', '),
    };
    if (request.method === 'OPTIONS') return { status: 200, headers };
    const grant = signed.get(request.url);
    if (!grant || grant.isSpent) return notice(403, 'Request has expired', headers);
    grant.isSpent = true;
    Object.assign(headers, { 'accept-ranges': 'bytes', 'cache-control': 'public, max-age=31536000' });
    return { body: grant.body, etag: `"${grant.key}"`, headers, ...site.onDownload(grant.name) };
  });

  function redirectLarge(name, body, headers) {
    const key = hashOf('sha256', 'storage', body);
    const path = `/xet-bridge/${key}?Expires=${Math.floor(Date.now() / 1000) + 3600}&Signature=${randomUUID()}`;
    signed.set(path, { name, body, key });
    const location = storage.origin + path;
    const linked = { 'x-linked-etag': `"${hashOf('sha256', body)}"`, 'x-linked-size': body.length };
    return notice(302, `Found. Redirecting to ${location}`, { ...headers, ...linked, location });
  }

  function redirectSmall(name, body, headers) {
    const tag = hashOf('sha1', body);
    const location = `${RESOLVE_CACHE}${headers['x-repo-commit']}/${encodeURI(name)}?etag=%22${tag}%22`;
    versions.set(location, { body, etag: `W/"${tag}"` });
    return notice(307, `Temporary Redirect. Redirecting to ${location}`, {
      ...headers,
      'x-linked-etag': `"${tag}"`,
      location,
    });
  }

  const hub = await serve((request) => {
    const headers = { ...hubHeaders(request), 'x-repo-commit': hashOf('sha1', ...Object.values(files)) };
    if (request.method === 'OPTIONS') return { status: 200, headers: { ...headers, ...allowing(request) } };
    if (token && request.headers.authorization !== `Bearer ${token}`)
      return notice(401, `Access to model ${REPOSITORY} is restricted.`, { ...headers, 'x-error-code': 'GatedRepo' });
    if (versions.has(request.url)) return { ...versions.get(request.url), headers };
    const [path] = request.url.split('?');
    const name = path.startsWith(RESOLVE) ? decodeURIComponent(path.slice(RESOLVE.length)) : '';
    if (!Object.hasOwn(files, name))
      return notice(404, 'Entry not found', { ...headers, 'x-error-code': 'EntryNotFound' });
    return (IS_LARGE.test(name) ? redirectLarge : redirectSmall)(name, files[name], headers);
  });

  const downloads = () =>
    storage.requests
      .filter(({ method }) => method === 'GET')
      .map((each) => ({ ...each, name: signed.get(each.url)?.name }));
  return Object.assign(site, { folder: hub.origin + RESOLVE, hub, storage, downloads });
}

module.exports = { serveHub };
