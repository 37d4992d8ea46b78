/* global flattensor, remote */
const { createHandler } = require('flattensor/remote');

const { describeInBrowser } = require('../support/browser/browsers.cjs');
const { useSites } = require('../support/browser/library-site.cjs');
const { useModelServers } = require('../support/servers/model-server.cjs');

const MODELS = {
  negate: {
    inputs: [
      { name: 'x', dtype: 'int64', shape: ['length'] },
      { name: 'text', dtype: 'string', shape: [1] },
    ],
    outputs: [],
    run: ({ x, text }) => ({ y: x.neg(), text }),
  },
};

/** Stands for a server that allows another origin, but knows nothing of the binary extension's header. */
function hidingHeader(...args) {
  const handler = createHandler(...args);
  return async (request) => {
    const response = request.url.endsWith('/v2') ? new Response('', { status: 404 }) : await handler(request);
    response.headers.delete('access-control-expose-headers');
    response.headers.set('access-control-allow-headers', 'content-type');
    return response;
  };
}

/** Two runs that succeed and one that is refused, or else the error of connecting. */
const callIn = (page, url, options) =>
  page.evaluate(
    async ({ url, options }) => {
      const told = ({ code, message }) => `${code} ${message}`;
      const model = await remote.connect(`${url}v2/models/negate`, options).catch(told);
      if (typeof model === 'string') return model;
      const inputs = { x: flattensor.tensor([2n ** 53n + 1n]), text: flattensor.tensor(['größe']) };
      const valuesOf = ({ y, text }) => `${y.item()} ${text.item()}`;
      return [valuesOf(await model.run(inputs)), valuesOf(await model.run(inputs)), await model.run({}).catch(told)];
    },
    { url, options },
  );

describeInBrowser('remote models', (open) => {
  const [serveSite, serveModels, serveHiding] = [
    useSites(),
    useModelServers(createHandler),
    useModelServers(hidingHeader),
  ];
  const openSite = async () => open((await serveSite()).origin);
  const ANSWERS = [
    '-9007199254740993 größe',
    '-9007199254740993 größe',
    expect.stringMatching(/^REMOTE .*"x" is missing/),
  ];

  test.each([undefined, false])('a page calls a model on another origin, with binary: %j', async (binary) =>
    expect(await callIn(await openSite(), await serveModels(MODELS, { cors: true }), { binary })).toEqual(ANSWERS),
  );

  test('it reads bytes from a server that hides their header, and goes on sending JSON', async () =>
    expect(await callIn(await openSite(), await serveHiding(MODELS, { cors: true }))).toEqual(ANSWERS));

  test('by default a handler is closed to it', async () =>
    expect(await callIn(await openSite(), await serveModels(MODELS))).toMatch(/^HTTP .*must send CORS headers/));
});
