#include "ops/sorting.h"

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "base/shared_bytes.h"
#include "core/map.h"
#include "core/walk.h"
#include "kernels/sort.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/joining.h"
#include "ops/scans.h"
#include "ops/views.h"

namespace ft {
namespace {

// The time to sort or search for an element, in additions.
constexpr size_t kSortWork = 32;
// A heap beats a full sort when at most one element in this many is wanted.
constexpr int64_t kHeapShare = 16;

Tensor flattened(const Tensor& x) { return reshape(x, {static_cast<int64_t>(x.size())}); }

void require_int32_indices(int64_t length) {
  if (length > INT32_MAX) fail(ErrorCode::kLimit, "indices are int32, which cannot count {} elements", length);
}

// The same shape, with each string's place among the distinct ones.
Tensor string_ranks(const Tensor& x) {
  const Tensor strings = dense(x);
  Tensor ranks = Tensor::empty(x.shape(), DType::kUint32);
  const Buffer buffer(uint64_t{x.size()} * sizeof(void*));
  const std::span order(buffer.data<const SharedBytes*>(), x.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = strings.data<SharedBytes>() + i;
  const auto precedes = [](const SharedBytes* a, const SharedBytes* b) { return a->view() < b->view(); };
  // A heap sort takes a tenth of the code that std::sort does.
  std::ranges::make_heap(order, precedes);
  std::ranges::sort_heap(order, precedes);
  uint32_t rank = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    if (i != 0 && precedes(order[i - 1], order[i])) ++rank;
    ranks.data<uint32_t>()[order[i] - strings.data<SharedBytes>()] = rank;
  }
  return ranks;
}

Tensor sort_keys(const Tensor& x, bool is_descending) {
  if (x.dtype() == DType::kString) return sort_keys(string_ranks(x), is_descending);
  const double reverses = is_descending ? 1 : 0;
  kernels::MapKernel kernel = kernels::key_kernel(x.dtype());
  kernel.parameters = &reverses;
  Tensor keys = Tensor::empty(x.shape(), kernel.output);
  map(kernel, keys, {&x, 1});
  return keys;
}

// The first `count` indices of the order of each row.
Tensor order_rows(const Tensor& x, int64_t count, bool is_descending) {
  require_int32_indices(x.dim(-1));
  const bool uses_heap = count <= x.dim(-1) / kHeapShare;
  const Tensor indices = Tensor::empty(uses_heap ? x.shape().with(x.rank() - 1, count) : x.shape(), DType::kInt32);
  if (indices.size() != 0) {
    const Tensor keys = sort_keys(x, is_descending);
    const size_t width = width_of(keys.dtype());
    const auto length = static_cast<size_t>(x.dim(-1));
    const auto kept = static_cast<size_t>(indices.dim(-1));
    const uint64_t spare_count = uses_heap ? 0 : x.size();
    const Buffer spare_keys(spare_count * width);
    const Buffer spare_indices(spare_count * sizeof(int32_t));
    const size_t work = std::min(length, kWorkPerTask) * (uses_heap ? 1 : kSortWork);
    parallel_ranges(x.size() / length, work, [&](size_t row, size_t last) {
      const size_t start = row * length;
      if (!uses_heap) {
        return kernels::argsort(
            width, {keys.data() + start * width, indices.data<int32_t>() + start, spare_keys.data() + start * width,
                    spare_indices.data<int32_t>() + start, last - row, length});
      }
      for (; row < last; ++row) {
        kernels::argsort_first(width, indices.data<int32_t>() + row * kept, kept, keys.data() + row * length * width,
                               length);
      }
    });
  }
  return narrow(indices, x.rank() - 1, 0, count);
}

// Without a count, the whole order.
Tensor order_along(const Tensor& x, int64_t axis, std::optional<int64_t> count, bool is_descending) {
  const Tensor rows = swap_axes(x, axis, -1);
  if (count && (*count < 0 || *count > rows.dim(-1))) {
    fail(ErrorCode::kArgument, "k must be from 0 to {}, the size of axis {}; got {}", rows.dim(-1), axis, *count);
  }
  return dense(swap_axes(order_rows(rows, count.value_or(rows.dim(-1)), is_descending), axis, -1));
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
  const DType lanes = width_of(dtype) < 4 ? DType::kFloat32 : dtype;
  const auto in_lanes = [&](const Tensor& x) { return as_dtype(as_dtype(x, dtype), lanes); };
  const Tensor table = in_lanes(sorted);
  const Tensor wanted = dense(in_lanes(values.to_tensor(dtype)));
  Tensor places = Tensor::empty(wanted.shape(), DType::kInt32);
  parallel_ranges(places.size(), kSortWork, [&](size_t first, size_t last) {
    kernels::search_sorted(lanes, {places.data<int32_t>() + first, wanted.data() + first * width_of(lanes),
                                   last - first, table.data(), byte_step(table, 0), table.size(), side == "right"});
  });
  return places;
}

Tensor isin(const Tensor& x, const Operand& candidates) {
  const DType dtype = promote_to_compare(x, candidates);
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
  const Tensor keys = sort_keys(elements, false);
  const Tensor order = argsort(keys, 0);
  const Tensor sorted = take(keys, {order}, 0);
  const int64_t size = sorted.dim(0);
  const Tensor is_first = full({size}, Scalar(true), {});
  if (size > 1) {
    binary(ElementOp::kNe, narrow(sorted, 0, 1, size - 1), narrow(sorted, 0, 0, size - 1),
           Out(narrow(is_first, 0, 1, size - 1)));
  }
  const Tensor starts = true_positions(is_first, DType::kInt32);
  const Tensor indices = take(order, {starts}, 0);
  std::vector<Tensor> results{take(elements, {indices}, 0)};
  if (wants_indices) results.push_back(indices);
  if (wants_inverse) {
    results.push_back(Tensor::empty(x.shape(), DType::kInt32));
    put(flattened(results.back()), {order}, sub(scan(Scan::kSum, is_first, 0), 1.0), 0);
  }
  if (wants_counts)
    results.push_back(diff(concat(std::array{starts, full({1}, Scalar(size), DType::kInt32)}, 0), 1, 0));
  return results;
}

}  // namespace ft
