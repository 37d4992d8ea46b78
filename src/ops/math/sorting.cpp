#include "ops/math/sorting.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "core/copy.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/create/creation.h"
#include "ops/math/elementwise.h"
#include "ops/math/scans.h"
#include "ops/shape/complex.h"
#include "ops/shape/copying.h"
#include "ops/shape/indexing.h"
#include "ops/shape/joining.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

Tensor flattened(const Tensor& x) { return reshape(x, {static_cast<int64_t>(x.size())}); }

void require_int32_indices(int64_t length) {
  if (length > INT32_MAX) fail(ErrorCode::kLimit, "indices are int32, which cannot count {} elements", length);
}

// Without a count, the whole order.
Tensor order_along(const Tensor& x, int64_t axis, std::optional<int64_t> count, bool is_descending) {
  require_ordered(x.dtype());
  const Tensor rows = swap_axes(x, axis, -1);
  if (count && (*count < 0 || *count > rows.dim(-1))) {
    fail(ErrorCode::kArgument, "k must be from 0 to {}, the size of axis {}; got {}", rows.dim(-1), axis, *count);
  }
  require_int32_indices(rows.dim(-1));
  const Dims shape = rows.shape().with(rows.rank() - 1, count.value_or(rows.dim(-1)));
  return dense(swap_axes(run(primitives::Order{is_descending}, {rows}, Tensor::empty(shape, DType::kInt32)), axis, -1));
}

// An order of a vector in which equal elements are neighbours, and NaNs come last.
Tensor grouping_order(const Tensor& x) {
  if (!is_complex(x.dtype())) return argsort(x, 0);
  const Tensor keys = where(unary(ElementOp::kIsnan, x), NAN, x.detached());
  const Tensor order = argsort(imag(keys), 0);
  return take(order, {argsort(take(real(keys), {order}, 0), 0)}, 0);
}

}  // namespace

Tensor argsort(const Tensor& x, std::optional<int64_t> axis, bool is_descending) {
  return order_along(axis ? x : flattened(x), axis.value_or(0), {}, is_descending);
}

Tensor sort(const Tensor& x, std::optional<int64_t> axis, bool is_descending) {
  return take_along_axis(x, {argsort(x, axis, is_descending)}, axis);
}

std::vector<Tensor> topk(const Tensor& x, int64_t count, int64_t axis, bool takes_largest) {
  const Tensor indices = order_along(x, axis, count, takes_largest);
  return {take_along_axis(x, {indices}, axis), indices};
}

Tensor searchsorted(const Tensor& sorted, const Operand& values, std::string_view side) {
  if (side != "left" && side != "right") fail(ErrorCode::kArgument, "side must be 'left' or 'right', got '{}'", side);
  if (sorted.rank() != 1) fail(ErrorCode::kShape, "needs a sorted vector, got shape {}", sorted.shape());
  require_int32_indices(sorted.dim(0));
  const DType dtype = promote_to_compare(sorted, values);
  require_ordered(dtype);
  const Tensor wanted = as_dtype(values.to_tensor(dtype), dtype);
  return run(primitives::Search{side == "right"}, {as_dtype(sorted, dtype), wanted},
             Tensor::empty(wanted.shape(), DType::kInt32));
}

Tensor isin(const Tensor& x, const Operand& candidates) {
  const DType dtype = promote_to_compare(x, candidates);
  if (is_complex(dtype)) {
    // There is no order to search by, so each distinct value is given a number.
    const Tensor both = concat(std::array{as_dtype(x, dtype), candidates.to_tensor(dtype)}, {});
    const std::vector<Tensor> ids = split_at(unique(both, false, true, false)[1], std::array{x.shape().product()}, 0);
    return binary(ElementOp::kLogicalAnd, isin(reshape(ids[0], x.shape()), ids[1]), binary(ElementOp::kEq, x, x));
  }
  const Tensor sorted = sort(as_dtype(candidates.to_tensor(dtype), dtype), {});
  if (sorted.size() == 0) return zeros(x.shape(), DType::kBool);
  // Leaving the last out of the search keeps every place in range.
  const Tensor places = searchsorted(narrow(sorted, 0, 0, sorted.dim(0) - 1), x, "left");
  return binary(ElementOp::kEq, x, take(sorted, {places}, 0));
}

std::vector<Tensor> nonzero(const Tensor& x) {
  require_numbers(x.dtype());
  if (x.rank() == 0) fail(ErrorCode::kShape, "needs at least one axis, got shape []");
  require_int32_indices(static_cast<int64_t>(x.size()));
  Tensor rest = true_positions(x, DType::kInt32);
  std::vector<Tensor> indices(static_cast<size_t>(x.rank()));
  for (int axis = x.rank() - 1; axis > 0; --axis) {
    const Scalar size(std::min<int64_t>(x.dim(axis), INT32_MAX));
    indices[static_cast<size_t>(axis)] = binary(ElementOp::kMod, rest, size);
    rest = binary(ElementOp::kFloorDiv, rest, size);
  }
  indices[0] = rest;
  return indices;
}

std::vector<Tensor> unique(const Tensor& x, bool wants_indices, bool wants_inverse, bool wants_counts) {
  const Tensor elements = flattened(x);
  const Tensor order = grouping_order(elements);
  const Tensor sorted = take(elements.detached(), {order}, 0);
  const int64_t size = sorted.dim(0);
  const Tensor is_first = full({size}, Scalar(true), {});
  if (size > 1) {
    const Tensor before = narrow(sorted, 0, 0, size - 1);
    const Tensor differs = narrow(is_first, 0, 1, size - 1);
    binary(ElementOp::kNe, narrow(sorted, 0, 1, size - 1), before, Out(differs));
    // The NaNs come last, and count as one value.
    if (is_inexact(x.dtype()))
      binary(ElementOp::kLogicalAnd, differs, binary(ElementOp::kEq, before, before), Out(differs));
  }
  const Tensor starts = true_positions(is_first, DType::kInt32);
  const Tensor indices = take(order, {starts}, 0);
  std::vector<Tensor> results{take(elements, {indices}, 0)};
  if (wants_indices) results.push_back(indices);
  if (wants_inverse) {
    results.push_back(Tensor::empty(x.shape(), DType::kInt32));
    put(flattened(results.back()), {order}, sub(scan(ScanOp::kSum, is_first, 0), 1.0), 0);
  }
  if (wants_counts)
    results.push_back(diff(concat(std::array{starts, full({1}, Scalar(size), DType::kInt32)}, 0), 1, 0));
  return results;
}

}  // namespace ft
