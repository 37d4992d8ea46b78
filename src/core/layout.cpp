#include "core/layout.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"

namespace ft {

Layout Layout::row_major(const Dims& shape) {
  Layout layout{shape, shape, 0};
  int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    layout.strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return layout;
}

bool Layout::is_contiguous() const {
  int64_t count = 1;
  bool is_dense = true;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != count) is_dense = false;
    count *= shape[axis];
  }
  return is_dense || count == 0;
}

bool Layout::may_repeat_elements() const {
  // Elements are distinct if each axis steps past all that the axes of smaller stride can reach.
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] < 2) continue;
    int64_t reach = 0;
    for (int other = 0; other < rank(); ++other) {
      if (other != axis && std::abs(strides[other]) <= std::abs(strides[axis])) {
        reach += std::abs(strides[other]) * (shape[other] - 1);
      }
    }
    if (reach >= std::abs(strides[axis])) return true;
  }
  return false;
}

Layout::Extent Layout::extent() const {
  Extent result{offset, offset};
  for (int axis = 0; axis < rank(); ++axis) {
    const int64_t reach = strides[axis] * (shape[axis] - 1);
    (reach < 0 ? result.lowest : result.highest) += reach;
  }
  return result;
}

void Layout::insert_axis(int axis, int64_t size, int64_t stride) {
  shape.insert(axis, size);
  strides.insert(axis, stride);
}

void Layout::erase_axis(int axis) {
  shape.erase(axis);
  strides.erase(axis);
}

void Layout::slice_axis(int axis, int64_t start, int64_t count, int64_t step) {
  // Neither the start of an empty slice nor the step of a single entry is bounded by the axis.
  if (count > 0) offset += start * strides[axis];
  if (count > 1) strides[axis] *= step;
  shape[axis] = count;
}

Layout Layout::at(const Dims& index) const {
  if (index.size() > rank()) fail_index_length(index, shape);
  Layout result{shape.sub(index.size(), rank()), strides.sub(index.size(), rank()), offset};
  for (int axis = 0; axis < index.size(); ++axis)
    result.offset += normalize_index(index[axis], axis, shape[axis]) * strides[axis];
  return result;
}

Layout Layout::permuted(const Dims& axes) const {
  Layout result = *this;
  for (int axis = 0; axis < rank(); ++axis) {
    const auto source = static_cast<int>(axes[axis]);
    result.shape[axis] = shape[source];
    result.strides[axis] = strides[source];
  }
  return result;
}

Layout Layout::broadcast_to(const Dims& target) const {
  Layout result{target, Dims::filled(target.size(), 0), offset};
  const int added = target.size() - rank();
  for (int axis = 0; axis < rank(); ++axis) {
    if (added >= 0 && shape[axis] == target[axis + added]) {
      result.strides[axis + added] = strides[axis];
    } else if (added < 0 || shape[axis] != 1) {
      fail(ErrorCode::kShape, "cannot broadcast shape {} to {}", shape, target);
    }
  }
  return result;
}

std::optional<Layout> Layout::reshaped(const Dims& target) const {
  Layout result = row_major(target);
  result.offset = offset;
  if (is_contiguous()) return result;

  // From the last axis on, each new axis takes its elements from a run of evenly spaced ones.
  int source = rank();
  int64_t run_count = 1;
  int64_t run_stride = 1;
  for (int axis = target.size() - 1; axis >= 0; --axis) {
    while (run_count % target[axis] != 0) {
      --source;
      if (run_count == 1) run_stride = strides[source];
      if (shape[source] != 1 && strides[source] != run_stride * run_count) return std::nullopt;
      run_count *= shape[source];
    }
    result.strides[axis] = run_stride;
    run_stride *= target[axis];
    run_count /= target[axis];
  }
  return result;
}

std::optional<Layout> Layout::seen_through(const Layout& view) const {
  Layout result{view.shape, Dims::filled(view.rank(), 0), offset};
  // Each run of evenly spaced elements is a digit of the view's offset and strides. No step may carry into the next.
  Layout rest = view;
  for (int source = rank() - 1; source >= 0;) {
    int64_t run_count = 1;
    int64_t run_stride = 0;
    for (; source >= 0; run_count *= shape[source--]) {
      if (run_count == 1) run_stride = strides[source];
      if (shape[source] != 1 && strides[source] != run_stride * run_count) break;
    }
    Extent digits{rest.offset % run_count, rest.offset % run_count};
    rest.offset /= run_count;
    result.offset += digits.lowest * run_stride;
    for (int axis = 0; axis < view.rank(); ++axis) {
      const int64_t step = view.shape[axis] == 1 ? 0 : rest.strides[axis] % run_count;
      rest.strides[axis] /= run_count;
      result.strides[axis] += step * run_stride;
      (step < 0 ? digits.lowest : digits.highest) += step * (view.shape[axis] - 1);
    }
    if (digits.lowest < 0 || digits.highest >= run_count) return std::nullopt;
  }
  return result;
}

void fail_index_length(const Dims& index, const Dims& shape) {
  fail(ErrorCode::kIndex, "index {} has {} entries, but shape {} has {} axes", index, index.size(), shape,
       shape.size());
}

Dims broadcast_shapes(const Dims& a, const Dims& b) {
  const Dims& shorter = a.size() < b.size() ? a : b;
  Dims result = a.size() < b.size() ? b : a;
  const int added = result.size() - shorter.size();
  for (int axis = 0; axis < shorter.size(); ++axis) {
    int64_t& size = result[axis + added];
    if (size == 1) {
      size = shorter[axis];
    } else if (shorter[axis] != 1 && shorter[axis] != size) {
      fail(ErrorCode::kShape, "cannot broadcast shapes {} and {}", a, b);
    }
  }
  return result;
}

int normalize_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) fail(ErrorCode::kShape, "axis {} is out of range for {} axes", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims normalize_axes(const Dims& axes, int rank) {
  Dims result;
  uint32_t seen = 0;
  for (const int64_t given : axes) {
    const int axis = normalize_axis(given, rank);
    if ((seen >> axis & 1) != 0) fail(ErrorCode::kArgument, "axis {} is repeated in {}", axis, axes);
    seen |= 1U << axis;
    result.push_back(axis);
  }
  return result;
}

int64_t normalize_index(int64_t index, int axis, int64_t size) {
  if (index < -size || index >= size) {
    fail(ErrorCode::kIndex, "index {} is out of range for axis {} of size {}", index, axis, size);
  }
  return index < 0 ? index + size : index;
}

}  // namespace ft
