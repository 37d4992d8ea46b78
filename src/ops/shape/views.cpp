#include "ops/shape/views.h"

#include <algorithm>
#include <cstdlib>

#include "base/checked.h"
#include "base/error.h"
#include "ops/common/run.h"
#include "ops/shape/copying.h"

namespace ft {
namespace {

// Each view costs a few hundred bytes, however few elements it has.
constexpr int64_t kMaxParts = 1 << 22;

Dims resolve_unknown_size(const Tensor& x, const Dims& shape) {
  Dims result = shape;
  const auto* unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) {
    if (std::ranges::count(shape, -1) > 1) fail(ErrorCode::kShape, "only one size can be -1, got {}", shape);
    int64_t& size = result[static_cast<int>(unknown - shape.begin())];
    size = 1;
    const int64_t known = element_count(result);
    if (known == 0) fail(ErrorCode::kShape, "cannot infer the -1 in {}, since another size is 0", shape);
    size = static_cast<int64_t>(x.size()) / known;
  }
  if (element_count(result) != static_cast<int64_t>(x.size())) {
    fail(ErrorCode::kShape, "cannot fit the {} elements of shape {} into shape {}", x.size(), x.shape(), shape);
  }
  return result;
}

bool contains(const Dims& axes, int64_t axis) { return std::ranges::find(axes, axis) != axes.end(); }

// Python's rules: bounds may be negative, missing or out of range.
void slice_range(Layout& layout, int axis, const SliceItem& range) {
  if (range.step == 0) fail(ErrorCode::kArgument, "the step of a slice cannot be 0");
  const int64_t size = layout.shape[axis];
  const int64_t step = std::clamp(range.step, -kMaxElements, kMaxElements);
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = size + lowest;
  const auto bound = [&](std::optional<int64_t> given, int64_t fallback) {
    return given ? std::clamp(*given < 0 ? *given + size : *given, lowest, highest) : fallback;
  };
  const int64_t start = bound(range.start, step > 0 ? lowest : highest);
  const int64_t stop = bound(range.stop, step > 0 ? highest : lowest);
  layout.slice_axis(axis, start, ceil_div(std::max<int64_t>(step > 0 ? stop - start : start - stop, 0), std::abs(step)),
                    step);
}

std::vector<Tensor> collect(int64_t count, FunctionRef<Tensor(int64_t)> part) {
  if (count > kMaxParts) fail(ErrorCode::kLimit, "would make {} tensors; the limit is {}", count, kMaxParts);
  std::vector<Tensor> parts(static_cast<size_t>(count));
  for (int64_t index = 0; index < count; ++index) parts[static_cast<size_t>(index)] = part(index);
  return parts;
}

}  // namespace

Tensor view_of(const Tensor& x, FunctionRef<void(Layout&)> change) {
  Layout layout = x.layout();
  change(layout);
  Tensor view = x.view(layout);
  if (!wants_gradient({&x, 1})) return view;
  layout = Layout::row_major(x.shape());
  change(layout);
  return record(primitives::View{layout.strides, layout.offset}, {x}, std::move(view));
}

Tensor reshape(const Tensor& x, const Dims& shape) {
  const Dims target = resolve_unknown_size(x, shape);
  const std::optional<Layout> layout = x.layout().reshaped(target);
  return layout ? record(primitives::Reshape{}, {x}, x.view(*layout)) : reshape(clone(x), target);
}

Tensor transpose(const Tensor& x, const std::optional<Dims>& axes) {
  Dims order;
  if (axes) {
    if (axes->size() != x.rank())
      fail(ErrorCode::kShape, "axes {} must name each axis of shape {} once", *axes, x.shape());
    order = normalize_axes(*axes, x.rank());
  }
  while (order.size() < x.rank()) order.push_back(x.rank() - 1 - order.size());
  return view_of(x, [&](Layout& layout) { layout = layout.permuted(order); });
}

Tensor swap_axes(const Tensor& x, int64_t first, int64_t second) {
  Dims order = Dims::iota(x.rank());
  std::swap(order[normalize_axis(first, x.rank())], order[normalize_axis(second, x.rank())]);
  return transpose(x, order);
}

