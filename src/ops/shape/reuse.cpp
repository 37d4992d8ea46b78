#include "ops/shape/reuse.h"

#include "base/error.h"
#include "core/copy.h"
#include "ops/common/run.h"

namespace ft {

bool can_overwrite(const Tensor& x, const Tensor& other) {
  if (!x.is_exclusive() || !is_float(x.dtype()) || wants_gradient(std::array{x, other})) return false;
  return !other || (other.dtype() == x.dtype() && broadcast_shapes(x.shape(), other.shape()) == x.shape());
}

Tensor appended(const Tensor& x, const Tensor& tail, int64_t given_axis, int64_t capacity) {
  const int axis = normalize_axis(given_axis, x.rank());
  const int64_t length = x.dim(axis);
  if (tail.rank() != x.rank() || tail.shape().with(axis, length) != x.shape())
    fail(ErrorCode::kShape, "shapes {} and {} must be equal except on axis {}", x.shape(), tail.shape(), axis);
  const Tensor room = capacity == 0 ? x : Tensor::empty(x.shape().with(axis, capacity), x.dtype());
  const auto part = [&](int64_t start, int64_t count) {
    Layout layout = room.layout();
    layout.slice_axis(axis, start, count);
    return room.view(layout);
  };
  Tensor result = part(0, length + tail.dim(axis));
  if (result.size() == 0 || result.layout().extent().highest >= room.capacity())
    fail(ErrorCode::kInternal, "there is no room to append");
  if (capacity != 0) copy(part(0, length), x);
  copy(part(length, tail.dim(axis)), tail);
  result.make_read_only();
  return result;
}

}  // namespace ft
