// What a checkpoint's objects load as. tests/interop compares with files that PyTorch wrote.
const { existsSync } = require('node:fs');
const { join } = require('node:path');

const { inspect, load, loadTensor, memory, save } = require('flattensor');

const { usage } = require('../../support/checks/expect.cjs');
const { expectRejection, streamOf, useFolders } = require('../../support/files/files.cjs');
const { bytes, u32 } = require('../../support/files/foreign-files.cjs');
const { mapValues } = require('../../support/files/foreign-tensors.cjs');
const torch = require('../../support/files/torch-files.cjs');

const { called, instance, named, raw, scriptFile, storageOf, tensorOf, torchFile, tuple } = torch;

const newFolder = useFolders();
const ramp = (length) => Float32Array.from({ length }, (_, index) => index);
const ONE = tensorOf(Float32Array.of(1));

/** The values, metadata and skipped names, which must be the same from bytes and from a stream. */
async function contentsOf(file, options) {
  const before = usage();
  const results = [];
  for (const source of [file, streamOf(file, 37)]) {
    const { tensors, metadata, skipped, format, dispose } = await load(source, options);
    results.push({
      tensors: mapValues(tensors, (x) => x.toArray()),
      metadata,
      skipped: skipped?.map(({ name }) => name),
    });
    dispose();
    expect(format).toBe('torch');
  }
  expect(results[1]).toEqual(results[0]);
  expect(usage()).toEqual(before);
  return results[0];
}

const tensorsOf = async (file, options) => (await contentsOf(file, options)).tensors;

describe.each(Object.entries(torch.TORCH_FORMS))('the %s form', (_, fileOf) => {
  test('names join with dots, plain values are metadata, and the listing keeps its order', async () => {
    const [z, a] = [tensorOf(Int32Array.of(5, 6)), tensorOf(Float64Array.of(0.1), { shape: [] })];
    const file = fileOf({ z, model: { 'conv.w': a }, history: [ONE, 2.5, null], epoch: 2n ** 62n, by: 'é', ok: true });
    expect(await contentsOf(file)).toEqual({
      tensors: { z: [5, 6], 'model.conv.w': 0.1, 'history.0': [1] },
      metadata: { 'history.1': '2.5', epoch: '4611686018427387904', by: 'é', ok: 'true' },
    });
    const loaded = await load(file);
    for (const names of [Object.keys(loaded.tensors), (await inspect(file)).tensors.map(({ name }) => name)])
      expect(names).toEqual(['z', 'model.conv.w', 'history.0']);
    loaded.dispose();
  });

  test('strided views come contiguous, whichever of them are picked', async () => {
    const values = ramp(12);
    const file = fileOf({
      columns: tensorOf(values, { shape: [2, 3], strides: [1, 4], offset: 1 }),
      tail: tensorOf(values, { shape: [2], offset: 10 }),
      repeated: tensorOf(values, { shape: [2, 1], strides: [0, 99], offset: 3 }),
      negated: tensorOf(values, { shape: [1], offset: 11, flags: { neg: true } }),
      none: tensorOf(values, { shape: [0], offset: 99 }),
      storage: storageOf(Int32Array.of(8, 9)),
    });
    // prettier-ignore
    const wanted = { columns: [[1, 5, 9], [2, 6, 10]], tail: [10, 11], repeated: [[3], [3]], negated: [-11], none: [], storage: [8, 9] };
    expect(await tensorsOf(file)).toEqual(wanted);
    for (const name in wanted) expect(await tensorsOf(file, { names: [name] })).toEqual({ [name]: wanted[name] });
    const columns = await loadTensor(file, { name: 'columns' });
    expect([...columns.data]).toEqual(wanted.columns.flat());
    columns.dispose();
  });

  test.each([undefined, 'float64'])(
    'tied tensors share their memory, as %s too, and outlive each other',
    async (dtype) => {
      const values = ramp(100_000);
      const before = memory().bytes;
      const { tensors } = await load(fileOf({ a: tensorOf(values), b: tensorOf(values) }), { dtype });
      expect(memory().bytes - before).toBeLessThan(1.1 * tensors.a.byteLength);
      tensors.a.dispose();
      expect([tensors.b.dtype, tensors.b.sum().item()]).toEqual([
        dtype ?? 'float32',
        expect.closeTo(4_999_950_000, -4),
      ]);
      tensors.b.dispose();
    },
  );

  test('a small view holds no more of its storage than it reaches', async () => {
    const before = memory().bytes;
    const part = await loadTensor(fileOf(tensorOf(ramp(100_000), { shape: [2], offset: 70_000 })));
    expect(memory().bytes - before).toBeLessThan(1000);
    expect(part.toArray()).toEqual([70_000, 70_001]);
    part.dispose();
  });

  test('views of one storage in several dtypes, 8-bit floats among them', async () => {
    const codes = Uint8Array.of(0x3c, 0xc0, 0x01, 0x02);
    const file = fileOf({
      floats: tensorOf(codes, { dtype: 'float8_e5m2', shape: [2] }),
      words: tensorOf(codes, { dtype: 'uint16', shape: [2] }),
      odd: tensorOf(codes, { dtype: 'float4_e2m1fn_x2' }),
    });
    const tensors = { floats: [1, -2], words: [0xc03c, 0x0201] };
    expect(await contentsOf(file)).toEqual({ tensors, metadata: {}, skipped: ['odd'] });
    await expectRejection(() => load(file, { names: ['odd'] }), 'DTYPE', 'no dtype for "torch.float4_e2m1fn_x2"');
  });

  test.each([
    [{ shape: [5] }, 'reaches past its storage'],
    [{ shape: [1], offset: 4 }, 'reaches past its storage'],
    [{ shape: [2, 2], strides: [3, 1] }, 'reaches past its storage'],
    [{ shape: [2 ** 40, 2 ** 40] }, 'reaches past its storage'],
    [{ shape: [2], strides: [-1], offset: 1 }, 'strides'],
    [{ shape: [1], offset: -1 }, 'offset'],
    [{ shape: [2, 2], strides: [1] }, 'strides'],
  ])('the view %j of four elements is refused', (view, message) =>
    expectRejection(() => inspect(fileOf({ w: tensorOf(ramp(4), view) })), 'FORMAT', message),
  );

  test('a cast that would overflow is refused', () => {
    const file = fileOf({ a: ONE, b: tensorOf(Float32Array.of(1, 1e9)) });
    return expectRejection(() => load(file, { dtype: 'float16' }), 'DTYPE', '"b" has the value 1000000000');
  });

  test('no global is called', async () => {
    const path = join(newFolder(), 'made');
    const calls = {
      shell: called('os.system', `touch ${path}`),
      script: called('builtins.eval', `require('fs').writeFileSync('${path}', '')`),
      chained: raw({ value: called('builtins.getattr', named('os.path'), 'join') }, ')R'),
      inherited: called('constructor.constructor', 'throw 1'),
      bare: named('os.system'),
    };
    const file = fileOf({ w: ONE, ...calls });
    expect(await contentsOf(file)).toEqual({ tensors: { w: [1] }, metadata: {}, skipped: Object.keys(calls) });
    expect((await inspect(file)).skipped[0].reason).toBe('it is a Python object, made by "os.system"');
    expect(existsSync(path)).toBe(false);
  });
});

