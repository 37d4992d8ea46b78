const { once } = require('node:events');
const { createServer } = require('node:http');

const { createHandler, toNodeListener } = require('flattensor/graphpipe');

/** Returns a function that serves a model on a loopback port and gives its URL. The servers end with the tests. */
function useModelServers() {
  const servers = [];
  afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));
  return async (options) => {
    const server = createServer(toNodeListener(createHandler(options)));
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${server.address().port}/`;
  };
}

module.exports = { useModelServers };
