#include "ops/nn/pooling.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/math/elementwise.h"
#include "ops/nn/layer_support.h"
#include "ops/nn/resample.h"
#include "ops/shape/copying.h"
#include "ops/shape/indexing.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

struct Axis : PoolAxis {
  int64_t end_padding = 0;
};

void check_input(int axes, const Tensor& x) {
  if (axes < 1 || x.rank() <= axes || x.rank() > axes + 2 || x.shape().sub(x.rank() - axes, x.rank()).product() == 0) {
    fail(ErrorCode::kShape, "needs an input of [batch?, channels, {}] with something to pool, got shape {}",
         spatial_axis_names(axes), x.shape());
  }
}

// `back` is 1 for the last axis.
Axis checked_axis(int axes, int back, const Tensor& x, const PoolOptions& options) {
  const auto own = [&](const Dims& values, int64_t least, const char* name) {
    return per_axis(values, axes, least, name)[axes - back];
  };
  Axis axis{{.inputs = x.dim(-back),
             .kernel = own(options.kernel, 1, "kernel"),
             .stride = own(options.stride, 1, "stride"),
             .padding = own(options.padding, 0, "padding"),
             .dilation = own(options.dilation, 1, "dilation")},
            own(options.end_padding.value_or(options.padding), 0, "padding")};
  const int64_t span = (axis.kernel - 1) * axis.dilation + 1;
  if (!options.end_padding && axis.padding > span / 2)
    fail(ErrorCode::kArgument, "padding must be at most half a window of {}, got {}", span, axis.padding);
  const int64_t room = axis.inputs + axis.padding + axis.end_padding - span + (options.rounds_up ? axis.stride - 1 : 0);
  if (room < 0) {
    fail(ErrorCode::kShape, "a window of {} does not fit an input of shape {} with padding {}", span, x.shape(),
         axis.padding);
  }
  axis.outputs = room / axis.stride + 1;
  // No window starts in the far padding.
  if (options.rounds_up && (axis.outputs - 1) * axis.stride >= axis.inputs + axis.padding) --axis.outputs;
  return axis;
}

// Whether the kernels read x where it lies, and so skip its inputs at no cost.
bool is_read_in_place(const Tensor& x) { return x.is_contiguous() && x.dtype() == working_float(x.dtype()); }

// Sets the windows of each axis, at its `back`, and returns what they read. The last `whole_axes` lose no input.
Tensor plan_pooling(Axis* windows, int axes, const Tensor& x, const PoolOptions& options, int whole_axes) {
  Tensor input = x;
  for (int back = axes; back > 0; --back) {
    windows[back] = checked_axis(axes, back, x, options);
    if (back > whole_axes) drop_unread(input, -back, windows[back]);
  }
  return input;
}

// Replaces `places` if that is wanted.
Tensor pool_planes(const Tensor& planes, const primitives::MaxPool& pool, bool wants_places, Tensor& places) {
  const int rank = planes.rank();
  const Dims shape = planes.shape().with(rank - 2, pool.rows.outputs).with(rank - 1, pool.columns.outputs);
  if (wants_places) places = Tensor::empty(shape, DType::kInt32);
  return run(pool, {planes, places}, Tensor::empty(shape, planes.dtype()));
}

PoolAxis unpooled(int64_t size) { return {size, size}; }

}  // namespace

std::vector<Tensor> max_pool(int axes, const Tensor& x, const PoolOptions& options, bool wants_places) {
  check_input(axes, x);
  Axis windows[kMaxRank];
  windows[2] = {unpooled(x.dim(-2))};
  // Places count every input, so none is dropped for them. Every plane that is left is pooled.
  const Tensor input = plan_pooling(windows, axes, x, options, wants_places ? axes : is_read_in_place(x) ? 2 : 0);
  Tensor places;
  Tensor maxima =
      pool_planes(dense_input(input, working_float(x.dtype())), {windows[2], windows[1]}, wants_places, places);
  if (places && axes == 1) places = binary(ElementOp::kMod, places, Scalar(x.dim(-1)));

  // Each further axis is the rows of planes whose columns are all that follows it.
  for (int back = 3; back <= axes; ++back) {
    const PoolAxis& axis = windows[back];
    const int at = x.rank() - back;
    const Dims shape = maxima.shape().with(at, axis.outputs);
    const int64_t outer = shape.sub(0, at).product();
    const int64_t inner = shape.sub(at + 1, x.rank()).product();
    Tensor winners;
    maxima = reshape(
        pool_planes(reshape(maxima, {outer, axis.inputs, inner}), {axis, unpooled(inner)}, wants_places, winners),
        shape);
    if (!places) continue;
    winners = reshape(winners, {outer, axis.outputs * inner});
    const Tensor starts =
        mul(binary(ElementOp::kFloorDiv, winners, Scalar(inner)), Scalar(x.shape().sub(at + 1, x.rank()).product()));
    places = reshape(add(starts, take_along_axis(reshape(places, {outer, axis.inputs * inner}), {winners}, 1)), shape);
  }
  return {as_resized(maxima, x.dtype()), places};
}

Tensor average_pool(int axes, const Tensor& x, const PoolOptions& options, bool counts_padding,
                    std::optional<double> divisor) {
  check_input(axes, x);
  Axis windows[kMaxRank];
  // A last window that is cut short counts only the padding that it covers, which dropping would change.
  Tensor result = plan_pooling(windows, axes, x, options, options.rounds_up || is_read_in_place(x) ? axes : 0);
  for (int back = axes; back > 0; --back) {
    const Axis& axis = windows[back];
    const bool is_first = back == axes;
    if (!is_first && axis.kernel == 1 && axis.stride == 1 && axis.outputs == axis.inputs) continue;
    const auto design = [&](int64_t output, double* weight) {
      const int64_t start = output * axis.stride - axis.padding;
      const auto taps_before = [&](int64_t input) {
        return std::min(ceil_div(std::max<int64_t>(input - start, 0), axis.dilation), axis.kernel);
      };
      const int64_t skipped = taps_before(0);
      const int64_t count = taps_before(axis.inputs) - skipped;
      const auto counted = static_cast<double>(counts_padding ? taps_before(axis.inputs + axis.end_padding) : count);
      *weight = 1 / (!divisor ? counted : is_first ? *divisor : 1);
      return Taps{count == 0 ? 0 : static_cast<uint32_t>(start + skipped * axis.dilation),
                  static_cast<uint32_t>(count)};
    };
    result = resample(result, x.rank() - back, axis.outputs, 1, design, axis.dilation);
  }
  return as_dtype(result, float_dtype(x.dtype()));
}

Tensor adaptive_average_pool(int axes, const Tensor& x, const Dims& size) {
  check_input(axes, x);
  return adaptive_average(x, per_axis(size, axes, 1, "size"));
}

}  // namespace ft
