import { init, type Tensor, zeros } from 'flattensor';
import { fft, rfft } from 'flattensor/fft';

import { numericPage } from '../../../lib/numeric/page.js';
import { checkInterleaved, COMPLEX_OF, inputOf, type Row, shapeOf } from '../rows.js';

export const { prepare, time } = numericPage<Row, Tensor<'complex64' | 'complex128'>>(
  () => init({ threads: 1 }),
  (row) => {
    const x = zeros(shapeOf(row), { dtype: row.isReal ? row.part : COMPLEX_OF[row.part] });
    x.data.set(inputOf(row));
    return {
      run: row.isReal ? () => rfft(x) : () => fft(x),
      check(result) {
        checkInterleaved(row, result.data);
      },
      dispose(result) {
        result.dispose();
      },
      release() {
        x.dispose();
      },
    };
  },
);
