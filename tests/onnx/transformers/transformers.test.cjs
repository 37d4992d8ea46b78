// Unmodified transformers.js must give the results of its own runtime, once the manual's one line has switched it.
const { readdirSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { useServers } = require('../../everywhere/support.cjs');
const { describeInBrowser } = require('../../support/browser/browsers.cjs');
const { useApp } = require('../../support/project/installed.cjs');
const { requireTypeScript, root } = require('../../support/project/typescript.cjs');

const { numbersOf, parseSafetensors } = requireTypeScript('tests/onnx/values.ts');
const { nodeWithRelaxedSimd } = requireTypeScript('scripts/lib/toolchain.ts');

const hub = process.env.FLATTENSOR_TEST_HUB;
const samples = [...numbersOf(parseSafetensors(readFileSync(join(hub, 'speech.safetensors'))).samples)];
const app = useApp({ template: join(__dirname, 'app') });

/** What the pattern matches in the manual. */
const documented = (pattern) => pattern.exec(readFileSync(join(root, 'docs', 'ort.md'), 'utf8'))[0];

const distance = (a, b) => Math.hypot(...a.map((value, index) => value - b[index]));

function expectSameResults(ours, theirs) {
  expect(ours.embeddings).toHaveLength(2 * 384);
  expect(distance(ours.embeddings, theirs.embeddings)).toBeLessThan(1e-4);
  // One rounding that goes the other way changes all later ones, so two runtimes differ by a part of the rounding's cost.
  expect(distance(ours.quantised, theirs.quantised)).toBeLessThan(distance(theirs.quantised, theirs.embeddings));
  expect(ours.classes).toEqual(theirs.classes.map(({ label, score }) => ({ label, score: expect.closeTo(score, 5) })));
  expect(ours.transcript).toEqual(theirs.transcript);
  expect(ours.transcript.text).toMatch(/quick brown/);
  expect(ours.story).toEqual(theirs.story);
}

describe('in Node', () => {
  let theirs;
  const run = async (node, script) => JSON.parse((await app.run(node, [script, hub])).stdout);

  beforeAll(async () => {
    writeFileSync(app.path('samples.json'), JSON.stringify(samples));
    theirs = await run(process.execPath, 'node.js');
  });

  test.each([...new Set([process.execPath, nodeWithRelaxedSimd()])])('one import switches it, in %s', async (node) => {
    const line = documented(/^import 'flattensor\/ort\/register';.*/m);
    writeFileSync(app.path('switched.js'), `${line}\n${readFileSync(app.path('node.js'), 'utf8')}`);
    const ours = await run(node, 'switched.js');
    expectSameResults(ours.results, theirs.results);
    expect(theirs.binaries).not.toEqual([]);
    expect(ours.binaries).toEqual([]);
  });
});

describeInBrowser('in a bundle', (open) => {
  const { serveFolders } = useServers();
  let theirs;

  async function resultsOf(folder, mounts) {
    const page = await open(await serveFolders({ '/': app.path(folder), '/hub/': hub, ...mounts }, {}));
    await page.waitForFunction(() => globalThis.runTasks);
    const results = await page.evaluate((sound) => globalThis.runTasks('/hub/', sound), samples);
    await page.close();
    return results;
  }

  /** The files that are onnxruntime's binary, or that call it. */
  const tracesIn = (folder) =>
    readdirSync(app.path(folder), { recursive: true })
      .filter((name) => name.includes('.'))
      .filter((name) => /ort-wasm/.test(name) || readFileSync(app.path(folder, name)).includes('_OrtCreateSession'));

  async function expectSwitched(folder) {
    if (!theirs) {
      await app.runBin('vite', ['build', '--outDir', 'theirs']);
      theirs = await resultsOf('theirs', { '/onnxruntime/': app.path('node_modules', 'onnxruntime-web', 'dist') });
    }
    expect(tracesIn('theirs')).toContainEqual(expect.stringMatching(/\.wasm$/));
    expect(tracesIn(folder)).toEqual([]);
    expectSameResults(await resultsOf(folder), theirs);
  }

  test("one line of Vite's configuration switches it", async () => {
    writeFileSync(app.path('switched.config.js'), documented(/^export default \{ resolve.*/m));
    await app.runBin('vite', ['build', '--config', 'switched.config.js', '--outDir', 'by-vite']);
    await expectSwitched('by-vite');
  });

  test('one flag of esbuild switches it', async () => {
    await app.runBin('esbuild', [
      'page.js',
      '--bundle',
      '--format=esm',
      '--outdir=public/out',
      documented(/--alias:\S+/),
    ]);
    await app.run('sh', ['-c', 'cp node_modules/flattensor/dist/browser/flattensor* index.html public/out/']);
    await expectSwitched('public/out');
  });
});
