const { createHash } = require('node:crypto');
const { createReadStream, readFileSync } = require('node:fs');
const { join } = require('node:path');

const { inspect, load } = require('flattensor');

const { useFolders } = require('../../support/files/files.cjs');
const { requireTypeScript } = require('../../support/project/typescript.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');
const { SET_UP_TIMEOUT } = require('../torch.cjs');
const { pythonIn } = require('./programs.cjs');

const newFolder = useFolders();
const serve = useFileServers();
let folder, files;

beforeAll(async () => {
  const model = await requireTypeScript('bench/suites/models/checkpoints.ts').downloadModel('minilm');
  files = Object.entries(await pythonIn('torch', 'torch_files.py', (folder = newFolder()), model));
}, SET_UP_TIMEOUT);

function describeTensor([name, { dtype, shape, data }]) {
  return [name, dtype, [...shape], createHash('sha256').update(data).digest('hex')];
}

async function expectFile(source, name, { tensors, metadata = {}, skipped, isUnordered }, names) {
  const file = await load(source, { names });
  const found = Object.entries(file.tensors).map(describeTensor);
  file.dispose();
  const wanted = tensors.filter(([each]) => names?.includes(each) ?? true);
  // An object lists names such as "0" first, so the order is checked by `inspect`.
  expect([name, found.sort()]).toEqual([name, wanted.toSorted()]);
  expect(file.metadata).toMatchObject(metadata);
  if (names) return;
  expect([name, file.skipped?.map((member) => member.name)]).toEqual([name, skipped]);
  if (isUnordered || typeof source !== 'string') return;
  expect((await inspect(source)).tensors.map(Object.values)).toEqual(tensors.map((each) => each.slice(0, 3)));
}

test("PyTorch's files load with the same bits, from a path, a stream and a server", async () => {
  expect(files.length).toBeGreaterThan(30);
  const { origin } = await serve(({ url }) => ({ body: readFileSync(join(folder, url)), etag: '"1"' }));
  for (const [name, contents] of files) {
    const path = join(folder, name);
    const some = contents.tensors.filter((_, index) => index % 3 === 1).map(([each]) => each);
    const sources = [() => path];
    // The test server is slow for the real model's size.
    if (!name.includes('model')) sources.push(() => `${origin}/${name}`);
    if (!name.endsWith('.json')) sources.push(() => createReadStream(path));
    for (const source of sources)
      for (const names of [undefined, some]) await expectFile(source(), name, contents, names);
  }
}, 120_000);
