const { once } = require('node:events');
const { createServer } = require('node:http');

const graphpipe = require('flattensor/graphpipe');

/**
 * Returns a function that serves a model on a loopback port and gives its URL. It takes what `createHandler` does, which
 * is GraphPipe's by default. The servers end with the tests.
 */
function useModelServers(createHandler = graphpipe.createHandler) {
  const servers = [];
  afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));
  return async (...args) => {
    const server = createServer({ keepAliveTimeout: 60_000 }, graphpipe.toNodeListener(createHandler(...args)));
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${server.address().port}/`;
  };
}

module.exports = { useModelServers };