Tensor move_axes(const Tensor& x, const Dims& sources, const Dims& destinations) {
  if (sources.size() != destinations.size()) {
    fail(ErrorCode::kArgument, "source {} and destination {} must have the same length", sources, destinations);
  }
  const Dims from = normalize_axes(sources, x.rank());
  const Dims to = normalize_axes(destinations, x.rank());
  Dims order = Dims::filled(x.rank(), -1);
  for (int index = 0; index < from.size(); ++index) order[static_cast<int>(to[index])] = from[index];
  int64_t next = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (order[axis] >= 0) continue;
    while (contains(from, next)) ++next;
    order[axis] = next++;
  }
  return transpose(x, order);
}

Tensor squeeze(const Tensor& x, const std::optional<Dims>& axes) {
  const Dims chosen = axes ? normalize_axes(*axes, x.rank()) : Dims{};
  Dims shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axes ? !contains(chosen, axis) : x.dim(axis) != 1) {
      shape.push_back(x.dim(axis));
    } else if (x.dim(axis) != 1) {
      fail(ErrorCode::kShape, "axis {} of shape {} has size {}, not 1", axis, x.shape(), x.dim(axis));
    }
  }
  return reshape(x, shape);
}

Tensor expand_dims(const Tensor& x, const Dims& axes) {
  Dims shape = Dims::filled(x.rank() + axes.size(), 1);
  const Dims added = normalize_axes(axes, shape.size());
  for (int axis = 0, source = 0; axis < shape.size(); ++axis) {
    if (!contains(added, axis)) shape[axis] = x.dim(source++);
  }
  return reshape(x, shape);
}

Tensor flip(const Tensor& x, const std::optional<Dims>& axes) {
  const Dims chosen = axes ? normalize_axes(*axes, x.rank()) : Dims::iota(x.rank());
  return view_of(x, [&](Layout& layout) {
    for (const int64_t each : chosen) {
      const auto axis = static_cast<int>(each);
      layout.slice_axis(axis, x.dim(axis) - 1, x.dim(axis), -1);
    }
  });
}

Tensor broadcast_to(const Tensor& x, const Dims& shape) {
  Tensor view = view_of(x, [&](Layout& layout) { layout = layout.broadcast_to(shape); });
  view.make_read_only();
  return view;
}

Tensor as_read_only(const Tensor& x) { return broadcast_to(x, x.shape()); }

Tensor as_strided(const Tensor& x, const Dims& shape, const Dims& strides, int64_t offset) {
  if (shape.size() != strides.size())
    fail(ErrorCode::kShape, "shape {} and strides {} must have the same length", shape, strides);
  const int64_t stored = x.capacity();
  Layout layout{shape, strides, x.offset() + offset};
  const bool is_empty = element_count(shape) == 0;
  // Each term is bounded first, so that their sum cannot overflow.
  bool is_inside = offset >= -stored && offset <= stored;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int64_t stride = std::clamp(strides[axis], -kMaxElements, kMaxElements);
    layout.strides[axis] = stride;
    if (shape[axis] > 1) is_inside = is_inside && saturating_multiply(std::abs(stride), shape[axis] - 1) < stored;
  }
  if (is_empty) {
    layout = Layout::row_major(shape);
  } else if (!is_inside || layout.extent().lowest < 0 || layout.extent().highest >= stored) {
    fail(ErrorCode::kIndex, "shape {} with strides {} at offset {} reaches outside the storage, which has {} elements",
         shape, strides, offset, stored);
  }
  return record(primitives::AsStrided{layout.strides, layout.offset}, {x}, x.view(layout));
}

Tensor diagonal(const Tensor& x, int64_t offset, int64_t first_axis, int64_t second_axis) {
  if (x.rank() < 2) fail(ErrorCode::kShape, "needs at least 2 axes, got shape {}", x.shape());
  const Dims axes = normalize_axes({first_axis, second_axis}, x.rank());
  const auto down = static_cast<int>(axes[0]);
  const auto across = static_cast<int>(axes[1]);
  const int64_t row = -std::clamp<int64_t>(offset, -kMaxElements, 0);
  const int64_t column = std::clamp<int64_t>(offset, 0, kMaxElements);
  const int64_t length = std::max<int64_t>(std::min(x.dim(down) - row, x.dim(across) - column), 0);
  return view_of(x, [&](Layout& layout) {
    layout.slice_axis(down, row, length);
    layout.slice_axis(across, column, length);
    const int64_t stride = layout.strides[down] + layout.strides[across];
    layout.erase_axis(std::max(down, across));
    layout.erase_axis(std::min(down, across));
    layout.insert_axis(layout.rank(), length, stride);
  });
}

