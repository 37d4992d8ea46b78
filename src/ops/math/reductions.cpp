#include "ops/math/reductions.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/fusion/deferral.h"
#include "ops/math/elementwise.h"
#include "ops/math/scans.h"
#include "ops/shape/complex.h"
#include "ops/shape/copying.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

constexpr DType kWide = DType::kFloat64;

// Checks that each line has a result, and gives the dtype of that.
DType checked_dtype(Reduction reduction, const Tensor& x, AxisSet axes, Out out) {
  using enum Reduction;
  const int64_t length = reduced_count(x.shape(), axes);
  const auto require_elements = [&] {
    if (length == 0)
      fail(ErrorCode::kShape, "needs at least one element, but axes {} of shape {} have none", axes_in(axes),
           x.shape());
  };
  switch (reduction) {
    case kSum:
    case kNansum:
    case kProd: return out.widened(sum_dtype(x.dtype()));
    case kMean:
    case kNanmean: return out.widened(precise_float(x.dtype()));
    case kLogsumexp:
    case kVariance:
    case kDeviation:
    case kNorm: return out.widened(float_dtype(x.dtype()));
    case kMin:
    case kMax:
    case kNanmin:
    case kNanmax: require_elements(); return x.dtype();
    case kAny:
    case kAll: return DType::kBool;
    case kArgmin:
    case kArgmax: require_elements(); [[fallthrough]];
    case kCountNonzero:
      if (length > INT32_MAX) fail(ErrorCode::kLimit, "the result is int32, which cannot count {} elements", length);
      return DType::kInt32;
  }
}

// The last of the running products along each line.
Tensor complex_product(const Tensor& z, AxisSet axes, bool keepdims) {
  const Dims shape = result_shape(z.shape(), axes, keepdims);
  const Tensor rows = lines_as_rows(z, axes);
  // The sum of nothing keeps the result on the tape.
  if (rows.dim(1) == 0) return reshape(add(sum(rows, Dims{1}), 1.0), shape);
  return clone(reshape(select(scan(ScanOp::kProduct, rows, 1), 1, rows.dim(1) - 1), shape));
}

Tensor reduce_complex(Reduction reduction, const Tensor& z, AxisSet axes, bool keepdims, double correction) {
  using enum Reduction;
  const auto along = [&](Reduction each, const Tensor& x) {
    return reduce_with(each, x, axes_in(axes), keepdims, correction);
  };
  switch (reduction) {
    case kProd: return complex_product(z, axes, keepdims);
    case kNansum: return along(kSum, where(unary(ElementOp::kIsnan, z), 0.0, z));
    case kNanmean: return div(along(kNansum, z), along(kCountNonzero, binary(ElementOp::kEq, z, z)));
    case kAny:
    case kAll:
    case kCountNonzero: return along(reduction, astype(z, DType::kBool));
    case kLogsumexp:
    case kMin:
    case kMax:
    case kNanmin:
    case kNanmax:
    case kArgmin:
    case kArgmax: require_reals(z.dtype()); break;
    case kSum:
    case kMean:
    case kVariance:
    case kDeviation:
    case kNorm: break;
  }
  const Tensor re = along(reduction, real(z));
  const Tensor im = along(reduction, imag(z));
  if (reduction == kSum || reduction == kMean) return complex(re, im);
  return binary(reduction == kVariance ? ElementOp::kAdd : ElementOp::kHypot, re, im);
}

// A few terms are added element-wise, so that the chain can go on. That gives the bits of the primitive's sum.
bool is_short_sum(const primitives::Reduce& reduce, const Tensor& x, DType dtype) {
  const auto length = static_cast<size_t>(reduced_count(x.shape(), reduce.axes));
  return (reduce.reduction == Reduction::kSum || reduce.reduction == Reduction::kMean) &&
         std::has_single_bit(reduce.axes) && x.is_contiguous() && is_float(dtype) && !is_half(dtype) &&
         dtype == x.dtype() && length - 1 < reduce.kTermsInOrder && x.size() / length >= reduce.kLinesInOrder;
}

