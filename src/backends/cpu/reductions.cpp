#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <span>

#include "backends/cpu/backend.h"
#include "backends/cpu/drivers/fold.h"
#include "backends/cpu/elementwise.h"
#include "core/copy.h"
#include "core/scalar.h"

namespace ft::cpu {
namespace {

using kernels::Fold;

constexpr DType kWide = DType::kFloat64;

// The narrowest dtype with folds of its own that holds every value. A stretch of 16-bit integers sums exactly in it
// too.
DType exact_lanes(DType dtype) {
  switch (lanes_of(dtype)) {
    case Lanes::kInt32: return width_of(dtype) <= 2 ? DType::kFloat32 : DType::kInt64;
    case Lanes::kInt64:
    case Lanes::kUint64:
    case Lanes::kFloat32:
    case Lanes::kFloat64:
    case Lanes::kComplex64:
    case Lanes::kComplex128:
    case Lanes::kString: return lane_dtype(dtype);
  }
}

DType float_lanes(DType dtype) { return exact_lanes(dtype) == DType::kFloat32 ? DType::kFloat32 : kWide; }

// Before two passes over elements that lie apart, a dense copy pays if it stays in cache.
bool is_worth_gathering(const Tensor& x) {
  const auto is_apart = [](int64_t stride) { return std::abs(stride) > 1; };
  return !x.is_contiguous() && x.size() <= 1 << 21 && std::ranges::all_of(x.strides(), is_apart);
}

// With the exponent kept apart, so that only a result that is itself out of range overflows.
double product_of(std::span<const double> factors) {
  double product = 1;
  int64_t exponent = 0;
  for (const double factor : factors) {
    if (std::isnan(factor)) return factor;
    if (const double next = product * factor; std::isnormal(next)) {
      product = next;
      continue;
    }
    int shifts[2] = {};
    product = std::frexp(product, &shifts[0]) * std::frexp(factor, &shifts[1]);
    exponent += shifts[0] + shifts[1];
  }
  return std::ldexp(product, static_cast<int>(std::clamp<int64_t>(exponent, INT16_MIN, INT16_MAX)));
}

// The lines of a tensor along some axes. Each method gives one value for each line.
struct Lines {
  const Tensor& x;
  AxisSet axes;
  const Tensor& result;
  // Computes x, if that has no memory.
  const Program* source = nullptr;

  void finish(Fold op, DType lanes, const Tensor& centres = {}) const {
    fold(op, lanes, result, x, axes, centres, source);
  }

  Tensor folded(Fold op, DType lanes, DType dtype, const Tensor& centres = {}) const {
    Tensor values = Tensor::empty(result.shape(), dtype);
    fold(op, lanes, values, x, axes, centres, source);
    return values;
  }

  Tensor total(Fold op, const Tensor& centres = {}) const { return folded(op, float_lanes(x.dtype()), kWide, centres); }

  Tensor length(double less = 0) const {
    return Scalar(std::max(static_cast<double>(reduced_count(x.shape(), axes)) - less, 0.0)).to_tensor(kWide);
  }

  void finish_position(Fold op) const {
    if (source == nullptr && is_worth_gathering(x)) return Lines{dense(x), axes, result}.finish_position(op);
    finish(Fold::kFirstMatch, exact_lanes(x.dtype()), folded(op, exact_lanes(x.dtype()), x.dtype()));
  }

  void finish_spread(double correction, bool takes_root) const {
    // Summed in float64 throughout, since any error in a large mean would swamp a small spread.
    const Tensor means = folded(Fold::kSum, kWide, kWide);
    compute_wide(ElementOp::kDiv, means, {means, length()});
    const Tensor squares = total(Fold::kSumOfSquares, means);
    compute_wide(ElementOp::kDiv, takes_root ? squares : result, {squares, length(correction)});
    if (takes_root) compute_wide(ElementOp::kSqrt, result, {squares});
  }

