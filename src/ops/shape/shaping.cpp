#include "ops/shape/shaping.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "core/copy.h"
#include "ops/create/creation.h"
#include "ops/math/elementwise.h"
#include "ops/shape/copying.h"
#include "ops/shape/indexing.h"
#include "ops/shape/joining.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

// From 0 up to `period`, also for a negative value.
int64_t wrapped(int64_t value, int64_t period) { return (value % period + period) % period; }

// Repeats each axis as a whole, or else each of its entries, by copying a view with zero strides.
Tensor replicate(const Tensor& x, const Dims& counts, bool as_a_whole) {
  Dims shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis)
    shape[axis] = saturating_multiply(shape[axis], checked_count(counts[axis]));
  element_count(shape);
  // Each element is read many times, so a strided x is worth gathering once.
  const Tensor repeating = view_of(x.is_contiguous() ? x : clone(x), [&](Layout& layout) {
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
      // Axes of size one are dropped, to stay within the limit on rank.
      const bool is_dropped = x.dim(axis) == 1;
      if (is_dropped) layout.erase_axis(axis);
      const int place = as_a_whole || is_dropped ? axis : axis + 1;
      if (counts[axis] != 1 && x.dim(axis) != 0) layout.insert_axis(place, counts[axis], 0);
    }
  });
  return reshape(clone(repeating), shape);
}

enum class PadMode : uint8_t { kConstant, kEdge, kReflect, kSymmetric, kWrap };

PadMode pad_mode(std::string_view name) {
  constexpr std::string_view kNames[] = {"constant", "edge", "reflect", "symmetric", "wrap"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) fail(ErrorCode::kArgument, "mode must be constant, edge, reflect, symmetric or wrap");
  return static_cast<PadMode>(found - kNames);
}

// The entry that a place outside an axis of `size` copies.
int64_t pad_source(PadMode mode, int64_t place, int64_t size) {
  if (mode == PadMode::kEdge || size == 1) return place < 0 ? 0 : size - 1;
  if (mode == PadMode::kWrap) return wrapped(place, size);
  const int64_t period = mode == PadMode::kReflect ? 2 * size - 2 : 2 * size;
  const int64_t phase = wrapped(place, period);
  return phase < size ? phase : period - phase - (mode == PadMode::kReflect ? 0 : 1);
}

// What lies at `count` places of an axis, from `start` on.
Tensor border(const Tensor& x, int axis, int64_t start, int64_t count, PadMode mode, const Tensor& constant) {
  const Dims shape = x.shape().with(axis, count);
  if (mode != PadMode::kConstant && count != 0 && x.dim(axis) == 0) {
    fail(ErrorCode::kShape, "only a constant can pad axis {}, which is empty", axis);
  }
  if (mode == PadMode::kConstant || shape.product() == 0) return broadcast_to(constant, shape);
  const Tensor sources = from_host({count}, DType::kUint32, [&](void* elements) {
    for (int64_t index = 0; index < count; ++index) {
      static_cast<uint32_t*>(elements)[index] = static_cast<uint32_t>(pad_source(mode, start + index, x.dim(axis)));
    }
  });
  return take(x, {sources}, axis);
}

// Keeps the diagonals of each matrix from `lowest` to `highest` above the main one.
Tensor band(const Tensor& x, int64_t lowest, int64_t highest) {
  if (x.rank() < 2) fail(ErrorCode::kShape, "needs at least 2 axes, got shape {}", x.shape());
  if (x.size() == 0) return clone(x);
  // The mask is constant along each diagonal, so it is a view of one flag for each.
  const int64_t rows = x.dim(-2);
  const int64_t diagonals = rows + x.dim(-1) - 1;
  const Tensor flags = zeros({diagonals}, DType::kBool);
  const int64_t first = std::clamp<int64_t>(lowest + rows - 1, 0, diagonals);
  const int64_t end = std::clamp<int64_t>(highest + rows, first, diagonals);
  assign(narrow(flags, 0, first, end - first), 1.0);
  return where(flags.view({{rows, x.dim(-1)}, {-1, 1}, rows - 1}), x, zeros({}, x.dtype()));
}

}  // namespace

Tensor tile(const Tensor& x, const Dims& repeats) {
  Dims counts = repeats;
  Dims shape = x.shape();
  while (counts.size() < shape.size()) counts.insert(0, 1);
  while (shape.size() < counts.size()) shape.insert(0, 1);
  return replicate(reshape(x, shape), counts, true);
}

Tensor repeat(const Tensor& x, int64_t count, std::optional<int64_t> axis) {
  if (!axis) return repeat(reshape(x, {-1}), count, 0);
  return replicate(x, Dims::filled(x.rank(), 1).with(normalize_axis(*axis, x.rank()), count), false);
}