Tensor short_sum(const primitives::Reduce& reduce, const Tensor& x) {
  const NoGrad unrecorded;
  const int axis = std::countr_zero(reduce.axes);
  Tensor total = add(narrow(x, axis, 0, 1), 0.0);
  for (int64_t term = 1; term < x.dim(axis); ++term) total = add(total, narrow(x, axis, term, 1));
  return reduce.reduction == Reduction::kMean ? div(total, static_cast<double>(x.dim(axis))) : total;
}

Tensor reduce_deferred(const primitives::Reduce& reduce, const Tensor& x, const Dims& shape, DType dtype) {
  if (is_short_sum(reduce, x, dtype)) return short_sum(reduce, x).view(Layout::row_major(shape));
  Tensor result = Tensor::empty(shape, dtype);
  fusion::reduce(reduce, x, result);
  return result;
}

}  // namespace

Tensor lines_as_rows(const Tensor& x, AxisSet axes) {
  Dims permutation = axes_in(axis_set({}, x.rank()) & ~axes);
  permutation.append(axes_in(axes));
  return reshape(transpose(x, permutation), {kept_shape(x.shape(), axes).product(), reduced_count(x.shape(), axes)});
}

Tensor reduce_with(Reduction reduction, const Tensor& x, const std::optional<Dims>& axes, bool keepdims,
                   double correction, Out out) {
  const AxisSet set = axis_set(axes, x.rank());
  require_numbers(x.dtype());
  if (is_complex(x.dtype()))
    return out.finish(reduce_complex(reduction, as_dtype(x, out.widened(x.dtype())), set, keepdims, correction));
  const primitives::Reduce reduce{reduction, set, correction};
  const Dims shape = result_shape(x.shape(), set, keepdims);
  const DType dtype = checked_dtype(reduction, x, set, out);
  return out.finish(x.storage().deferred() != nullptr ? record(reduce, {x}, reduce_deferred(reduce, x, shape, dtype))
                                                      : run(reduce, {x}, Tensor::empty(shape, dtype)));
}

Tensor reduce(Reduction reduction, const Tensor& x, const std::optional<Dims>& axes, bool keepdims, Out out) {
  return reduce_with(reduction, x, axes, keepdims, 0, out);
}

Tensor allclose(const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan) {
  return reduce(Reduction::kAll, isclose(a, b, rtol, atol, equal_nan));
}

Tensor norm(const Tensor& x, const std::optional<Dims>& axes, bool keepdims, double order, Out out) {
  if (order == 2) return reduce(Reduction::kNorm, x, axes, keepdims, out);
  if (is_complex(x.dtype())) return norm(unary(ElementOp::kAbs, x), axes, keepdims, order, out);
  const AxisSet set = axis_set(axes, x.rank());
  const DType dtype = out.widened(float_dtype(x.dtype()));
  if (std::isnan(order)) fail(ErrorCode::kArgument, "ord must be a number, got NaN");
  if (order == 0) {
    x.settle();
    return out.finish(run(primitives::Reduce{Reduction::kCountNonzero, set}, {x.detached()},
                          Tensor::empty(result_shape(x.shape(), set, keepdims), dtype)));
  }

  // Powers other than these overflow float32 early.
  const bool is_plain = order == 1 || std::isinf(order);
  const Tensor sizes =
      unary(ElementOp::kAbs, as_dtype(x, is_plain && dtype != kWide ? working_float(precise_float(x.dtype())) : kWide));
  Tensor result;
  if (is_plain) {
    const bool sums = order == 1 || (order > 0 && reduced_count(x.shape(), set) == 0);
    result = reduce(sums ? Reduction::kSum : order > 0 ? Reduction::kMax : Reduction::kMin, sizes, axes, keepdims);
  } else {
    result = binary(ElementOp::kPow, sum(binary(ElementOp::kPow, sizes, order), axes, keepdims), 1 / order);
  }
  return out.finish(as_dtype(result, dtype));
}

}  // namespace ft