  // A line whose squares have overflowed, or have underflowed, is summed again after scaling by a power of two.
  void finish_norm() const {
    const Tensor squares = total(Fold::kSumOfSquares);
    const bool is_wide = float_lanes(x.dtype()) == kWide;
    const double lift = is_wide ? 0x1p600 : 0x1p96;
    const double least = is_wide ? 0x1p-900 : 0x1p-90;
    Tensor nonzeros;
    Tensor scales;
    for (size_t line = 0; line < squares.size(); ++line) {
      const double sum = squares.data<double>()[line];
      if (sum < least && !nonzeros) nonzeros = total(Fold::kCountNonzero);
      if (sum != INFINITY && !(sum < least && nonzeros.data<double>()[line] != 0)) continue;
      if (!scales) {
        scales = Tensor::empty(kept_shape(x.shape(), axes), kWide);
        std::fill_n(scales.data<double>(), scales.size(), 1.0);
      }
      scales.data<double>()[line] = sum < least ? lift : 1 / lift;
    }
    if (!scales) return compute_wide(ElementOp::kSqrt, result, {squares});
    const Tensor scaled = Tensor::empty(x.shape(), float_lanes(x.dtype()));
    compute_wide(ElementOp::kMul, scaled, {source != nullptr ? source->computed().view(x.layout()) : x, scales});
    const Tensor lengths = Lines{scaled, axes, result}.total(Fold::kSumOfSquares);
    compute_wide(ElementOp::kSqrt, lengths, {lengths});
    compute_wide(ElementOp::kDiv, result, {lengths, scales.view(lengths.layout())});
  }

  // One lane can leave the range where the whole product does not, so a line that is not finite is multiplied again.
  void finish_product() const {
    const Tensor products = folded(Fold::kProduct, kWide, kWide);
    const auto count = static_cast<size_t>(reduced_count(x.shape(), axes));
    Tensor rows;
    for (size_t line = 0; line < products.size(); ++line) {
      double& product = products.data<double>()[line];
      if (std::isfinite(product)) continue;
      if (!rows) rows = as_rows();
      product = product_of({rows.data<double>() + line * count, count});
    }
    copy(result, products);
  }

  // In float64, one line after another.
  Tensor as_rows() const {
    Layout layout = x.layout();
    for (int axis = x.rank() - 1, end = axis; axis >= 0; --axis) {
      if ((axes >> axis & 1) == 0) continue;
      layout.erase_axis(axis);
      layout.insert_axis(end--, x.dim(axis), x.strides()[axis]);
    }
    return dense((source != nullptr ? source->computed() : x).view(layout), kWide);
  }

  void finish_log_sum_exp() const {
    const Tensor peaks = total(Fold::kMax);
    const Tensor sums = total(Fold::kSumOfExps, peaks);
    compute_wide(ElementOp::kLog, sums, {sums});
    compute_wide(ElementOp::kAdd, result, {peaks, sums});
  }
};

// The arithmetic after a fold is in float64, and is rounded once.
void reduce(const Reduce& primitive, const Tensor& x, const Tensor& result, const Program* source) {
  using enum Reduction;
  const Lines lines{x, primitive.axes, result, source};
  const DType dtype = lines.x.dtype();
  const bool has_nan = is_float(dtype);
  const DType lanes = exact_lanes(dtype);
  switch (primitive.reduction) {
    case kSum: return lines.finish(Fold::kSum, lanes);
    case kNansum: return lines.finish(has_nan ? Fold::kSumOfNumbers : Fold::kSum, lanes);
    case kProd: return has_nan ? lines.finish_product() : lines.finish(Fold::kProduct, result.dtype());
    case kMean: return compute_wide(ElementOp::kDiv, result, {lines.total(Fold::kSum), lines.length()});
    case kNanmean:
      return compute_wide(ElementOp::kDiv, result,
                          {lines.total(Fold::kSumOfNumbers), lines.total(Fold::kCountNumbers)});
    case kLogsumexp: return lines.finish_log_sum_exp();
    case kMin: return lines.finish(Fold::kMin, lanes);
    case kMax: return lines.finish(Fold::kMax, lanes);
    case kNanmin: return lines.finish(has_nan ? Fold::kMinOfNumbers : Fold::kMin, lanes);
    case kNanmax: return lines.finish(has_nan ? Fold::kMaxOfNumbers : Fold::kMax, lanes);
    case kArgmin: return lines.finish_position(Fold::kMin);
    case kArgmax: return lines.finish_position(Fold::kMax);
    case kAny:
    case kCountNonzero: return lines.finish(Fold::kCountNonzero, float_lanes(dtype));
    case kAll: return compute_wide(ElementOp::kEq, result, {lines.total(Fold::kCountNonzero), lines.length()});
    case kVariance:
    case kDeviation: return lines.finish_spread(primitive.correction, primitive.reduction == kDeviation);
    case kNorm: return lines.finish_norm();
  }
}

}  // namespace

void Cpu::run(const Reduce& primitive, const Reduce::Operands& operands, const Tensor& result) {
  reduce(primitive, operands[0], result, nullptr);
}

void Cpu::run(const FusedReduce& primitive, const TensorList& operands, const Tensor& result) {
  const Program source(primitive.fused, operands);
  reduce(primitive.reduce, *primitive.lines, result, &source);
}

}  // namespace ft::cpu
