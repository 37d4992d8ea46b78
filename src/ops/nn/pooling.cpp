#include "ops/nn/pooling.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/nn/layer_support.h"
#include "ops/nn/resample.h"
#include "ops/shape/copying.h"

namespace ft {
namespace {

// The rows, and the columns.
using Windows = std::array<PoolAxis, 2>;

// Returns the number of pooled axes.
int check_input(PooledAxes axes, const Tensor& x) {
  const int count = static_cast<int>(axes);
  if (x.rank() <= count || x.rank() > count + 2 || x.dim(-1) == 0 || x.dim(-count) == 0) {
    fail(ErrorCode::kShape, "needs an input of [batch?, channels, {}] with something to pool, got shape {}",
         count == 1 ? "length" : "height, width", x.shape());
  }
  return count;
}

Windows checked_windows(PooledAxes axes, const Tensor& x, const Dims& kernel, const Dims& stride, const Dims& padding,
                        const Dims& dilation, bool rounds_up) {
  const int count = check_input(axes, x);
  Windows windows{PoolAxis{x.dim(-2), x.dim(-2)}};
  for (int axis = 0; axis < count; ++axis) {
    PoolAxis& window = windows[2 - count + axis];
    window = {.inputs = x.dim(axis - count),
              .kernel = per_axis(kernel, count, 1, "kernel")[axis],
              .stride = per_axis(stride, count, 1, "stride")[axis],
              .padding = per_axis(padding, count, 0, "padding")[axis],
              .dilation = per_axis(dilation, count, 1, "dilation")[axis]};
    const int64_t span = (window.kernel - 1) * window.dilation + 1;
    if (window.padding > span / 2)
      fail(ErrorCode::kArgument, "padding must be at most half a window of {}, got {}", span, window.padding);
    const int64_t room = window.inputs + 2 * window.padding - span + (rounds_up ? window.stride - 1 : 0);
    if (room < 0) {
      fail(ErrorCode::kShape, "a window of {} does not fit an input of shape {} with padding {}", span, x.shape(),
           window.padding);
    }
    window.outputs = room / window.stride + 1;
    // No window starts in the far padding.
    if (rounds_up && (window.outputs - 1) * window.stride >= window.inputs + window.padding) --window.outputs;
  }
  return windows;
}

}  // namespace

Tensor max_pool(PooledAxes axes, const Tensor& x, const Dims& kernel, const Dims& stride, const Dims& padding,
                const Dims& dilation, bool rounds_up) {
  const Windows windows = checked_windows(axes, x, kernel, stride, padding, dilation, rounds_up);
  const Tensor input = dense_input(x, working_float(x.dtype()));
  const auto& [rows, columns] = windows;
  const Dims shape = x.shape().with(x.rank() - 2, rows.outputs).with(x.rank() - 1, columns.outputs);
  return as_resized(run(primitives::MaxPool{rows, columns}, {input}, Tensor::empty(shape, input.dtype())), x.dtype());
}

Tensor average_pool(PooledAxes axes, const Tensor& x, const Dims& kernel, const Dims& stride, const Dims& padding,
                    bool rounds_up, bool counts_padding) {
  const Windows windows = checked_windows(axes, x, kernel, stride, padding, {1}, rounds_up);
  Tensor result = x;
  for (int back = static_cast<int>(axes); back > 0; --back) {
    const PoolAxis& window = windows[static_cast<size_t>(2 - back)];
    result = resample(result, x.rank() - back, window.outputs, 1, [&](int64_t output, double* weight) {
      const int64_t first = output * window.stride - window.padding;
      const int64_t end = std::min(first + window.kernel, window.inputs + window.padding);
      const Taps taps = taps_within(first, end, window.inputs);
      *weight = 1 / static_cast<double>(counts_padding ? end - first : taps.count);
      return taps;
    });
  }
  return as_dtype(result, float_dtype(x.dtype()));
}

Tensor adaptive_average_pool(PooledAxes axes, const Tensor& x, const Dims& size) {
  return adaptive_average(x, per_axis(size, check_input(axes, x), 1, "size"));
}

}  // namespace ft
