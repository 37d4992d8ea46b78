const { node, onnxModel, type } = require('../support/onnx/writer.cjs');
const { useGpuPage } = require('../support/gpu/page.cjs');

const onGpu = useGpuPage({ onnx: 'flattensor/onnx', remote: 'flattensor/remote' });

test('a client sends tensors from the GPU, to a model there that has to wait for a value, and nothing leaks', async () => {
  onGpu.files['model.onnx'] = onnxModel({
    inputs: { x: type('float32', [null]), limit: type('float32', []) },
    outputs: ['y'],
    nodes: [node('Less', ['x', 'limit'], ['mask']), node('Compress', ['x', 'mask'], ['y'])],
  });
  const result = await onGpu(async ({ ft, onnx, remote }) => {
    const served = await onnx.loadOnnx('/model.onnx', { device: 'gpu' });
    const handler = remote.createHandler({ served });
    const model = await remote.connect('/v2/models/served', { fetch: (url, init) => handler(new Request(url, init)) });
    const before = ft.memory().tensors;
    const [reply] = ft.tidy(() => [
      model.run({ x: ft.arange(4, { dtype: 'float32' }).gpu().neg(), limit: ft.tensor(-1.5) }),
    ]);
    const { y } = await reply;
    const values = [y.device, y.toArray()];
    return { values, made: ft.memory().tensors - before };
  });
  expect(result).toEqual({ values: ['cpu', [-2, -3]], made: 1 });
});
