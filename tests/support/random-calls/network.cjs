// Stands in for the network, so that no address that chance makes is ever called. It has two handlers and some files.
const { TensorError, tidy } = require('flattensor');
const graphpipe = require('flattensor/graphpipe');
const remote = require('flattensor/remote');

const ORIGIN = 'http://models.invalid';
const MODEL_URL = `${ORIGIN}/v2/models/echo`;
const GRAPHPIPE_URL = `${ORIGIN}/graphpipe`;

/** The errors that the handlers kept from their clients. */
const serverErrors = [];
const onError = (error) => serverErrors.push(error);

const copies = (inputs) => tidy(() => Object.fromEntries(Object.entries(inputs).map(([name, x]) => [name, x.clone()])));
const ECHO = { inputs: [], outputs: [], run: copies };

const HANDLERS = {
  graphpipe: graphpipe.createHandler({ infer: copies, metadata: { name: 'echo' }, onError }),
  remote: remote.createHandler({ echo: ECHO }, { onError }),
};

const hosted = new Map();

/** Gives the URL of a folder with these files. */
function host(folder, files) {
  for (const [name, bytes] of Object.entries(files)) hosted.set(`${ORIGIN}/${folder}/${name}`, bytes);
  return `${ORIGIN}/${folder}/`;
}

async function answer(address, init) {
  const url = String(address);
  if (url === GRAPHPIPE_URL) return HANDLERS.graphpipe(new Request(url, init));
  if (url.startsWith(`${ORIGIN}/v2`)) return HANDLERS.remote(new Request(url, init));
  return hosted.has(url) ? new Response(hosted.get(url)) : new Response(null, { status: 404 });
}

function replaceFetch() {
  globalThis.fetch = answer;
}

/** Those since the last call that are not the library's own. */
const takeForeignServerErrors = () => serverErrors.splice(0).filter((error) => !(error instanceof TensorError));

module.exports = { ECHO, GRAPHPIPE_URL, HANDLERS, host, MODEL_URL, replaceFetch, takeForeignServerErrors };
