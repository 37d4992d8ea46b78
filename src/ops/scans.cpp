#include "ops/scans.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/map.h"
#include "kernels/softmax.h"
#include "ops/copying.h"
#include "ops/elementwise.h"
#include "ops/record.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace ft {
namespace {

// The time that softmax takes for an element, in additions.
constexpr size_t kSoftmaxWork = 4;

// Where a kernel that can work in place writes: over `source` if that is a private copy.
Tensor target_for(const Tensor& source) {
  return source.is_sole_handle() ? source : Tensor::empty(source.shape(), source.dtype());
}

Tensor scan_values(Scan op, const Tensor& x, int axis, DType lanes) {
  const Tensor source = dense(x, lanes);
  Tensor result = target_for(source);
  if (x.size() == 0) return result;
  const auto length = static_cast<size_t>(x.dim(axis));
  const auto width = static_cast<size_t>(x.shape().sub(axis + 1, x.rank()).product());
  const size_t tiles = ceil_div(width, kernels::kMaxScanColumns);
  const size_t tile = std::min(width, kernels::kMaxScanColumns);
  parallel_ranges(x.size() / (length * width) * tiles, length * tile, [&](size_t first, size_t last) {
    const size_t count = tiles == 1 ? last - first : 1;
    for (; first < last; first += count) {
      const size_t column = first % tiles * tile;
      const size_t start = (first / tiles * length * width + column) * width_of(lanes);
      kernels::scan(
          op, lanes,
          {result.data() + start, source.data() + start, count, length, width, std::min(tile, width - column)});
    }
  });
  return result;
}

Tensor softmax_values(Softmax form, const Tensor& x, int axis) {
  const NoGrad no_grad;
  if (x.dtype() == DType::kFloat64) {
    const Tensor gaps = sub(x, reduce(Reduction::kMax, x, Dims{axis}, true));
    const Tensor powers = unary(ElementOp::kExp, gaps);
    const Tensor total = sum(powers, Dims{axis}, true);
    return form == Softmax::kLog ? sub(gaps, unary(ElementOp::kLog, total)) : div(powers, total);
  }
  if (axis != x.rank() - 1) return swap_axes(softmax_values(form, swap_axes(x, axis, -1), x.rank() - 1), axis, -1);
  const Tensor source = dense(x, DType::kFloat32);
  Tensor result = target_for(source);
  const auto length = static_cast<size_t>(x.dim(-1));
  parallel_ranges(x.size() / length, std::min(length, kWorkPerTask) * kSoftmaxWork, [&](size_t first, size_t last) {
    kernels::softmax_rows(result.data<float>() + first * length, source.data<float>() + first * length, last - first,
                          length, form == Softmax::kLog);
  });
  return result;
}

}  // namespace

Tensor scan(Scan op, const Tensor& x, std::optional<int64_t> axis, Out out) {
  if (!axis) return scan(op, reshape(x, {static_cast<int64_t>(x.size())}), 0, out);
  const int along = normalize_axis(*axis, x.rank());
  const DType dtype = out.widened(sum_dtype(x.dtype()));
  const Tensor result = dense(scan_values(op, x, along, is_half(dtype) ? DType::kFloat32 : dtype), dtype);
  return out.finish(record(op == Scan::kSum ? "cumsum" : "cumprod", result, {x}, {static_cast<double>(along)}));
}

Tensor diff(const Tensor& x, int64_t times, int64_t axis) {
  require_numbers(x.dtype());
  const int along = normalize_axis(axis, x.rank());
  if (times < 0) fail(ErrorCode::kArgument, "n must not be negative, got {}", times);
  if (times == 0 || times >= x.dim(along) || x.size() == 0) {
    return clone(narrow(x, along, 0, std::max<int64_t>(0, x.dim(along) - times)));
  }
  Tensor result = x;
  for (; times > 0; --times) {
    const int64_t count = result.dim(along) - 1;
    result = binary(x.dtype() == DType::kBool ? ElementOp::kNe : ElementOp::kSub, narrow(result, along, 1, count),
                    narrow(result, along, 0, count));
  }
  return result;
}

Tensor softmax(Softmax form, const Tensor& x, int64_t axis, Out out) {
  const DType dtype = out.widened(float_dtype(x.dtype()));
  const int along = normalize_axis(axis, x.rank());
  const Tensor input = dtype == DType::kFloat64 ? as_dtype(x, dtype) : x;
  const Tensor result =
      x.size() == 0 ? Tensor::empty(x.shape(), dtype) : dense(softmax_values(form, input, along), dtype);
  return out.finish(
      record(form == Softmax::kLog ? "logSoftmax" : "softmax", result, {x}, {static_cast<double>(along)}));
}

}  // namespace ft
