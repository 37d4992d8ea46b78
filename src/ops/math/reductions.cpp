#include "ops/math/reductions.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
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
  return out.finish(run(primitives::Reduce{reduction, set, correction}, {x},
                        Tensor::empty(result_shape(x.shape(), set, keepdims), checked_dtype(reduction, x, set, out))));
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
