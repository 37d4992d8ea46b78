const { readFileSync } = require('node:fs');
const { extname, join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { gzipSync } = require('node:zlib');

const { tidy } = require('flattensor');
const { loadLanguageModel } = require('flattensor/llm');

const { usage } = require('../../support/checks/expect.cjs');
const { expectRejection, streamOf, useFolders } = require('../../support/files/files.cjs');
const { fillFolder, serveFiles } = require('../../support/files/folders.cjs');
const { mapValues } = require('../../support/files/foreign-tensors.cjs');
const { ggufFile, splitGguf } = require('../../support/files/gguf-files.cjs');
const { tensorOf, torchFile } = require('../../support/files/torch-files.cjs');
const { bytesOf, collect, randomModel, recitingModel, TOKENS } = require('../../support/llm/models.cjs');
const { ggufOf, ggufParts, hubFiles, json, safetensorsOf, useModels } = require('../../support/llm/sources.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');

const newFolder = useFolders();
const serve = useFileServers();
const open = useModels();

const MODEL = randomModel({ model_type: 'qwen2', tie_word_embeddings: true });
const [FILES, GGUF] = [hubFiles(MODEL), ggufOf(MODEL)];
const PAGE = Buffer.from('<!doctype html><title>App</title>');
const HELLO = [{ role: 'user', content: 'Hello' }];

const folderOf = (files) => fillFolder(newFolder(), files);
const without = (record, name) => Object.fromEntries(Object.entries(record).filter(([key]) => key !== name));
const halvesOf = (record) =>
  [0, 1].map((half) => Object.fromEntries(Object.entries(record).filter((_, index) => index % 2 === half)));

const checkpointOf = (weights) => torchFile(mapValues(weights, ({ values, shape }) => tensorOf(values, { shape })));

function sharded(whole = 'model.safetensors', fileOf = safetensorsOf) {
  const shards = halvesOf(MODEL.weights).map((weights, index) => [`part-${index}${extname(whole)}`, weights]);
  const weight_map = Object.fromEntries(
    shards.flatMap(([file, weights]) => Object.keys(weights).map((name) => [name, file])),
  );
  return {
    ...without(FILES, 'model.safetensors'),
    [`${whole}.index.json`]: json({ weight_map }),
    ...Object.fromEntries(shards.map(([file, weights]) => [file, fileOf(weights)])),
  };
}

async function expectModel(source, options) {
  const resultOf = (model) => tidy(() => model.logits(model.tokenize(HELLO)).toArray());
  const model = await open(source, options);
  expect(resultOf(model)).toEqual(resultOf(await open(GGUF)));
}

describe('sources', () => {
  test('a GGUF file comes from any source, under any name', async () => {
    const path = join(folderOf({ weights: GGUF }), 'weights');
    const [anyPath, onePath] = [await serve({ body: GGUF }), await serveFiles(serve, { download: GGUF })];
    const sources = [
      path,
      pathToFileURL(path),
      anyPath.url,
      onePath.url,
      new Blob([GGUF]),
      new Response(GGUF),
      streamOf(GGUF, 999),
    ];
    for (const source of sources) await expectModel(source);
  });

  test("a folder may have PyTorch's file or shards in place of safetensors", async () => {
    const whole = { ...without(FILES, 'model.safetensors'), 'pytorch_model.bin': checkpointOf(MODEL.weights) };
    const shards = sharded('pytorch_model.bin', checkpointOf);
    for (const files of [whole, shards]) await expectModel(folderOf(files));
    await expectRejection(() => open(folderOf(without(shards, 'part-1.bin'))), 'IO', 'its shard "part-1.bin"');
  });

  test('bytes may be changed as soon as the call returns', async () => {
    const bytes = Buffer.from(GGUF);
    const loading = expectModel(bytes);
    bytes.fill(0);
    await loading;
  });

  test('a split GGUF file is read from its first part, with no request for a folder', async () => {
    const [tensors, metadata] = ggufParts(MODEL);
    const server = await serveFiles(serve, splitGguf(halvesOf(tensors), metadata));
    await expectModel(server.url);
    expect(server.names.filter((name) => !name.endsWith('.gguf'))).toEqual([]);
  });

  test.each([
    ['one file', FILES],
    ['shards', sharded()],
  ])('a folder with %s is a path or a URL, and has one count of progress', async (_, files) => {
    const [path, { origin }] = [folderOf(files), await serveFiles(serve, files)];
    const size = Object.values(files).reduce((sum, { length }) => sum + length, 0);
    for (const source of [path, `${path}/`, pathToFileURL(path), `${origin}/repo`, new URL(`${origin}/repo/`)]) {
      const reports = [];
      await expectModel(source, { onProgress: (report) => reports.push(report) });
      const loaded = reports.map((report) => report.loaded);
      expect(loaded).toEqual(loaded.toSorted((a, b) => a - b));
      expect(new Set(reports.flatMap(({ total }) => total ?? []))).toEqual(new Set([size]));
      expect(loaded.at(-1)).toBe(size);
    }
    await expectRejection(() => loadLanguageModel(path, { maxBytes: size - 1 }), 'LIMIT', 'maxBytes');
  });

  test("each of a folder's files gets the query and the headers", async () => {
    const { origin, requests } = await serveFiles(serve, FILES);
    await expectModel(new Request(`${origin}/repo?key=1`, { headers: { a: '1' } }), { headers: { b: '2' } });
    expect(requests.filter(({ url, headers }) => !url.endsWith('?key=1') || headers.a + headers.b !== '12')).toEqual(
      [],
    );
  });

  test.each([
    ['403', { status: 403 }],
    ["an app's page", { status: 200, body: PAGE }],
  ])('a server may compress files, and answer with %s for those that it lacks', async (_, answer) => {
    const files = sharded();
    const gzip = { encode: gzipSync, ignoresRange: true, headers: { 'content-encoding': 'gzip' } };
    const { origin } = await serveFiles(serve, files, (name) => (files[name] ? gzip : answer));
    await expectModel(`${origin}/repo`);
  });

  test('an optional file that fails in another way is an error', async () => {
    const { origin } = await serveFiles(serve, FILES, (name) => name === 'chat_template.jinja' && { status: 401 });
    await expectRejection(() => loadLanguageModel(`${origin}/repo`), 'HTTP', 'chat_template.jinja.*401');
  });

  test('files may have a byte-order mark and CRLF, and a template of its own comes first', async () => {
    const asOnWindows = (text) => Buffer.from(`\ufeff${String(text).replaceAll('\n', '\r\n')}`);
    const template =
      '{% for m in messages %}\n<|im_start|>{{ m.role }}\n{{ m.content }}{{ eos_token }}\n{% endfor %}\n<|im_start|>assistant\n\n';
    const settings = { eos_token: { content: '<|im_end|>' }, chat_template: 'old', model_max_length: 7 };
    await expectModel(
      folderOf({
        ...FILES,
        'config.json': asOnWindows(FILES['config.json']),
        'tokenizer_config.json': asOnWindows(String(json(settings)).replace('7', 'Infinity')),
        'chat_template.jinja': asOnWindows(template),
      }),
    );
  });

  test('a tied table may be stored twice or under the name of the head, and is held once', async () => {
    const table = 'model.embed_tokens.weight';
    const twice = { ...MODEL.weights, 'lm_head.weight': MODEL.weights[table] };
    const sizes = [];
    for (const weights of [MODEL.weights, twice, without(twice, table)]) {
      const before = usage().bytes;
      await expectModel(folderOf(hubFiles({ ...MODEL, weights })));
      sizes.push(usage().bytes - before);
    }
    expect(new Set(sizes).size).toBe(1);
  });

  test("generation_config.json names the end tokens, and a reply also ends at the tokeniser's", async () => {
    const files = hubFiles(recitingModel([...bytesOf('ab'), TOKENS.end, ...bytesOf('cd')]));
    const model = await open(folderOf({ ...files, 'generation_config.json': json({ eos_token_id: [1, 100] }) }));
    expect((await collect(model.generate('?'))).text).toBe('ab<|im_end|>c');
    expect((await collect(model.generate(HELLO))).text).toBe('ab');
  });

  test.each([
    ['a GGUF file', { 'model.gguf': GGUF }, 'model.gguf'],
    ['a folder', FILES, ''],
  ])('an abort half way through %s frees everything', async (_, files, name) => {
    const { origin } = await serveFiles(serve, files, () => ({ pauseMs: 2 }));
    const [controller, before] = [new AbortController(), usage()];
    const onProgress = () => usage().tensors > before.tensors && controller.abort('enough');
    await expect(loadLanguageModel(`${origin}/repo/${name}`, { signal: controller.signal, onProgress })).rejects.toBe(
      'enough',
    );
    expect(usage()).toEqual(before);
  });

  test('in Node, the libraries for text are read only when a model is', () => {
    const path = join(folderOf({ 'model.gguf': GGUF }), 'model.gguf');
    const [before, after] = inFreshProcess(async (_, start, path) => {
      const { loadLanguageModel } = require('flattensor/llm');
      await start();
      const early = Object.keys(require.cache);
      await loadLanguageModel(path);
      return [early, Object.keys(require.cache)];
    }, path);
    const hasJinja = (files) => files.some((file) => readFileSync(file, 'utf8').includes('raise_exception'));
    expect([hasJinja(before), hasJinja(after)]).toEqual([false, true]);
  });
});

describe('refusals', () => {
  const expectRefusal = (source, ...expected) => expectRejection(() => loadLanguageModel(source), ...expected);
  const vector = { shape: [32], values: new Float32Array(32) };

  test.each([
    [{ model_type: 'phi3' }, 'UNSUPPORTED', 'architecture "phi3"'],
    [{ model_type: 'constructor' }, 'UNSUPPORTED', 'architecture "constructor"'],
    [{ architectures: ['Qwen2ForSequenceClassification'] }, 'UNSUPPORTED', 'Qwen2ForSequenceClassification'],
    [{ hidden_act: 'relu2' }, 'UNSUPPORTED', 'activation "relu2"'],
    [{ rope_scaling: { type: 'dynamic', factor: 2 } }, 'UNSUPPORTED', 'scaling "dynamic"'],
    [{ rope_parameters: { mrope_section: [1, 3] } }, 'UNSUPPORTED', 'mrope_section'],
    [{ rope_parameters: { partial_rotary_factor: 0.5 } }, 'UNSUPPORTED', 'partial_rotary_factor'],
    [{ partial_rotary_factor: 0.5 }, 'UNSUPPORTED', 'partial_rotary_factor'],
    [{ quantization_config: { bits: 4 } }, 'UNSUPPORTED', 'quantization_config'],
    [
      { attn_logit_softcapping: 50, rope_interleaved: true },
      'UNSUPPORTED',
      'attn_logit_softcapping", "rope_interleaved',
    ],
    [{ model_type: 'llama', sliding_window: 4 }, 'UNSUPPORTED', 'sliding_window'],
    [{ layer_types: ['full_attention', 'linear_attention'] }, 'UNSUPPORTED', 'linear_attention'],
    [{ model_type: 'llama' }, 'UNSUPPORTED', 'tensor "model.layers.0.self_attn.q_proj.bias"'],
    [{ num_hidden_layers: 3 }, 'FORMAT', 'lacks the tensor "model.layers.2'],
    [{ num_hidden_layers: 1e9 }, 'LIMIT', '1000000000 layers'],
    [{ tie_word_embeddings: false }, 'FORMAT', 'lacks the tensor "lm_head.weight"'],
    [{ head_dim: 2 ** 40 }, 'FORMAT', 'q_proj.weight" has shape \\[32, 32\\]'],
    [{ num_key_value_heads: 3 }, 'FORMAT', '4 heads cannot share 3'],
    [{ hidden_size: '32' }, 'FORMAT', '"hidden_size" must be an integer'],
    [{ hidden_size: undefined }, 'FORMAT', '"hidden_size" is missing'],
  ])('a config with %j is %s', (changes, code, message) =>
    expectRefusal(folderOf({ ...FILES, 'config.json': json({ ...MODEL.config, ...changes }) }), code, message),
  );

  test("other tools' notes in a config, and settings that are off, are no fault", () => {
    const notes = { unsloth_fixed: true, use_mrope: false, attn_logit_softcapping: null, attention_dropout: 0.1 };
    return expectModel(folderOf({ ...FILES, 'config.json': json({ ...MODEL.config, ...notes }) }));
  });

  test.each([
    [{ 'general.architecture': 'mamba' }, 'UNSUPPORTED', 'architecture "mamba"'],
    [{ 'general.type': 'adapter' }, 'UNSUPPORTED', 'general.type'],
    [{ '.expert_count': 8 }, 'UNSUPPORTED', 'qwen2.expert_count'],
    [{ '.attention.sliding_window': 8 }, 'UNSUPPORTED', 'sliding_window'],
    [{ '.attention.head_count_kv': [2, 0] }, 'UNSUPPORTED', 'head_count_kv for each layer'],
    [{ '.attention.causal': false }, 'UNSUPPORTED', 'causal'],
    [{ '.rope.dimension_count': 4 }, 'UNSUPPORTED', 'dimension_count'],
    [{ '.rope.scaling.type': 'longrope' }, 'UNSUPPORTED', 'longrope'],
    [{ 'tokenizer.ggml.model': 't5' }, 'UNSUPPORTED', 'tokeniser "t5"'],
    [{ 'tokenizer.ggml.pre': 'falcon' }, 'UNSUPPORTED', 'pre-tokeniser "falcon"'],
    [{ 'tokenizer.ggml.tokens': [1] }, 'FORMAT', 'tokenizer.ggml.tokens'],
    [{ 'general.architecture': undefined }, 'FORMAT', 'general.architecture" is missing'],
  ])('a GGUF file with %j is %s', (changes, code, message) => expectRefusal(ggufOf(MODEL, changes), code, message));

  test.each([
    ['a tensor too many', { 'model.extra': vector }, 'UNSUPPORTED', '"model.extra"'],
    ['integers', { 'model.norm.weight': { ...vector, dtype: 'I32' } }, 'UNSUPPORTED', 'int32'],
  ])('weights with %s are refused', (_, changes, code, message) =>
    expectRefusal(folderOf(hubFiles({ ...MODEL, weights: { ...MODEL.weights, ...changes } })), code, message),
  );

  test.each([
    ['config.json', undefined, 'IO', "nor is it a model's folder.*config.json"],
    ['config.json', '{', 'FORMAT', '^[^;]*config.json": it is not JSON'],
    ['tokenizer.json', undefined, 'IO', 'tokenizer.json'],
    ['tokenizer.json', 'version https://git-lfs.github.com/spec/v1', 'FORMAT', 'Git LFS pointer'],
    ['tokenizer.json', '{"decoder": null, "model": {"type": "Morse"}}', 'UNSUPPORTED', 'Morse'],
    ['tokenizer.json', '{}', 'FORMAT', 'its tokeniser'],
    ['generation_config.json', '{"suppress_tokens": [1]}', 'UNSUPPORTED', 'suppress_tokens'],
    ['model.safetensors', undefined, 'IO', 'model.safetensors".*ENOENT.*none of .*index.json.*pytorch_model.bin'],
  ])('a folder whose %s is %j is refused', (name, text, code, message) => {
    const files = { ...without(FILES, name), ...(text && { [name]: Buffer.from(text) }) };
    return expectRefusal(folderOf(files), code, message);
  });

  test('a model that no memory could hold is refused from its header', async () => {
    const [tensors, metadata] = ggufParts(MODEL);
    const table = { type: 'F32', shape: [2 ** 24, 32] };
    const file = ggufFile(
      {
        ...tensors,
        'token_embd.weight': { ...table, offset: 2 ** 31 },
        'output.weight': { ...table, offset: 2 ** 32 },
      },
      metadata,
    );
    await expectRefusal(streamOf(file), 'LIMIT', 'bytes of tensors to load');
  });

  test('a file that is cut off or of another format, or a bad option, is refused', async () => {
    await expectRefusal(streamOf(GGUF.subarray(0, -100), 4096), 'FORMAT', 'cut off');
    await expectRefusal(FILES['model.safetensors'], 'FORMAT', 'safetensors format, not gguf');
    for (const options of [{ context: 0 }, { weights: 'Q4_0' }, { names: [] }, { onProgress: 1 }]) {
      await expectRejection(
        () => loadLanguageModel(folderOf(FILES), options),
        'ARGUMENT',
        `^[^;]*${Object.keys(options)[0]}`,
      );
    }
  });
});
