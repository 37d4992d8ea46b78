import { blockUntilReady, jit, numpy as np } from '@jax-js/jax';

import { disposeAll, numericPage } from '../../../lib/numeric/page.js';
import { startJax } from '../../../lib/peers/jax.js';
import { checkSpectrum, inputOf, LARGE_PRIME, type Row, shapeOf } from '../rows.js';

export const { prepare, time } = numericPage<Row, np.fft.ComplexPair>(startJax, (row) => {
  // It takes quadratic time for a prime, which would be minutes here.
  if (row.length === LARGE_PRIME) return undefined;
  const values = inputOf(row);
  // It keeps the parts of complex numbers in two arrays.
  const parts = row.isReal ? [values] : [0, 1].map((part) => values.filter((_, index) => index % 2 === part));
  const dtype = row.part === 'float64' ? np.float64 : np.float32;
  const arrays = parts.map((part) => np.array(part, { shape: shapeOf(row), dtype }));
  const transform = jit(([real, imag]: np.Array[]) => (row.isReal ? np.fft.rfft(real) : np.fft.fft({ real, imag })));
  return {
    run: () => blockUntilReady(transform(arrays.map((array) => array.ref))),
    async check({ real, imag }) {
      const [reals, imaginaries] = [await real.ref.data(), await imag.ref.data()];
      checkSpectrum(row, reals.length, (index) => [reals[index], imaginaries[index]]);
    },
    dispose({ real, imag }) {
      real.dispose();
      imag.dispose();
    },
    release() {
      disposeAll([...arrays, transform]);
    },
  };
});
