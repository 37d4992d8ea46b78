// Loads from servers/hub.cjs, which must go alike in Node and in a page.
const { bytesOf, recitingModel } = require('../llm/models.cjs');
const { ggufOf, ggufParts, hubFiles, json, safetensorsOf } = require('../llm/sources.cjs');
const { external, node, onnxModel, rawData, type } = require('../onnx/writer.cjs');
const { useFileServers } = require('../servers/file-server.cjs');
const { serveHub } = require('../servers/hub.cjs');
const { splitGguf } = require('./gguf-files.cjs');

const TENSOR_LENGTH = 2 ** 16;
const TOKEN = 'hf_secret';
const WITH_TOKEN = { headers: { authorization: `Bearer ${TOKEN}` } };

const halvesOf = (record) =>
  [0, 1].map((half) => Object.fromEntries(Object.entries(record).filter((_, at) => at % 2 === half)));

function shardedFiles(model) {
  const shards = halvesOf(model.weights).map((weights, index) => [`part-${index}.safetensors`, weights]);
  const places = shards.flatMap(([file, weights]) => Object.keys(weights).map((name) => [name, file]));
  const files = {
    ...hubFiles(model),
    'model.safetensors.index.json': json({ weight_map: Object.fromEntries(places) }),
  };
  delete files['model.safetensors'];
  for (const [file, weights] of shards) files[file] = safetensorsOf(weights);
  return files;
}

function splitFiles(model) {
  const [tensors, metadata] = ggufParts(model);
  return splitGguf(halvesOf(tensors), metadata);
}

/** The model looks up the word's bytes in a large table. */
function onnxFiles(word) {
  const table = new Uint8Array(4 * TENSOR_LENGTH);
  table.set(bytesOf(word), table.length - word.length);
  return {
    'onnx/model.onnx': onnxModel({
      inputs: { places: type('int32', [null]) },
      outputs: ['text'],
      initializers: { table: external('uint8', [table.length], { location: 'model.onnx_data' }) },
      nodes: [node('Gather', ['table', 'places'], ['text'])],
    }),
    'onnx/model.onnx_data': rawData('uint8', table),
  };
}

/** Tensor `t0` is full of the code of the word's first letter, and so on. */
function tensorFiles(word) {
  const tensors = bytesOf(word).map((code, index) => [
    `t${index}`,
    { shape: [TENSOR_LENGTH], values: new Float32Array(TENSOR_LENGTH).fill(code) },
  ]);
  return { 'model.safetensors': safetensorsOf(Object.fromEntries(tensors)) };
}

const reciting = (filesOf) => (word) => filesOf(recitingModel(bytesOf(word)));

/** Each has a loader of `wordFrom`, an address in the folder, and the files that hold a word of four different letters. */
const MODELS = {
  'a folder': ['llm', '', reciting(hubFiles)],
  'a folder of shards': ['llm', '', reciting(shardedFiles)],
  'a GGUF file': ['llm', 'model.gguf?download=true', reciting((model) => ({ 'model.gguf': ggufOf(model) }))],
  'a split GGUF file': ['llm', 'model-00001-of-00002.gguf', reciting(splitFiles)],
  'an ONNX model with external data': ['onnx', 'onnx/model.onnx', onnxFiles],
  'a file of tensors': ['tensors', 'model.safetensors', tensorFiles],
};

/** The word that a model holds, or else the error. A page gets this as text, so it uses nothing around it. */
async function wordFrom({ flattensor, llm, onnx }, loader, url, { isFetched, ...options }) {
  const { load, tensor, tidy } = flattensor;
  const source = isFetched ? await fetch(url) : url;
  let loaded;
  try {
    if (loader === 'tensors') {
      loaded = await load(source, options);
      // A mean shows a mix of two versions.
      const codes = tidy(() => Object.values(loaded.tensors).map((x) => x.mean().item()));
      return codes.map((code) => (Number.isInteger(code) ? String.fromCharCode(code) : '?')).join('');
    }
    if (loader === 'onnx') {
      loaded = await onnx.loadOnnx(source, options);
      const places = () => tensor([-4, -3, -2, -1], { dtype: 'int32' });
      return String.fromCharCode(...tidy(() => loaded.run({ places: places() }).text.toArray()));
    }
    loaded = await llm.loadLanguageModel(source, options);
    let reply = '';
    for await (const { text } of loaded.generate([{ role: 'user', content: '?' }])) reply += text;
    return reply;
  } catch ({ code, message }) {
    return `${code} ${message}`;
  } finally {
    loaded?.dispose();
  }
}

