// Callers of `affineModel`, some of which misbehave.
const { full, tidy } = require('flattensor');
const { GraphPipeClient } = require('flattensor/graphpipe');
const { connect } = require('flattensor/remote');

const { runWith } = require('./samples.cjs');

const CALLERS = 50;
/** The server's limit, which the largest sound request keeps within. */
const MAX_BYTES = 2 ** 20;

/** Each of 50 callers makes so many calls, with values of its own. Gives the count of each outcome. */
async function runCrowd(url, calls, graphPipeUrl) {
  const models = await Promise.all([true, false].map((binary) => connect(url, { binary })));
  if (graphPipeUrl) {
    const client = new GraphPipeClient(graphPipeUrl);
    const run = async (inputs, { outputs, signal }) => ({
      y: (await client.infer(inputs, { outputNames: outputs, signal }))[0],
    });
    models.push({ run });
  }
  const counts = {};

  async function call(id) {
    const kind = ['sound', 'aborted', 'sound', 'wrong shape', 'sound', 'oversized', 'sound'][id % 7];
    const rows = 1 + ((id * 37) % 2000);
    const shape = { 'wrong shape': [rows, 3], oversized: [MAX_BYTES / 16 + rows, 4] }[kind] ?? [rows, 4];
    const signal = kind === 'aborted' ? AbortSignal.timeout(id % 40) : undefined;
    const isRight = (y) =>
      `${y.shape}` === `${shape}` && tidy(() => y.toTypedArray().every((value) => value === 2 * id + 2));
    try {
      const model = models[id % models.length];
      const { y } = await runWith(model, () => ({ x: full(shape, id + 0.5) }), { outputs: ['y'], signal }, isRight);
      return y ? 'right' : 'wrong';
    } catch (error) {
      if (signal && error === signal.reason) return 'aborted';
      const expected = { 'wrong shape': /declares.*HTTP 400/, oversized: /limit of.*HTTP 413/ }[kind];
      return error.code === 'REMOTE' && expected?.test(error.message) ? kind : `${kind}: ${error.message}`;
    }
  }

  const caller = async (_, first) => {
    for (let turn = 0; turn < calls; ++turn) {
      const outcome = await call(first + CALLERS * turn);
      counts[outcome] = (counts[outcome] ?? 0) + 1;
    }
  };
  await Promise.all(Array.from({ length: CALLERS }, caller));
  return counts;
}

module.exports = { MAX_BYTES, runCrowd };
