const { readFileSync } = require('node:fs');

const { init, load, loadTensor, tensor } = require('flattensor');
const { linear } = require('flattensor/nn');

test('the main job', async () => {
  const info = await init({ threads: 2 });
  const { weight, bias } = (await load(`${process.env.ORIGIN}/model.ften`)).tensors;
  const input = await loadTensor(readFileSync('public/input.npy'));
  const values = Array.from(linear(input, weight, bias).relu().data);
  expect(values).toHaveLength(input.shape[0] * bias.size);
  process.stdout.write(JSON.stringify({ info, values }));
});

test("typed arrays pass between the test's realm and Node's", () => {
  expect(tensor(Int16Array.of(1, 2)).add(1).data).toEqual(Int16Array.of(2, 3));
  expect(tensor(new TextEncoder().encode('ab')).toTypedArray()).toStrictEqual(Uint8Array.of(97, 98));
  expect(tensor(Buffer.from([1, 2])).toArray()).toStrictEqual([1, 2]);
});
