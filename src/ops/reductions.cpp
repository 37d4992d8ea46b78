#include "ops/reductions.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "core/fold.h"
#include "core/map.h"
#include "ops/copying.h"
#include "ops/elementwise.h"
#include "ops/record.h"

namespace ft {
namespace {

using kernels::Fold;

constexpr DType kWide = DType::kFloat64;

// The narrowest dtype with loops of its own that holds every value. A stretch of 16-bit integers sums exactly in it
// too.
DType exact_lanes(DType dtype) {
  if (width_of(dtype) <= 2 || dtype == DType::kFloat32) return DType::kFloat32;
  return width_of(dtype) == 4 ? DType::kInt64 : dtype;
}

DType float_lanes(DType dtype) { return exact_lanes(dtype) == DType::kFloat32 ? DType::kFloat32 : kWide; }

// Before two passes over elements that lie apart, a dense copy pays if it stays in cache.
bool is_worth_gathering(const Tensor& x) {
  const auto is_apart = [](int64_t stride) { return std::abs(stride) > 1; };
  return !x.is_contiguous() && x.size() <= 1 << 21 && std::ranges::all_of(x.strides(), is_apart);
}

// The lines of a tensor along some axes. Each method gives one value for each line.
class Lines {
 public:
  Lines(const Tensor& x, const std::optional<Dims>& axes, bool keepdims)
      : x_(x),
        axes_(axis_set(axes, x.rank())),
        length_(reduced_count(x.shape(), axes_)),
        shape_(result_shape(x.shape(), axes_, keepdims)) {
    require_numbers(x.dtype());
  }

  double length() const { return static_cast<double>(length_); }

  Tensor fold(Fold op, DType lanes, DType dtype, const Tensor& centres = {}) const {
    Tensor result = Tensor::empty(shape_, dtype);
    ft::fold(op, lanes, result, x_, axes_, centres);
    return result;
  }

  Tensor total(Fold op, const Tensor& centres = {}) const { return fold(op, float_lanes(x_.dtype()), kWide, centres); }

  Tensor extreme(Fold op) const {
    if (length_ == 0)
      fail(ErrorCode::kShape, "needs at least one element, but axes {} of shape {} have none", axes_in(axes_),
           x_.shape());
    return fold(op, exact_lanes(x_.dtype()), x_.dtype());
  }

  Tensor position_of(Fold op) const {
    require_int32_length();
    if (is_worth_gathering(x_)) {
      const Tensor gathered = dense(x_);
      return Lines(gathered, *this).position_of(op);
    }
    return fold(Fold::kFirstMatch, exact_lanes(x_.dtype()), DType::kInt32, extreme(op));
  }

  void require_int32_length() const {
    if (length_ > INT32_MAX) fail(ErrorCode::kLimit, "the result is int32, which cannot count {} elements", length_);
  }

  Tensor recorded(const char* rule, Tensor result, double correction = 0) const {
    return record(rule, std::move(result), {x_}, {static_cast<double>(axes_), correction});
  }

 private:
  Lines(const Tensor& x, const Lines& like) : x_(x), axes_(like.axes_), length_(like.length_), shape_(like.shape_) {}

