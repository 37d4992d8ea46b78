#include "ops/nn/volumes.h"

#include <algorithm>

#include "core/copy.h"
#include "ops/create/creation.h"
#include "ops/shape/copying.h"
#include "ops/shape/indexing.h"
#include "ops/shape/shaping.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

Dims with_batch(Dims shape) {
  if (shape.size() == 4) shape.insert(0, 1);
  return shape;
}

// [taps, outputs] of the slice that each tap reads. Padding is one more slice after the last.
Tensor slices_read(const Window& depth) {
  const auto inputs = static_cast<int64_t>(depth.input);
  const Dims shape{static_cast<int64_t>(depth.taps), static_cast<int64_t>(depth.output)};
  return from_host(shape, DType::kInt64, [&](void* table) {
    auto* next = static_cast<int64_t*>(table);
    for (uint64_t tap = 0; tap < depth.taps; ++tap) {
      for (uint64_t output = 0; output < depth.output; ++output) {
        const int64_t slice = static_cast<int64_t>(output * depth.stride + tap * depth.dilation) - depth.padding;
        *next++ = slice < 0 ? inputs : std::min(slice, inputs);
      }
    }
  });
}

}  // namespace

Tensor merge_depth_taps(const Tensor& weight) {
  return reshape(weight, weight.shape().sub(1, 5).with(0, weight.dim(0)).with(1, weight.dim(1) * weight.dim(2)));
}

Tensor to_slices(const Tensor& volumes) {
  const Dims shape = with_batch(volumes.shape());
  return reshape(swap_axes(volumes, -4, -3), {shape[0] * shape[2], shape[1], shape[3], shape[4]});
}

Tensor from_slices(const Tensor& slices, const Dims& shape) {
  const int channels = shape.size() - 4;
  const Dims swapped = shape.with(channels, shape[channels + 1]).with(channels + 1, shape[channels]);
  return contiguous(swap_axes(reshape(slices, swapped), -4, -3));
}

Tensor unfold_depth(const Tensor& volumes, const Window& depth) {
  const Dims shape = with_batch(volumes.shape());
  const std::array widths{Dims{0}, Dims{0}, Dims{0, 1}, Dims{0}, Dims{0}};
  const Tensor windows = take(pad(reshape(volumes, shape), widths, "constant", {}), {slices_read(depth)}, 2);
  return to_slices(reshape(windows, shape.with(1, shape[1] * windows.dim(2)).with(2, windows.dim(3))));
}

Tensor fold_depth(const Tensor& slices, const Window& depth, const Dims& shape) {
  const Dims full = with_batch(shape);
  const Tensor places = slices_read(depth);
  const Tensor terms = reshape(slices, {full[0], places.dim(1), full[1], places.dim(0), full[3], full[4]});
  const Tensor sums =
      index_add(zeros(full.with(2, full[2] + 1), slices.dtype()), {places}, move_axes(terms, {1}, {3}), 2);
  return reshape(contiguous(narrow(sums, 2, 0, full[2])), shape);
}

}  // namespace ft
