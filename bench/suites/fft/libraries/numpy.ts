import * as np from 'numpy-ts';

import { numericPage } from '../../../lib/numeric/page.js';
import { checkInterleaved, COMPLEX_OF, inputOf, type Row, shapeOf } from '../rows.js';

export const { prepare, time } = numericPage<Row, np.NDArray>(
  () => {
    // Its default heap is too small for 2^20 points.
    np.configureWasm({ maxMemory: 2 ** 30 });
  },
  (row) => {
    const x = np.zeros(shapeOf(row), row.isReal ? row.part : COMPLEX_OF[row.part]);
    (x.data as Float64Array).set(inputOf(row));
    return {
      run: row.isReal ? () => np.fft.rfft(x) : () => np.fft.fft(x),
      check(result) {
        checkInterleaved(row, result.data as Float64Array);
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