describe('foreign objects', () => {
  test('cycles among them are passed over', async () => {
    const root = { w: ONE };
    const parent = instance('omegaconf.DictConfig', { root, list: [] });
    parent.state.list.push(parent.state.list, instance('omegaconf.Node', { parent }));
    const attributes = instance('box.Box', null, { rate: 0.5, bias: ONE });
    attributes.state = attributes;
    attributes.entries.self = attributes;
    Object.assign(root, { parent, attributes });
    expect(await contentsOf(torchFile(root))).toEqual({
      tensors: { w: [1], 'attributes.bias': [1] },
      metadata: { 'attributes.rate': '0.5' },
      skipped: ['parent'],
    });
  });

  test('so are a long chain of them, and a dense web', async () => {
    const chain = Array.from({ length: 500 }).reduce((next) => instance('a.Link', { next }), null);
    const web = Array.from({ length: 50 }, () => instance('a.Node'));
    for (const node of web) node.state.peers = [...web];
    expect(await contentsOf(torchFile({ chain, web: web[0], w: ONE }))).toMatchObject({ skipped: ['chain', 'web'] });
  });

  test('give the tensors that nothing else has, and a module names them as its state dict does', async () => {
    const module = (_parameters, _modules, others) =>
      instance('a.Net', { training: true, _parameters, _buffers: {}, _modules, ...others });
    const shared = module({ w: ONE, bias: null }, {});
    const [two, three] = [2, 3].map((value) => tensorOf(Float32Array.of(value)));
    const model = module({ odd: called('a.rebuild', ONE) }, { a: shared, b: shared }, { anchors: [two] });
    shared.state._modules.parent = model;
    expect(
      await contentsOf(torchFile({ model, ema: instance('a.Ema', tuple({ decay: 0.9 }, { shadow: [three], model })) })),
    ).toEqual({
      tensors: { 'model.a.w': [1], 'model.b.w': [1], 'model.anchors.0': [2], 'ema.shadow.0': [3] },
      metadata: {},
      skipped: ['model.odd', 'ema'],
    });
  });
});

