// One file, by each of the ways in which it can reach a loader.
const { useFileServers } = require('../servers/file-server.cjs');
const { streamOf } = require('./files.cjs');

/**
 * Returns a function that gives makers of sources for a file: its bytes, a stream, and URLs with and without ranges.
 * Call it where `afterEach` may be called.
 */
function useSources() {
  const serve = useFileServers();
  return async (body, pieceBytes = 101) => {
    const { origin } = await serve(({ url }) =>
      url === '/plain' ? { body, ignoresRange: true } : { body, etag: '"1"', headers: { 'accept-ranges': 'bytes' } },
    );
    return [() => body, () => streamOf(body, pieceBytes), () => `${origin}/ranges`, () => `${origin}/plain`];
  };
}

module.exports = { useSources };
