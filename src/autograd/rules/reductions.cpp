#include "ops/math/reductions.h"

#include <algorithm>

#include "autograd/rules.h"
#include "ops/math/elementwise.h"
#include "ops/shape/views.h"

namespace ft::autograd {
namespace {

using enum ElementOp;

// The result or its gradient, in a shape that broadcasts against the input.
Tensor kept(const Reduce& lines, const Backward& step, const Tensor& reduced) {
  return reshape(reduced, kept_shape(step.shape(0), lines.axes));
}

Tensor kept_gradient(const Reduce& lines, const Backward& step) { return kept(lines, step, step.gradient()); }

Tensor reduce_alike(const Reduce& lines, Reduction reduction, const Tensor& x) {
  return reduce(reduction, x, axes_in(lines.axes), true);
}

double count(const Reduce& lines, const Backward& step) {
  return static_cast<double>(reduced_count(step.shape(0), lines.axes));
}

void give_scaled(const Reduce& lines, const Backward& step, const Tensor& slope) {
  step.give(0, mul(slope, kept_gradient(lines, step)));
}

void give_evenly(const Reduce& lines, const Backward& step, const Tensor& chosen) {
  step.give(0, where(chosen, div(kept_gradient(lines, step), reduce_alike(lines, Reduction::kSum, chosen)), 0.0));
}

void total(const Reduce& lines, Backward& step) {
  step.give(0, broadcast_to(kept_gradient(lines, step), step.shape(0)));
}

void average(const Reduce& lines, Backward& step) {
  step.give(0, broadcast_to(div(kept_gradient(lines, step), count(lines, step)), step.shape(0)));
}

void total_of_numbers(const Reduce& lines, Backward& step) {
  step.give(0, where(unary(kIsnan, step.input(0)), 0.0, kept_gradient(lines, step)));
}

void average_of_numbers(const Reduce& lines, Backward& step) {
  const Tensor x = step.input(0);
  give_evenly(lines, step, binary(kEq, x, x));
}

// Ties share the gradient. A result that is NaN came from the NaNs.
void extreme(const Reduce& lines, Backward& step) {
  const Tensor& x = step.input(0);
  give_evenly(lines, step, isclose(x, kept(lines, step, step.result()), 0, 0, true));
}

// The product of the other elements, found without dividing by zero.
void product(const Reduce& lines, Backward& step) {
  const Tensor x = step.input(0);
  const Tensor is_zero = binary(kEq, x, 0.0);
  const Tensor factors = where(is_zero, 1.0, x);
  const Tensor has_other_zero = binary(kGt, reduce_alike(lines, Reduction::kSum, is_zero), is_zero);
  give_scaled(lines, step, where(has_other_zero, 0.0, div(reduce_alike(lines, Reduction::kProd, factors), factors)));
}

// The exponential would magnify the rounding of a 16-bit result, so that is computed again.
void log_sum_exp(const Reduce& lines, Backward& step) {
  const Tensor x = step.input(0);
  const bool was_rounded = is_half(step.stored_input(0).dtype());
  const Tensor result = was_rounded ? reduce_alike(lines, Reduction::kLogsumexp, x) : kept(lines, step, step.result());
  give_scaled(lines, step, unary(kExp, sub(x, result)));
}

// Where the result is zero it has a kink, and the gradient is zero.
void give_over_result(const Reduce& lines, const Backward& step, const Tensor& numerator) {
  const Tensor result = step.result();
  step.give(0, mul(numerator, kept(lines, step, where(result, div(step.gradient(), result), 0.0))));
}

Tensor half_variance_slope(const Reduce& lines, const Backward& step) {
  const Tensor& x = step.input(0);
  return div(sub(x, reduce_alike(lines, Reduction::kMean, x)), std::max(count(lines, step) - lines.correction, 0.0));
}

void euclidean_norm(const Reduce& lines, Backward& step) { give_over_result(lines, step, step.input(0)); }

void variance(const Reduce& lines, Backward& step) {
  give_scaled(lines, step, mul(half_variance_slope(lines, step), 2.0));
}

void deviation(const Reduce& lines, Backward& step) { give_over_result(lines, step, half_variance_slope(lines, step)); }

}  // namespace

Rule<Reduce> rule_of(const Reduce& primitive) {
  switch (primitive.reduction) {
    case Reduction::kSum: return {"sum", total};
    case Reduction::kMean: return {"mean", average};
    case Reduction::kNansum: return {"nansum", total_of_numbers, {kInput0}};
    case Reduction::kNanmean: return {"nanmean", average_of_numbers, {kInput0}};
    case Reduction::kProd: return {"prod", product, {kInput0}};
    case Reduction::kMin:
    case Reduction::kMax:
    case Reduction::kNanmin:
    case Reduction::kNanmax: return {"extreme", extreme, {kInput0 | kResult}};
    case Reduction::kLogsumexp: return {"logsumexp", log_sum_exp, {kInput0 | kResult}};
    case Reduction::kNorm: return {"norm", euclidean_norm, {kInput0 | kResult}};
    case Reduction::kVariance: return {"var", variance, {kInput0}};
    case Reduction::kDeviation: return {"std", deviation, {kInput0 | kResult}};
    // These are flat wherever they have a slope.
    case Reduction::kArgmin:
    case Reduction::kArgmax:
    case Reduction::kAny:
    case Reduction::kAll:
    case Reduction::kCountNonzero: return {"count", [](const Reduce&, Backward&) {}};
  }
}

}  // namespace ft::autograd
