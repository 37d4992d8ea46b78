// What reflection over the exports cannot reach: the functions that they return, and classes that are only types.
const { customGrad, fuse, grad, TensorError, tidy, valueAndGrad } = require('flattensor');
const { loadLanguageModel } = require('flattensor/llm');
const { loadOnnx } = require('flattensor/onnx');
const { connect } = require('flattensor/remote');

const { randomModel } = require('../llm/models.cjs');
const { ggufOf } = require('../llm/sources.cjs');
const { affineModel } = require('../onnx/served.cjs');
const { HANDLERS, MODEL_URL } = require('./network.cjs');

const HIDDEN_CLASSES = {
  'onnx.OnnxModel': () => loadOnnx(affineModel()),
  'llm.LanguageModel': () => loadLanguageModel(ggufOf(randomModel())),
  'remote.RemoteModel': () => connect(MODEL_URL),
};

const applying =
  (transform) =>
  (fn, ...args) =>
    transform(fn)(...args);

/** Sends any bytes. A handler answers where a function would throw. */
const posting = (handler) => async (body, headers) => {
  const request = new Request(`${MODEL_URL}/infer`, {
    method: 'POST',
    body: ArrayBuffer.isView(body) ? body : null,
    headers: Object.entries(Object(headers)).filter(
      ([name, value]) => /^[\w-]+$/.test(name) && typeof value === 'number',
    ),
  });
  const response = await handler(request);
  if (response.ok) return new Uint8Array(await response.arrayBuffer());
  throw new TensorError('REMOTE', `${await response.text()} (HTTP ${response.status})`);
};

const ACTIONS = {
  'fuse()': applying(fuse),
  'grad()': applying(grad),
  'valueAndGrad()': applying(valueAndGrad),
  'customGrad()': (rule, x) => tidy(() => grad((input) => customGrad(rule)(input).sum())(x)),
  'graphpipe.createHandler()': posting(HANDLERS.graphpipe),
  'remote.createHandler()': posting(HANDLERS.remote),
};

module.exports = { ACTIONS, HIDDEN_CLASSES };