Tensor repeat_each(const Tensor& x, const Tensor& counts, std::optional<int64_t> axis) {
  if (!axis) return repeat_each(reshape(x, {-1}), counts, 0);
  const int along = normalize_axis(*axis, x.rank());
  if (!is_integer(counts.dtype())) fail(ErrorCode::kDtype, "counts must have an integer dtype, got {}", counts.dtype());
  if (counts.rank() > 1 || (counts.size() != 1 && counts.dim(0) != x.dim(along))) {
    fail(ErrorCode::kShape, "needs one count, or one for each of the {} entries of axis {}; got shape {}", x.dim(along),
         along, counts.shape());
  }
  return take(x, {repeated_positions(broadcast_to(counts, {x.dim(along)}))}, along);
}

Tensor roll(const Tensor& x, const Dims& shifts, const std::optional<Dims>& axes) {
  if (!axes) return reshape(roll(reshape(x, {-1}), shifts, Dims{0}), x.shape());
  if (shifts.size() != axes->size() && shifts.size() != 1 && axes->size() != 1) {
    fail(ErrorCode::kShape, "shifts {} and axes {} must have the same length", shifts, *axes);
  }
  Tensor result = x;
  for (int pair = 0; pair < (shifts.size() == 1 ? axes->size() : shifts.size()); ++pair) {
    const int axis = normalize_axis((*axes)[pair % axes->size()], x.rank());
    const int64_t size = x.dim(axis);
    const int64_t moved = size == 0 ? 0 : wrapped(shifts[pair % shifts.size()], size);
    result = concat(std::array{narrow(result, axis, size - moved, moved), narrow(result, axis, 0, size - moved)}, axis);
  }
  return result.is_same(x) ? clone(x) : result;
}

Tensor pad(const Tensor& x, std::span<const Dims> widths, std::string_view mode, const std::optional<Scalar>& value) {
  const PadMode how = pad_mode(mode);
  if (value && how != PadMode::kConstant) fail(ErrorCode::kArgument, "only the constant mode takes a value");
  if (widths.size() != 1 && std::ssize(widths) != x.rank()) {
    fail(ErrorCode::kShape, "needs one pair of widths, or one for each axis of shape {}; got {}", x.shape(),
         widths.size());
  }
  const auto widths_of = [&](int axis) -> const Dims& { return widths[static_cast<size_t>(axis) % widths.size()]; };
  for (const Dims& pair : widths) {
    if (pair.empty() || pair.size() > 2 || pair[0] < 0 || pair.back() < 0) {
      fail(ErrorCode::kArgument, "widths must be [before, after], and not negative; got {}", pair);
    }
  }
  Dims shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] += widths_of(axis)[0] + widths_of(axis).back();
  element_count(shape);

  const Tensor constant = value ? value->to_tensor(x.dtype()) : zeros({}, x.dtype());
  Tensor result = x;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] == x.dim(axis)) continue;
    const Dims& pair = widths_of(axis);
    result = concat(std::array{border(result, axis, -pair[0], pair[0], how, constant), result,
                               border(result, axis, x.dim(axis), pair.back(), how, constant)},
                    axis);
  }
  return result.is_same(x) ? clone(x) : result;
}

Tensor tril(const Tensor& x, int64_t offset) { return band(x, -kMaxElements, offset); }

Tensor triu(const Tensor& x, int64_t offset) { return band(x, offset, kMaxElements); }

Tensor diag(const Tensor& x, int64_t offset) {
  if (x.rank() == 2) return clone(diagonal(x, offset, 0, 1));
  if (x.rank() != 1) fail(ErrorCode::kShape, "needs a vector or a matrix, got shape {}", x.shape());
  const Dims widths{std::max<int64_t>(offset, 0), std::max<int64_t>(-offset, 0)};
  const int64_t size = x.dim(0) + widths[0] + widths[1];
  element_count({size, size});
  return band(broadcast_to(pad(x, {&widths, 1}, "constant", {}), {size, size}), offset, offset);
}

std::vector<Tensor> meshgrid(std::span<const Tensor> vectors, bool is_cartesian) {
  Dims shape;
  for (const Tensor& each : vectors) shape.push_back(static_cast<int64_t>(each.size()));
  const bool swaps = is_cartesian && shape.size() > 1;
  if (swaps) std::swap(shape[0], shape[1]);
  std::vector<Tensor> grids(vectors.size());
  for (int index = 0; index < shape.size(); ++index) {
    const Dims along_axis = Dims::filled(shape.size(), 1).with(swaps && index < 2 ? 1 - index : index, -1);
    grids[index] = clone(broadcast_to(reshape(vectors[index], along_axis), shape));
  }
  return grids;
}

}  // namespace ft
