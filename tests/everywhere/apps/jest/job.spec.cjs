const { readFileSync } = require('node:fs');

const { loadTensor, tensor } = require('flattensor');

const { run } = require('./src/run.cjs');

test('every job', async () => {
  const results = await run(`${process.env.ORIGIN}/`);
  expect(results.main.info.threads).toBe(2);
  process.stdout.write(JSON.stringify(results));
}, 120_000);

test("typed arrays pass between the test's realm and Node's", async () => {
  expect(tensor(Int16Array.of(1, 2)).add(1).data).toEqual(Int16Array.of(2, 3));
  expect(tensor(new TextEncoder().encode('ab')).toTypedArray()).toStrictEqual(Uint8Array.of(97, 98));
  expect(tensor(Buffer.from([1, 2])).toArray()).toStrictEqual([1, 2]);
  expect((await loadTensor(readFileSync('public/formats/npy.data'))).shape).toEqual([2, 3]);
});