Tensor unfold(const Tensor& x, int64_t axis, int64_t size, int64_t step) {
  const int along = normalize_axis(axis, x.rank());
  if (step < 1) fail(ErrorCode::kArgument, "the step must be at least 1, got {}", step);
  if (size < 0 || size > x.dim(along))
    fail(ErrorCode::kShape, "a window of {} does not fit axis {} of shape {}", size, along, x.shape());
  return view_of(x, [&](Layout& layout) {
    layout.insert_axis(layout.rank(), size, layout.strides[along]);
    layout.slice_axis(along, 0, (x.dim(along) - size) / step + 1, step);
  });
}

Tensor narrow(const Tensor& x, int axis, int64_t start, int64_t count) {
  return view_of(x, [&](Layout& layout) { layout.slice_axis(normalize_axis(axis, x.rank()), start, count); });
}

Tensor select(const Tensor& x, int axis, int64_t index) {
  const int along = normalize_axis(axis, x.rank());
  return view_of(x, [&](Layout& layout) {
    layout.slice_axis(along, normalize_index(index, along, x.dim(along)), 1);
    layout.erase_axis(along);
  });
}

Tensor slice(const Tensor& x, std::span<const SliceItem> items) {
  using Type = SliceItem::Type;
  const auto count = [&](Type type) { return static_cast<int>(std::ranges::count(items, type, &SliceItem::type)); };
  const int indexed = count(Type::kIndex) + count(Type::kRange);
  if (indexed > x.rank())
    fail(ErrorCode::kIndex, "got {} indices, but shape {} has {} axes", indexed, x.shape(), x.rank());
  if (count(Type::kEllipsis) > 1) fail(ErrorCode::kIndex, "'...' can appear only once");
  return view_of(x, [&](Layout& layout) {
    int axis = 0;
    for (const SliceItem& item : items) {
      switch (item.type) {
        case Type::kIndex:
          layout.slice_axis(
              axis, normalize_index(item.start.value_or(0), axis + x.rank() - layout.rank(), layout.shape[axis]), 1);
          layout.erase_axis(axis);
          break;
        case Type::kRange: slice_range(layout, axis++, item); break;
        case Type::kNewAxis: layout.insert_axis(axis++, 1, 0); break;
        case Type::kEllipsis: axis += x.rank() - indexed; break;
      }
    }
  });
}

std::vector<Tensor> split_evenly(const Tensor& x, int64_t parts, int64_t axis) {
  const int along = normalize_axis(axis, x.rank());
  if (parts < 1) fail(ErrorCode::kArgument, "the number of parts must be at least 1, got {}", parts);
  if (x.dim(along) % parts != 0)
    fail(ErrorCode::kShape, "axis {} of shape {} does not divide into {} equal parts", along, x.shape(), parts);
  const int64_t length = x.dim(along) / parts;
  return collect(parts, [&](int64_t part) { return narrow(x, along, part * length, length); });
}

std::vector<Tensor> split_at(const Tensor& x, std::span<const int64_t> boundaries, int64_t axis) {
  const int along = normalize_axis(axis, x.rank());
  return collect(std::ssize(boundaries) + 1, [&](int64_t part) {
    const auto index = static_cast<size_t>(part);
    const SliceItem range{SliceItem::Type::kRange, index == 0 ? 0 : boundaries[index - 1],
                          index == boundaries.size() ? x.dim(along) : boundaries[index]};
    return view_of(x, [&](Layout& layout) { slice_range(layout, along, range); });
  });
}

std::vector<Tensor> unstack(const Tensor& x, int64_t axis) {
  const int along = normalize_axis(axis, x.rank());
  return collect(x.dim(along), [&](int64_t index) { return select(x, along, index); });
}

}  // namespace ft
