const { mkdirSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { affineModel } = require('../../support/onnx/served.cjs');
const { expectGuideToRun } = require('../../support/project/guides.cjs');
const { root } = require('../../support/project/typescript.cjs');
const { useServeCommand } = require('../../support/servers/serve-command.cjs');

const serve = useServeCommand();

test('the code in remote.md runs, and gives each value that follows a "// =>"', async () => {
  const folder = join(root, 'build', 'remote-guide');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'model.onnx'), affineModel());
  const { origin } = await serve(affineModel());
  const setUp = `const send = fetch; globalThis.fetch = (url, init) => send(url.replace('http://127.0.0.1:8080', '${origin}'), init);`;
  expectGuideToRun('remote.md', folder, { setUp });
});

test("the manifest's arguments start a server that answers its probes", async () => {
  const guide = readFileSync(join(root, 'docs', 'remote.md'), 'utf8');
  const [command, , ...options] = /args: \[(.*)\]/.exec(guide)[1].match(/[^', ]+/g);
  const named = options.map((option) => option.replace('{{.Name}}', 'scorer'));
  // The last of two options holds.
  const { origin } = await serve(affineModel(), ...named, '--host=127.0.0.1', '--port=0');
  const paths = [...guide.match(/(?<=path: )[^,]+/g), '/v2/models/scorer/ready'];
  const statuses = await Promise.all(paths.map(async (path) => (await fetch(origin + path)).status));
  expect([command, ...statuses]).toEqual(['serve', 200, 200, 200, 200]);
});
