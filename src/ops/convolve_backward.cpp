#include <algorithm>
#include <numeric>
#include <optional>

#include "core/map.h"
#include "kernels/gemm/product.h"
#include "ops/convolve.h"
#include "ops/creation.h"
#include "ops/operand.h"
#include "ops/patches.h"
#include "ops/record.h"
#include "ops/views.h"

namespace ft {
namespace {

using kernels::Window;

// The inputs that leave one remainder after the stride are reached by evenly spaced taps. So they are
// a unit-stride convolution of the outputs with those taps reversed, and no zeros need be multiplied.
struct Phase {
  Window window;
  int64_t last_tap;
  int64_t tap_step;
};

std::optional<Phase> phase_of(const Window& forward, size_t remainder) {
  const auto stride = static_cast<int64_t>(forward.stride);
  const auto dilation = static_cast<int64_t>(forward.dilation);
  const auto taps = static_cast<int64_t>(forward.taps);
  const int64_t common = std::gcd(stride, dilation);
  const int64_t position = static_cast<int64_t>(remainder) + forward.padding;
  for (int64_t tap = taps - 1; tap >= 0; --tap) {
    if ((position - tap * dilation) % stride != 0) continue;
    const Window window{forward.output,
                        (forward.input - remainder - 1) / forward.stride + 1,
                        static_cast<size_t>(tap / (stride / common) + 1),
                        1,
                        static_cast<size_t>(dilation / common),
                        (tap * dilation - position) / stride};
    return Phase{window, tap, stride / common};
  }
  return std::nullopt;
}

}  // namespace

Tensor convolve_backward(const Tensor& outputs, const Tensor& weight, const Convolution& convolution, DType dtype) {
  const NoGrad no_grad;
  const auto& [y, x] = convolution.plane;
  const int64_t groups = convolution.groups;
  const int64_t channels = groups * weight.dim(1);
  const Tensor grouped =
      swap_axes(reshape(weight, {groups, weight.dim(0) / groups, weight.dim(1), weight.dim(2), weight.dim(3)}), 1, 2);
  const auto convolve_phase = [&](const Phase& down, const Phase& across) {
    Layout taps = grouped.layout();
    taps.slice_axis(3, down.last_tap, static_cast<int64_t>(down.window.taps), -down.tap_step);
    taps.slice_axis(4, across.last_tap, static_cast<int64_t>(across.window.taps), -across.tap_step);
    const Tensor filters = reshape(grouped.view(taps), taps.shape.sub(1, 5).with(0, channels));
    return convolve(outputs, Weight(filters, false), {{down.window, across.window}, groups}, {}, dtype);
  };
  const bool is_one_phase = y.stride == 1 && x.stride == 1;
  Tensor result;
  if (!is_one_phase || y.input == 0 || x.input == 0) {
    result = zeros({outputs.dim(0), channels, static_cast<int64_t>(y.input), static_cast<int64_t>(x.input)}, dtype);
    if (result.size() == 0) return result;
  }
  for (size_t row = 0; row < std::min(y.stride, y.input); ++row) {
    const std::optional<Phase> down = phase_of(y, row);
    for (size_t column = 0; down && column < std::min(x.stride, x.input); ++column) {
      const std::optional<Phase> across = phase_of(x, column);
      if (!across) continue;
      Tensor part = convolve_phase(*down, *across);
      if (is_one_phase) return part;
      Layout places = result.layout();
      places.slice_axis(2, static_cast<int64_t>(row), part.dim(2), static_cast<int64_t>(y.stride));
      places.slice_axis(3, static_cast<int64_t>(column), part.dim(3), static_cast<int64_t>(x.stride));
      copy(result.view(places), part);
    }
  }
  return result;
}

Tensor correlate(const Tensor& x, const Tensor& outputs, const Convolution& convolution, DType dtype) {
  const NoGrad no_grad;
  const kernels::PaddedPlane& plane = convolution.plane;
  const DType working = working_float(dtype);
  const auto groups = static_cast<size_t>(convolution.groups);
  const Dims shape{outputs.dim(1), x.dim(1) / convolution.groups, static_cast<int64_t>(plane.y.taps),
                   static_cast<int64_t>(plane.x.taps)};
  if (x.size() == 0 || outputs.size() == 0) return zeros(shape, dtype);

  // One product for each group, whose depth runs over every pixel of every image.
  const Tensor result = Tensor::empty(shape, working);
  const Patches patches(x.dtype() == working ? x : copy_of(x, working), plane, static_cast<size_t>(shape[1]), true);
  const Tensor by_output = dense(swap_axes(outputs, 0, 1), working);
  const size_t rows = static_cast<size_t>(shape[0]) / groups;
  const size_t columns = result.size() / groups / rows;
  const size_t depth = by_output.size() / groups / rows;
  const kernels::Factor left{by_output.data(), working, {static_cast<ptrdiff_t>(depth)}, {1}};
  kernels::for_each_product(groups, kernels::product_work(rows, columns, depth), [&](size_t group) {
    kernels::Factor right = patches.factor(0, group);
    std::swap(right.lines, right.depth);
    kernels::multiply({working, rows, columns, depth, left.from(group * rows), right,
                       result.data() + group * rows * columns * width_of(working), static_cast<ptrdiff_t>(columns)});
  });
  return dense(result, dtype);
}

}  // namespace ft
