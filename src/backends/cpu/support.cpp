#include "backends/cpu/support.h"

#include <cstring>

#include "core/copy.h"

namespace ft::cpu {

Tensor reshaped(const Tensor& x, const Dims& shape) {
  const std::optional<Layout> layout = x.layout().reshaped(shape);
  return layout ? x.view(*layout) : reshaped(dense(x), shape);
}

Tensor with_axes_swapped(const Tensor& x, int first, int second) {
  return x.view(x.layout().permuted(Dims::iota(x.rank()).with(first, second).with(second, first)));
}

Tensor narrowed(const Tensor& x, int axis, int64_t start, int64_t count) {
  Layout layout = x.layout();
  layout.slice_axis(axis, start, count);
  return x.view(layout);
}

Tensor target_for(const Tensor& result, DType dtype) {
  return result.is_contiguous() && result.dtype() == dtype ? result : Tensor::empty(result.shape(), dtype);
}

void clear(const Tensor& x) { std::memset(x.data(), 0, byte_count(x)); }

}  // namespace ft::cpu
