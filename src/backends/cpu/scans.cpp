#include <algorithm>

#include "backends/cpu/backend.h"
#include "backends/cpu/drivers/fold.h"
#include "backends/cpu/elementwise.h"
#include "backends/cpu/support.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "core/copy.h"
#include "kernels/reduce/scan.h"
#include "kernels/reduce/softmax.h"

namespace ft::cpu {
namespace {

// The time that softmax takes for an element, in additions.
constexpr size_t kSoftmaxWork = 4;

// What a kernel that can work in place reads: x if it is laid out like the target, or else a copy in the target.
const std::byte* source_for(const Tensor& target, const Tensor& x) {
  if (x.is_contiguous() && x.dtype() == target.dtype()) return x.data();
  copy(target, x);
  return target.data();
}

// float64 has no kernel of its own.
void wide_softmax(const Softmax& primitive, const Tensor& x, const Tensor& result) {
  const AxisSet axes = AxisSet{1} << primitive.axis;
  const Tensor totals = Tensor::empty(kept_shape(x.shape(), axes), result.dtype());
  fold(kernels::Fold::kMax, result.dtype(), totals, x, axes);
  compute_wide(ElementOp::kSub, result, {x, totals});
  const Tensor powers = primitive.takes_log ? Tensor::empty(x.shape(), result.dtype()) : result;
  compute_wide(ElementOp::kExp, powers, {result});
  if (!primitive.takes_log) {
    fold(kernels::Fold::kSum, result.dtype(), totals, powers, axes);
    return compute_wide(ElementOp::kDiv, result, {result, totals});
  }
  // The ones of the peaks are summed apart, since small powers would round away beside them.
  const Tensor ones = Tensor::empty(x.shape(), result.dtype());
  const Tensor peaks = Tensor::empty(totals.shape(), result.dtype());
  compute_wide(ElementOp::kFloor, ones, {powers});
  compute_wide(ElementOp::kSub, powers, {powers, ones});
  fold(kernels::Fold::kSum, result.dtype(), peaks, ones, axes);
  compute_wide(ElementOp::kSign, totals, {peaks});
  compute_wide(ElementOp::kSub, peaks, {peaks, totals});
  fold(kernels::Fold::kSum, result.dtype(), totals, powers, axes);
  compute_wide(ElementOp::kAdd, totals, {totals, peaks});
  compute_wide(ElementOp::kLog1p, totals, {totals});
  compute_wide(ElementOp::kSub, result, {result, totals});
}

}  // namespace

void Cpu::run(const Scan& primitive, const Scan::Operands& operands, const Tensor& result) {
  if (result.size() == 0) return;
  const DType lanes = is_complex(result.dtype()) ? DType::kComplex128 : lane_dtype(result.dtype());
  const Tensor target = target_for(result, lanes);
  const std::byte* source = source_for(target, operands[0]);
  const size_t length = extent(result, primitive.axis);
  const auto width = static_cast<size_t>(result.shape().sub(primitive.axis + 1, result.rank()).product());
  const size_t tiles = ceil_div(width, kernels::kMaxScanColumns);
  const size_t tile = std::min(width, kernels::kMaxScanColumns);
  parallel_ranges(result.size() / (length * width) * tiles, length * tile, [&](size_t first, size_t last) {
    const size_t count = tiles == 1 ? last - first : 1;
    for (; first < last; first += count) {
      const size_t column = first % tiles * tile;
      const size_t start = (first / tiles * length * width + column) * width_of(lanes);
      kernels::scan(primitive.op, lanes,
                    {target.data() + start, source + start, count, length, width, std::min(tile, width - column)});
    }
  });
  ft::copy(result, target);
}

void Cpu::run(const Softmax& primitive, const Softmax::Operands& operands, const Tensor& result) {
  const auto& [x] = operands;
  if (result.size() == 0) return;
  if (result.dtype() == DType::kFloat64) return wide_softmax(primitive, x, result);
  const int last_axis = x.rank() - 1;
  const auto as_rows = [&](const Tensor& each) {
    return primitive.axis == last_axis ? each : with_axes_swapped(each, primitive.axis, last_axis);
  };
  const Tensor rows = as_rows(result);
  const Tensor target = target_for(rows, DType::kFloat32);
  const auto* source = reinterpret_cast<const float*>(source_for(target, as_rows(x)));
  const size_t length = extent(rows, -1);
  parallel_ranges(x.size() / length, std::min(length, kWorkPerTask) * kSoftmaxWork, [&](size_t first, size_t last) {
    kernels::softmax_rows(target.data<float>() + first * length, source + first * length, last - first, length,
                          primitive.takes_log);
  });
  ft::copy(rows, target);
}

}  // namespace ft::cpu
