#include "core/axes.h"

#include "core/layout.h"

namespace ft {

AxisSet axis_set(const std::optional<Dims>& axes, int rank) {
  if (!axes) return (AxisSet{1} << rank) - 1;
  AxisSet set = 0;
  for (const int64_t axis : normalize_axes(*axes, rank)) set |= AxisSet{1} << axis;
  return set;
}

Dims axes_in(AxisSet axes) {
  Dims list;
  for (int axis = 0; axis < kMaxRank; ++axis) {
    if ((axes >> axis & 1) != 0) list.push_back(axis);
  }
  return list;
}

Dims kept_shape(const Dims& shape, AxisSet axes) { return result_shape(shape, axes, true); }

Dims result_shape(const Dims& shape, AxisSet axes, bool keepdims) {
  Dims result;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const bool is_kept = (axes >> axis & 1) == 0;
    if (is_kept || keepdims) result.push_back(is_kept ? shape[axis] : 1);
  }
  return result;
}

int64_t reduced_count(const Dims& shape, AxisSet axes) {
  int64_t count = 1;
  for (const int64_t axis : axes_in(axes)) count *= shape[static_cast<int>(axis)];
  return count;
}

}  // namespace ft
