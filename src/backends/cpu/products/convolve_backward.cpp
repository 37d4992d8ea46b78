#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "backends/cpu/backend.h"
#include "backends/cpu/products/patches.h"
#include "backends/cpu/support.h"
#include "base/checked.h"
#include "core/copy.h"
#include "kernels/gemm/product.h"

namespace ft::cpu {
namespace {

// The parts of a weight's gradient are deep enough, and small enough, that adding them up costs next to nothing.
constexpr size_t kMostParts = 16;
constexpr size_t kLeastPartDepth = 256;
constexpr size_t kMostPartialSums = 1 << 17;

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
  // Their greatest common divisor. Euclid's way takes less code than std::gcd.
  int64_t common = stride;
  for (int64_t rest = dilation; rest != 0;) rest = std::exchange(common, rest) % rest;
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

void Cpu::run(const ConvolveTransposed& primitive, const ConvolveTransposed::Operands& operands, const Tensor& result) {
  if (result.size() == 0) return;
  const auto& [outputs, weight] = operands;
  const auto& [y, x, groups] = primitive.geometry;
  const Tensor grouped = with_axes_swapped(
      reshaped(weight, {groups, weight.dim(0) / groups, weight.dim(1), weight.dim(2), weight.dim(3)}), 1, 2);
  if (y.stride != 1 || x.stride != 1) clear(result);

  for (size_t row = 0; row < std::min(y.stride, y.input); ++row) {
    const std::optional<Phase> down = phase_of(y, row);
    for (size_t column = 0; down && column < std::min(x.stride, x.input); ++column) {
      const std::optional<Phase> across = phase_of(x, column);
      if (!across) continue;
      Layout taps = grouped.layout();
      taps.slice_axis(3, down->last_tap, static_cast<int64_t>(down->window.taps), -down->tap_step);
      taps.slice_axis(4, across->last_tap, static_cast<int64_t>(across->window.taps), -across->tap_step);
      const Tensor filters = reshaped(grouped.view(taps), taps.shape.sub(1, 5).with(0, result.dim(1)));

      Layout places = result.layout();
      places.slice_axis(2, static_cast<int64_t>(row), static_cast<int64_t>(down->window.output),
                        static_cast<int64_t>(y.stride));
      places.slice_axis(3, static_cast<int64_t>(column), static_cast<int64_t>(across->window.output),
                        static_cast<int64_t>(x.stride));
      const Tensor phase = result.view(places);
      const Tensor part = target_for(phase, phase.dtype());
      run(Convolve{{down->window, across->window, groups}, {}, nullptr}, {outputs, filters}, part);
      ft::copy(phase, part);
    }
  }
}

void Cpu::run(const Correlate& primitive, const Correlate::Operands& operands, const Tensor& result) {
  const auto& [x, outputs] = operands;
  if (x.size() == 0 || outputs.size() == 0) return clear(result);

  // One product for each group, whose depth runs over every pixel of every image.
  const kernels::PaddedPlane plane{primitive.geometry.y, primitive.geometry.x};
  const auto groups = static_cast<size_t>(primitive.geometry.groups);
  const DType dtype = result.dtype();
  const Patches patches(x.dtype() == dtype ? x : copy_of(x, dtype), plane, extent(result, 1), true);
  const Tensor by_output = dense(with_axes_swapped(outputs, 0, 1), dtype);
  const size_t rows = extent(result, 0) / groups;
  const size_t columns = result.size() / groups / rows;
  const size_t depth = by_output.size() / groups / rows;
  // A small result is too little to divide between threads, so its depth is, whatever their number.
  const size_t wanted =
      std::clamp<size_t>(std::min(depth / kLeastPartDepth, kMostPartialSums / result.size()), 1, kMostParts);
  const size_t step = ceil_div(depth, std::bit_floor(wanted));
  const size_t parts = ceil_div(depth, step);
  const Tensor sums =
      parts == 1 ? result : Tensor::empty({static_cast<int64_t>(parts), static_cast<int64_t>(result.size())}, dtype);
  const size_t width = width_of(dtype);
  kernels::for_each_product(parts * groups, kernels::product_work(rows, columns, step), [&](size_t index) {
    const size_t group = index % groups;
    const size_t first = index / groups * step;
    const kernels::Factor left{
        by_output.data() + (group * rows * depth + first) * width, dtype, {static_cast<ptrdiff_t>(depth)}, {1}};
    kernels::Factor right = patches.factor(0, group).from(first);
    std::swap(right.lines, right.depth);
    kernels::multiply({dtype, rows, columns, std::min(step, depth - first), left, right,
                       sums.data() + index * rows * columns * width, static_cast<ptrdiff_t>(columns)});
  });
  if (parts > 1) run(Reduce{Reduction::kSum, AxisSet{1}}, {sums}, result);
}

}  // namespace ft::cpu
