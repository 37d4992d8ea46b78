// Products as plain loops in float64, to check the kernels against.

/** `a` is rows x depth and `b` is depth x columns, both row-major. */
function naiveMatmul(a, b, rows, depth, columns) {
  const result = new Float64Array(rows * columns);
  for (let i = 0; i < rows; i++) {
    for (let k = 0; k < depth; k++) {
      for (let j = 0; j < columns; j++) result[i * columns + j] += a[i * depth + k] * b[k * columns + j];
    }
  }
  return result;
}

/** Calls `visit(input, weight, output)` with the flat indices of every product in a convolution. */
function eachConvolutionTerm(
  [images, channels, height, width],
  [outputs, groupChannels, rows, columns],
  options,
  visit,
) {
  const pair = (value) => (Array.isArray(value) ? value : [value, value]);
  const [stride, padding, dilation] = [options.stride ?? 1, options.padding ?? 0, options.dilation ?? 1].map(pair);
  const size = (input, taps, axis) =>
    Math.floor((input + 2 * padding[axis] - dilation[axis] * (taps - 1) - 1) / stride[axis]) + 1;
  const shape = [images, outputs, size(height, rows, 0), size(width, columns, 1)];
  const groupOutputs = outputs / (options.groups ?? 1);
  const [pixels, taps] = [shape[2] * shape[3], rows * columns];
  for (let plane = 0; plane < images * outputs; plane++) {
    const output = plane % outputs;
    const firstChannel = Math.floor(plane / outputs) * channels + Math.floor(output / groupOutputs) * groupChannels;
    for (let pixel = 0; pixel < pixels; pixel++) {
      for (let tap = 0; tap < taps; tap++) {
        const y = Math.floor(pixel / shape[3]) * stride[0] + Math.floor(tap / columns) * dilation[0] - padding[0];
        const x = (pixel % shape[3]) * stride[1] + (tap % columns) * dilation[1] - padding[1];
        if (y < 0 || y >= height || x < 0 || x >= width) continue;
        for (let c = 0; c < groupChannels; c++) {
          visit(
            ((firstChannel + c) * height + y) * width + x,
            (output * groupChannels + c) * taps + tap,
            plane * pixels + pixel,
          );
        }
      }
    }
  }
  return shape;
}

module.exports = { eachConvolutionTerm, naiveMatmul };
