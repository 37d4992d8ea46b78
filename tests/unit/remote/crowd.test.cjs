const { memory } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');
const { createHandler } = require('flattensor/remote');

const { usage } = require('../../support/checks/expect.cjs');
const { affineModel } = require('../../support/onnx/served.cjs');
const { MAX_BYTES, runCrowd } = require('../../support/remote/crowd.cjs');
const { useModelServers } = require('../../support/servers/model-server.cjs');
const { useServeCommand } = require('../../support/servers/serve-command.cjs');

const serveModels = useModelServers(createHandler);
const serve = useServeCommand();

/** Of 350 calls. One that is to be aborted may be answered first. */
function expectNoneWrong({ right, aborted = 0, ...others }) {
  expect(others).toEqual({ 'wrong shape': 50, oversized: 50 });
  expect(right + aborted).toBe(250);
  expect(right).toBeGreaterThanOrEqual(200);
}

test('50 callers get their own answers from a handler, and leave its memory as it was', async () => {
  const model = await loadOnnx(affineModel());
  const url = `${await serveModels({ m: model }, { maxBytes: MAX_BYTES })}v2/models/m`;
  const [before, { heapBytes }] = [usage(), memory()];
  for (let round = 0; round < 2; ++round) expectNoneWrong(await runCrowd(url, 7));
  expect(usage()).toEqual(before);
  // The tensors that were sent come to over 100 MB.
  expect(memory().heapBytes - heapBytes).toBeLessThan(16e6);
});

test('50 callers get their own answers from the command, which then has nothing in hand', async () => {
  const { url, origin, child, exit, log } = await serve(affineModel(), '--max-bytes', String(MAX_BYTES));
  expectNoneWrong(await runCrowd(url, 7, origin));
  child.kill('SIGTERM');
  expect([await exit, log()]).toEqual([[0, null], '']);
});