/**
 * `start()` gives a function that calls `wordFrom` with the last three arguments. Returns `open(kind, options)`, which
 * serves a model that holds "word". It adds `read(options)` and `commit(word)` to what `serveHub` gives.
 */
function useHubModels(start) {
  const serve = useFileServers();
  return async (kind, hubOptions) => {
    const [loader, address, filesOf] = MODELS[kind];
    const files = filesOf('word');
    const [site, call] = [await serveHub(serve, files, hubOptions), await start()];
    return Object.assign(site, {
      files,
      read: (options = {}) => call(loader, site.folder + address, options),
      commit: (word) => Object.assign(files, filesOf(word)),
    });
  };
}

/** Cuts the first download of each file that is long enough, and then calls `afterwards`. */
function cutOnce(site, afterwards = () => {}) {
  const cut = new Set();
  site.onDownload = (name) => {
    if (cut.has(name) || site.files[name].length < 200_000) return {};
    cut.add(name);
    afterwards();
    return { cutAfter: 150_000 };
  };
}

function testHubLoads(open) {
  describe.each(Object.keys(MODELS))('%s', (kind) => {
    test('loads from a gated repository, whose token never reaches the storage', async () => {
      const site = await open(kind, { token: TOKEN });
      expect(await site.read(WITH_TOKEN)).toBe('word');
      expect(site.downloads().length).toBeGreaterThan(0);
      expect(JSON.stringify(site.storage.requests.map(({ url, headers }) => [url, headers]))).not.toContain(TOKEN);
      // The storage refuses what the Hub has not signed, such as a name beside a signed address.
      expect(site.downloads().filter(({ status }) => status === 403)).toEqual([]);
      expect(await site.read()).toMatch(/^HTTP .*\/resolve\/main\/.*HTTP 401/);
    });

    test('is the new version after a commit', async () => {
      const site = await open(kind);
      expect(await site.read()).toBe('word');
      site.commit('next');
      expect(await site.read()).toBe('next');
    });
  });

  describe.each(['a folder', 'a GGUF file', 'an ONNX model with external data'])('a cut download of %s', (kind) => {
    test('resumes under a new signature', async () => {
      const site = await open(kind, { token: TOKEN });
      cutOnce(site);
      expect(await site.read(WITH_TOKEN)).toBe('word');
      const [cut, resumed] = site.downloads().slice(-2);
      expect([cut.status, resumed.status, resumed.name]).toEqual([200, 206, cut.name]);
      expect(resumed.sent).toBeLessThan(site.files[cut.name].length);
    });
  });

  test('a commit during a cut download gives the new version alone', async () => {
    const site = await open('a file of tensors');
    cutOnce(site, () => site.commit('next'));
    expect(await site.read()).toBe('next');
  });

  test('names fetches only its ranges, each under a new signature', async () => {
    const site = await open('a file of tensors', { token: TOKEN });
    expect(await site.read({ names: ['t2'], ...WITH_TOKEN })).toBe('r');
    expect(site.downloads().map(({ status }) => status)).toEqual([206, 206]);
    expect(site.storage.sent()).toBeLessThan(1.5 * 4 * TENSOR_LENGTH);
  });

  test('a commit between two ranges gives the new version alone', async () => {
    const site = await open('a file of tensors');
    site.onDownload = () => void site.commit('next');
    expect(await site.read({ names: ['t0', 't3'] })).toBe('nt');
  });

  test('a missing file is named, and so is a refusal by the storage, without its signature', async () => {
    const site = await open('an ONNX model with external data');
    site.onDownload = (name) => name.endsWith('_data') && { status: 403 };
    const refusal = await site.read();
    expect(refusal).toMatch(/^HTTP .*"model.onnx_data".*HTTP 403/);
    expect(refusal).not.toContain('Signature');
    delete site.files['onnx/model.onnx_data'];
    expect(await site.read()).toMatch(/^HTTP .*"model.onnx_data".*HTTP 404/);
  });

  test("a folder's weights that the storage refuses are not said to be missing", async () => {
    const site = await open('a folder');
    site.onDownload = () => ({ status: 403 });
    expect(await site.read()).toMatch(/^HTTP .*\/model.safetensors".*HTTP 403/);
  });

  test('nothing is sought beside the signed address of a response', async () => {
    const site = await open('an ONNX model with external data');
    expect(await site.read({ isFetched: true })).toMatch(/^ARGUMENT .*pass externalData/);
    expect(site.downloads().map(({ name }) => name)).toEqual(['onnx/model.onnx']);
  });
}

module.exports = { MODELS, testHubLoads, TOKEN, useHubModels, WITH_TOKEN, wordFrom };
