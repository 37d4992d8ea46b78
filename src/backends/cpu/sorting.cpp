#include <algorithm>
#include <numeric>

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
// Room for this many candidates for each that is wanted. With less, they would be sorted more often.
constexpr size_t kRoomPerKept = 4;

// The same shape, with each string's place among the distinct ones.
Tensor string_ranks(const Tensor& x) {
  const Tensor strings = dense(x);
  Tensor ranks = Tensor::empty(x.shape(), DType::kUint32);
  const size_t count = x.size();
  const Buffer buffer(uint64_t{count} * 2 * sizeof(uint32_t));
  auto* order = buffer.data<uint32_t>();
  uint32_t* merged = order + count;
  std::iota(order, merged, 0);
  const auto* values = strings.data<SharedBytes>();
  const auto precedes = [&](size_t a, size_t b) { return values[order[a]].view() < values[order[b]].view(); };
  // A merge sort takes a small part of the code that the library's sorts do.
  for (size_t run = 1; run < count; run *= 2, std::swap(order, merged)) {
    for (size_t at = 0; at < count;) {
      const size_t middle = std::min(at + run, count);
      const size_t end = std::min(middle + run, count);
      for (size_t left = at, right = middle; at < end; ++at) {
        merged[at] = order[left == middle || (right < end && precedes(right, left)) ? right++ : left++];
      }
    }
  }
  uint32_t rank = 0;
  for (size_t i = 0; i < count; ++i) {
    if (i != 0 && precedes(i - 1, i)) ++rank;
    ranks.data<uint32_t>()[order[i]] = rank;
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
  const size_t room = kept > length / kRoomPerKept ? length : kept * kRoomPerKept;
  const Dims shape = x.shape().with(x.rank() - 1, static_cast<int64_t>(room));
  const Tensor indices = kept == length ? result : Tensor::empty(shape, DType::kInt32);
  const Buffer spare_keys(uint64_t{indices.size()} * width);
  const Buffer spare_indices(uint64_t{indices.size()} * sizeof(int32_t));
  const size_t work = std::min(length, kWorkPerTask) + std::min(room, kWorkPerTask) * kSortWork;
  parallel_ranges(x.size() / length, work, [&](size_t row, size_t last) {
    const size_t start = row * room;
    kernels::argsort(
        width, {keys.data() + row * length * width, indices.data<int32_t>() + start, spare_keys.data() + start * width,
                spare_indices.data<int32_t>() + start, last - row, length, kept, room});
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
