const { createHash } = require('node:crypto');

/** A tensor's layout, and a hash of its bits in which every NaN is alike. */
function summaryOf(x) {
  const { dtype, shape, strides, requiresGrad } = x;
  const values = dtype === 'string' ? JSON.stringify(x.toArray()) : x.toTypedArray();
  if (values instanceof Float32Array || values instanceof Float64Array) {
    for (let index = 0; index < values.length; index++) if (Number.isNaN(values[index])) values[index] = NaN;
  }
  return { dtype, shape, strides, requiresGrad, bits: createHash('md5').update(values).digest('hex') };
}

module.exports = { summaryOf };
