const { loadTensor, ones } = require('flattensor');

const { saved } = require('../../support/files/files.cjs');

test.each(['float16', 'bfloat16', 'float32', 'float64', 'complex64', 'complex128'])(
  'a .ften file keeps whether a %s tensor requires gradients',
  async (dtype) => {
    for (const requiresGrad of [false, true]) {
      const x = await loadTensor(await saved(() => ones([2], { dtype, requiresGrad })));
      expect(x.requiresGrad).toBe(requiresGrad);
      x.dispose();
    }
  },
);
