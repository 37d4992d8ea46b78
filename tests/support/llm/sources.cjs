// The models of models.cjs as a Hub folder's files and as a GGUF file.
const { loadLanguageModel } = require('flattensor/llm');

const { safetensorsFile } = require('../files/crafted-files.cjs');
const { ggufFile, value } = require('../files/gguf-files.cjs');
const { ADDED, CHAT_ML, PIECES, TOKENS } = require('./models.cjs');

const json = (contents) => Buffer.from(JSON.stringify(contents, undefined, 2));
const isSpecial = (piece) => piece.startsWith('<|');

function safetensorsOf(weights) {
  let end = 0;
  const header = Object.entries(weights).map(([name, { shape, values, dtype = 'F32' }]) => [
    name,
    { dtype, shape, data_offsets: [end, (end += values.byteLength)] },
  ]);
  const data = Buffer.concat(Object.values(weights).map(({ values }) => Buffer.from(values.buffer)));
  return safetensorsFile(Object.fromEntries(header), data);
}

const TOKENIZER = {
  added_tokens: ADDED.map((content) => ({ id: PIECES.indexOf(content), content, special: isSpecial(content) })),
  normalizer: null,
  pre_tokenizer: { type: 'ByteLevel' },
  post_processor: null,
  decoder: { type: 'ByteLevel' },
  model: { type: 'BPE', vocab: Object.fromEntries(PIECES.map((piece, id) => [piece, id])), merges: ['h e'] },
};

const hubFiles = ({ config, weights }) => ({
  'config.json': json(config),
  'tokenizer.json': json(TOKENIZER),
  'tokenizer_config.json': json({ eos_token: '<|im_end|>', chat_template: CHAT_ML }),
  'model.safetensors': safetensorsOf(weights),
});

/** Strings and booleans are stored as such, and numbers as float32. */
function ggufValue(given) {
  if (Array.isArray(given)) return value.list(ggufValue(given[0]).type, given.map(ggufValue));
  if (typeof given === 'string') return value.text(given);
  return typeof given === 'boolean' ? value.of(7, Number(given)) : value.of(6, Float32Array.of(given));
}

const GGUF_NAMES = [
  ['model.embed_tokens', 'token_embd'],
  ['model.norm', 'output_norm'],
  ['lm_head', 'output'],
  ['model.layers', 'blk'],
  ['self_attn.o_proj', 'attn_output'],
  [/self_attn\.(\w)(_proj)?/, 'attn_$1'],
  [/mlp\.(\w+)_proj/, 'ffn_$1'],
  ['input_layernorm', 'attn_norm'],
  ['pre_feedforward_layernorm', 'ffn_norm'],
  ['post_feedforward_layernorm', 'post_ffw_norm'],
];

/** The tensors and metadata of a GGUF file. Keys that start with a dot belong to the architecture. */
function ggufParts({ config, weights }, changes = {}) {
  const architecture = { mistral: 'llama', gemma3_text: 'gemma3' }[config.model_type] ?? config.model_type;
  const depth = config.head_dim;
  const tensors = Object.entries(weights).map(([name, { shape, values, type = 'F32', data }]) => {
    const columns = shape[1] ?? 1;
    const stored = values.map((each, index) => {
      if (architecture === 'gemma3' && /norm/.test(name)) return each + 1;
      if (architecture !== 'llama' || !/[qk]_proj/.test(name)) return each;
      const place = Math.floor(index / columns) % depth;
      return values[index + ((place >> 1) + ((place % 2) * depth) / 2 - place) * columns];
    });
    const renamed = GGUF_NAMES.reduce((text, pair) => text.replace(...pair), name);
    const afterAttention = architecture === 'gemma3' ? 'post_attention_norm' : 'ffn_norm';
    return [renamed.replace('post_attention_layernorm', afterAttention), { type, shape, data: data ?? stored }];
  });
  const settings = Object.entries({
    'general.architecture': architecture,
    '.block_count': config.num_hidden_layers,
    '.context_length': config.max_position_embeddings,
    '.embedding_length': config.hidden_size,
    '.feed_forward_length': config.intermediate_size,
    '.attention.head_count': config.num_attention_heads,
    '.attention.head_count_kv': config.num_key_value_heads,
    '.attention.key_length': depth,
    '.attention.layer_norm_rms_epsilon': config.rms_norm_eps,
    'tokenizer.ggml.model': 'gpt2',
    'tokenizer.ggml.pre': 'gpt-2',
    'tokenizer.ggml.tokens': PIECES,
    'tokenizer.ggml.token_type': PIECES.map((piece) => (isSpecial(piece) ? 3 : ADDED.includes(piece) ? 4 : 1)),
    'tokenizer.ggml.merges': ['h e'],
    'tokenizer.ggml.eos_token_id': TOKENS.end,
    'tokenizer.chat_template': CHAT_ML,
    ...changes,
  }).flatMap(([key, given]) =>
    given === undefined ? [] : [[key.replace(/^\./, `${architecture}.`), ggufValue(given)]],
  );
  return [Object.fromEntries(tensors), Object.fromEntries(settings)];
}

const ggufOf = (model, changes) => ggufFile(...ggufParts(model, changes));

/** Returns a `loadLanguageModel` whose models are disposed after each test. */
function useModels() {
  const models = [];
  afterEach(() => models.splice(0).forEach((model) => model.dispose()));
  return async (...args) => models[models.push(await loadLanguageModel(...args)) - 1];
}

module.exports = { ggufOf, ggufParts, hubFiles, json, safetensorsOf, TOKENIZER, useModels };