test('keys of any type give names that differ', async () => {
  const keys = [1, '1', 'a.b', null, tuple(2, 'x'), '__proto__', ONE, tensorOf(ramp(1))];
  const file = torchFile(new Map([...keys.map((key) => [key, ONE]), ['a', { b: ONE }]]));
  expect((await inspect(file)).tensors.map(({ name }) => name)).toEqual([
    ...['1', '"1"', '"a.b"', 'None', '(2,"x")', '__proto__', '6', '7', '"a"."b"'],
  ]);
});

test('a list that is too long for metadata blocks nothing, also under two names', async () => {
  const losses = Array(70_000).fill(true);
  const file = torchFile({ w: ONE, log: { losses, best: 0.5 }, epoch: 3, losses });
  const { tensors, metadata, skipped } = await inspect(file);
  expect([tensors.length, metadata]).toEqual([1, { 'log.best': '0.5', epoch: '3' }]);
  const reason = 'it has 70000 values, too many for metadata';
  expect(skipped).toEqual(['log.losses', 'losses'].map((name) => ({ name, reason })));
});

test('nor do too many values that lie among tensors', async () => {
  const { tensors, metadata, skipped } = await inspect(
    torchFile({ log: [ONE, ...Array(70_000).fill(true)], epoch: 3 }),
  );
  expect([tensors.length, metadata, skipped.map(({ name }) => name)]).toEqual([1, { epoch: '3' }, ['log']]);
});

test('calls and containers that are finished count towards no limit of nesting', async () => {
  const batch = `(${'ccollections\nOrderedDict\n)R'.repeat(1000)}e`;
  expect((await inspect(torchFile({ hooks: raw(']', batch.repeat(40)), w: ONE }))).tensors).toHaveLength(1);
});

test("Python 2's pickles, and the storages of early PyTorch", async () => {
  const id = tuple('storage', named('torch.cuda.FloatStorage'), '0', 'cuda:0', 4, tuple('part', 1, 3));
  const part = called('torch._utils._rebuild_tensor', raw({ value: id }, 'Q'), 1, tuple(2), tuple(1));
  const pairs = [
    ['whole', tensorOf(ramp(4))],
    [raw('U\x04part'), part],
    [raw('T', u32(3), 'big'), raw('I5000000000\n')],
    ['old', raw('(', { value: named('a.Old') }, 'o}b')],
    ['class', raw({ value: tuple('module', named('a.Net'), 'a.py', 'class Net: pass') }, 'Q')],
  ];
  expect(await contentsOf(torch.legacyFile(called('collections.OrderedDict', pairs)))).toEqual({
    tensors: { whole: [0, 1, 2, 3], part: [2, 3] },
    metadata: { big: '5000000000' },
    skipped: ['old', 'class'],
  });
});

test("libtorch's archives: tch-rs's bars, submodules and constants", async () => {
  expect(await tensorsOf(scriptFile({ 'fc|w': ONE, 'fc.b': ONE }))).toEqual({ 'fc.w': [1], 'fc.b': [1] });
  const sizes = called('torch.jit._pickle.build_intlist', [3]);
  const script = scriptFile(
    { sub: instance('__torch__.torch.nn.Linear', { w: ONE, sizes }) },
    { name: '__torch__.Net', constants: [tensorOf(ramp(2)), 'text'] },
  );
  expect(await contentsOf(script)).toEqual({
    tensors: { 'sub.w': [1], 'CONSTANTS.c0': [0, 1] },
    metadata: { 'sub.sizes.0': '3' },
  });
});

test('a big-endian archive', async () => {
  const swapped = new Int32Array(Uint8Array.from(bytes(Int32Array.of(1, -2, 70_000)).swap32()).buffer);
  expect(await tensorsOf(torchFile(tensorOf(swapped), { byteOrder: 'big' }))).toEqual({ '': [1, -2, 70_000] });
});

test('it is only read', () => expectRejection(() => save({}, { format: 'torch' }), 'UNSUPPORTED', 'not written'));