  const Tensor& x_;
  AxisSet axes_;
  int64_t length_;
  Dims shape_;
};

// Folds are not recorded, so neither is the arithmetic on their results. That is in float64, and is rounded once.
Tensor reduce_lines(Reduction reduction, const Lines& lines, DType dtype, Out out) {
  const bool has_nan = is_float(dtype);
  const DType lanes = exact_lanes(dtype);
  const DType total_dtype = out.widened(sum_dtype(dtype));
  const auto rounded_mean = [&](const Tensor& wide) { return dense(wide, out.widened(precise_float(dtype))); };
  switch (reduction) {
    case Reduction::kNansum:
      if (has_nan) return lines.recorded("nansum", lines.fold(Fold::kSumOfNumbers, lanes, total_dtype));
      [[fallthrough]];
    case Reduction::kSum: return lines.recorded("sum", lines.fold(Fold::kSum, lanes, total_dtype));
    case Reduction::kProd:
      return lines.recorded("prod", lines.fold(Fold::kProduct, has_nan ? kWide : total_dtype, total_dtype));
    case Reduction::kMean: return lines.recorded("mean", rounded_mean(div(lines.total(Fold::kSum), lines.length())));
    case Reduction::kNanmean:
      return lines.recorded("nanmean",
                            rounded_mean(div(lines.total(Fold::kSumOfNumbers), lines.total(Fold::kCountNumbers))));
    case Reduction::kLogsumexp: {
      const Tensor peaks = lines.total(Fold::kMax);
      const Tensor wide = add(peaks, unary(ElementOp::kLog, lines.total(Fold::kSumOfExps, peaks)));
      return lines.recorded("logsumexp", dense(wide, out.widened(float_dtype(dtype))));
    }
    case Reduction::kMin: return lines.recorded("extreme", lines.extreme(Fold::kMin));
    case Reduction::kMax: return lines.recorded("extreme", lines.extreme(Fold::kMax));
    case Reduction::kNanmin:
      return lines.recorded("extreme", lines.extreme(has_nan ? Fold::kMinOfNumbers : Fold::kMin));
    case Reduction::kNanmax:
      return lines.recorded("extreme", lines.extreme(has_nan ? Fold::kMaxOfNumbers : Fold::kMax));
    case Reduction::kArgmin: return lines.position_of(Fold::kMin);
    case Reduction::kArgmax: return lines.position_of(Fold::kMax);
    case Reduction::kAny: return lines.fold(Fold::kCountNonzero, float_lanes(dtype), DType::kBool);
    case Reduction::kAll: return binary(ElementOp::kEq, lines.total(Fold::kCountNonzero), lines.length());
    default: lines.require_int32_length(); return lines.fold(Fold::kCountNonzero, float_lanes(dtype), DType::kInt32);
  }
}

}  // namespace

AxisSet axis_set(const std::optional<Dims>& axes, int rank) {
  if (!axes) return (AxisSet{1} << rank) - 1;
  AxisSet set = 0;
  for (const int64_t axis : normalize_axes(*axes, rank)) set |= AxisSet{1} << axis;
  return set;
}

Dims axes_in(AxisSet axes) {
  Dims list;
  for (int axis = 0; axis < kMaxRank; ++axis) {
    if ((axes >> axis & 1) != 0) list.push_back(axis);
  }
  return list;
}

Dims kept_shape(const Dims& shape, AxisSet axes) { return result_shape(shape, axes, true); }

Dims result_shape(const Dims& shape, AxisSet axes, bool keepdims) {
  Dims result;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const bool is_kept = (axes >> axis & 1) == 0;
    if (is_kept || keepdims) result.push_back(is_kept ? shape[axis] : 1);
  }
  return result;
}

int64_t reduced_count(const Dims& shape, AxisSet axes) {
  int64_t count = 1;
  for (const int64_t axis : axes_in(axes)) count *= shape[static_cast<int>(axis)];
  return count;
}

DType sum_dtype(DType dtype) {
  require_numbers(dtype);
  if (is_float(dtype)) return dtype;
  return kind_of(dtype) == Kind::kUint ? DType::kUint64 : DType::kInt64;
}

Tensor reduce(Reduction reduction, const Tensor& x, const std::optional<Dims>& axes, bool keepdims, Out out) {
  return out.finish(reduce_lines(reduction, Lines(x, axes, keepdims), x.dtype(), out));
}

Tensor spread(Spread measure, const Tensor& x, const std::optional<Dims>& axes, bool keepdims, double correction,
              Out out) {
  const Lines lines(x, axes, keepdims);
  // Summed in float64 throughout, since any error in a large mean would swamp a small spread.
  const Tensor means = div(lines.fold(Fold::kSum, kWide, kWide), lines.length());
  const Tensor squares = lines.total(Fold::kSumOfSquares, means);
  const Tensor variance = div(squares, std::max(lines.length() - correction, 0.0));
  const bool takes_root = measure == Spread::kDeviation;
  const Tensor result =
      dense(takes_root ? unary(ElementOp::kSqrt, variance) : variance, out.widened(float_dtype(x.dtype())));
  return out.finish(lines.recorded(takes_root ? "std" : "var", result, correction));
}

Tensor norm(const Tensor& x, const std::optional<Dims>& axes, bool keepdims, double order, Out out) {
  const Lines lines(x, axes, keepdims);
  if (std::isnan(order)) fail(ErrorCode::kArgument, "ord must be a number, got NaN");
  const DType dtype = out.widened(float_dtype(x.dtype()));
  if (order == 0) return out.finish(dense(lines.total(Fold::kCountNonzero), dtype));
  if (order == 2) {
    return out.finish(lines.recorded("norm", dense(unary(ElementOp::kSqrt, lines.total(Fold::kSumOfSquares)), dtype)));
  }
  // Powers other than these overflow float32 early.
  const bool is_plain = order == 1 || std::isinf(order);
  const Tensor sizes = unary(ElementOp::kAbs, as_dtype(x, is_plain && dtype != kWide ? float_lanes(x.dtype()) : kWide));
  Tensor result;
  if (is_plain) {
    const bool sums = order == 1 || (order > 0 && lines.length() == 0);
    result = reduce(sums ? Reduction::kSum : order > 0 ? Reduction::kMax : Reduction::kMin, sizes, axes, keepdims);
  } else {
    result = binary(ElementOp::kPow, sum(binary(ElementOp::kPow, sizes, order), axes, keepdims), 1 / order);
  }
  return out.finish(as_dtype(result, dtype));
}

}  // namespace ft
