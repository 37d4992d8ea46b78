/**
 * What the package is for: fetch tensors, and compute on them. The input is in a format whose reader is loaded on
 * demand. The entries are arguments, so that each app imports them in its own way.
 */
export async function mainJob({ init, load, loadTensor }, { linear }, folder, options) {
  const info = await init(options);
  const { weight, bias } = (await load(`${folder}model.ften`)).tensors;
  const input = await loadTensor(`${folder}input.npy`);
  return { info, values: Array.from(linear(input, weight, bias).relu().data) };
}
