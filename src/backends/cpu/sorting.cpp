#include <algorithm>

#include "backends/cpu/backend.h"
#include "backends/cpu/drivers/map.h"
#include "backends/cpu/drivers/walk.h"
#include "backends/cpu/support.h"
#include "base/parallel.h"
#include "base/shared_bytes.h"
#include "core/copy.h"
#include "kernels/reduce/sort.h"

namespace ft::cpu {
namespace {

// The time to sort or search for an element, in additions.
constexpr size_t kSortWork = 32;
// A heap beats a full sort when at most one element in this many is wanted.
constexpr size_t kHeapShare = 16;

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

}  // namespace

void Cpu::run(const Order& primitive, const Order::Operands& operands, const Tensor& result) {
  const auto& [x] = operands;
  if (result.size() == 0) return;
  const Tensor keys = sort_keys(x, primitive.is_descending);
  const size_t width = width_of(keys.dtype());
  const size_t length = extent(x, -1);
  const size_t kept = extent(result, -1);
  const bool uses_heap = kept <= length / kHeapShare;
  const Tensor indices = uses_heap || kept == length ? result : Tensor::empty(x.shape(), DType::kInt32);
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
  ft::copy(result, narrowed(indices, x.rank() - 1, 0, result.dim(-1)));
}

void Cpu::run(const Search& primitive, const Search::Operands& operands, const Tensor& result) {
  const auto& [sorted, values] = operands;
  const DType lanes = width_of(sorted.dtype()) < 4 ? DType::kFloat32 : sorted.dtype();
  const Tensor table = sorted.dtype() == lanes ? sorted : copy_of(sorted, lanes);
  const Tensor wanted = dense(values, lanes);
  parallel_ranges(result.size(), kSortWork, [&](size_t first, size_t last) {
    kernels::search_sorted(
        lanes, {result.data<int32_t>() + first, wanted.data() + first * width_of(lanes), last - first, table.data(),
                byte_step(table, 0), table.size(), primitive.after_equals});
  });
}

}  // namespace ft::cpu
