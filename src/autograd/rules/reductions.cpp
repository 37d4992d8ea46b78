#include "ops/reductions.h"

#include <algorithm>

#include "autograd/rule.h"
#include "ops/elementwise.h"
#include "ops/scans.h"
#include "ops/views.h"

namespace ft::autograd {
namespace {

using enum ElementOp;

AxisSet reduced_axes(const Backward& step) { return static_cast<AxisSet>(step.integer(0)); }

// The result or its gradient, in a shape that broadcasts against the input.
Tensor kept(const Backward& step, const Tensor& reduced) {
  return reshape(reduced, kept_shape(step.shape(0), reduced_axes(step)));
}

Tensor kept_gradient(const Backward& step) { return kept(step, step.gradient()); }

Tensor reduce_alike(const Backward& step, Reduction reduction, const Tensor& x) {
  return reduce(reduction, x, axes_in(reduced_axes(step)), true);
}

double count(const Backward& step) { return static_cast<double>(reduced_count(step.shape(0), reduced_axes(step))); }

void give_scaled(const Backward& step, const Tensor& slope) { step.give(0, mul(slope, kept_gradient(step))); }

void give_evenly(const Backward& step, const Tensor& chosen) {
  step.give(0, where(chosen, div(kept_gradient(step), reduce_alike(step, Reduction::kSum, chosen)), 0.0));
}

void total(Backward& step) { step.give(0, broadcast_to(kept_gradient(step), step.shape(0))); }

void average(Backward& step) { step.give(0, broadcast_to(div(kept_gradient(step), count(step)), step.shape(0))); }

void total_of_numbers(Backward& step) { step.give(0, where(unary(kIsnan, step.input(0)), 0.0, kept_gradient(step))); }

void average_of_numbers(Backward& step) {
  const Tensor x = step.input(0);
  give_evenly(step, binary(kEq, x, x));
}

// Ties share the gradient. A result that is NaN came from the NaNs.
void extreme(Backward& step) {
  const Tensor& x = step.input(0);
  give_evenly(step, isclose(x, kept(step, step.result()), 0, 0, true));
}

// The product of the other elements, found without dividing by zero.
void product(Backward& step) {
  const Tensor x = step.input(0);
  const Tensor is_zero = binary(kEq, x, 0.0);
  const Tensor factors = where(is_zero, 1.0, x);
  const Tensor has_other_zero = binary(kGt, reduce_alike(step, Reduction::kSum, is_zero), is_zero);
  give_scaled(step, where(has_other_zero, 0.0, div(reduce_alike(step, Reduction::kProd, factors), factors)));
}

// The exponential would magnify the rounding of a 16-bit result, so that is computed again.
void log_sum_exp(Backward& step) {
  const Tensor x = step.input(0);
  const bool was_rounded = is_half(step.stored_input(0).dtype());
  const Tensor result = was_rounded ? reduce_alike(step, Reduction::kLogsumexp, x) : kept(step, step.result());
  give_scaled(step, unary(kExp, sub(x, result)));
}

// Where the result is zero it has a kink, and the gradient is zero.
void give_over_result(const Backward& step, const Tensor& numerator) {
  const Tensor result = step.result();
  step.give(0, mul(numerator, kept(step, where(result, div(step.gradient(), result), 0.0))));
}

Tensor half_variance_slope(const Backward& step) {
  const Tensor& x = step.input(0);
  return div(sub(x, reduce_alike(step, Reduction::kMean, x)), std::max(count(step) - step.attribute(1), 0.0));
}

Tensor sums_from_end(const Tensor& x, int64_t axis) {
  return flip(scan(Scan::kSum, flip(x, Dims{axis}), axis), Dims{axis});
}

// Dividing by x serves all but the zeros, and of those only the first of a run changes any product.
void running_product(Backward& step) {
  const Tensor& x = step.input(0);
  const int64_t axis = step.integer(0);
  const Tensor is_zero = binary(kEq, x, 0.0);
  const Tensor is_first_zero = binary(kLogicalAnd, is_zero, binary(kEq, scan(Scan::kSum, is_zero, axis), 1.0));
  const Tensor skipping_it = scan(Scan::kProduct, where(is_first_zero, 1.0, x), axis);
  const Tensor elsewhere = div(sums_from_end(mul(step.gradient(), step.result()), axis), where(is_zero, 1.0, x));
  step.give(0, where(is_first_zero, sums_from_end(mul(step.gradient(), skipping_it), axis), elsewhere));
}

// Both forms of softmax give `weighted` less the probabilities times its sum.
void give_centred(const Backward& step, const Tensor& weighted, const Tensor& probabilities) {
  const Tensor shares = mul(probabilities, sum(weighted, Dims{step.integer(0)}, true));
  step.give(0, binary(kSub, weighted, shares, Out(shares)));
}

void softmax_rule(Backward& step) {
  const Tensor probabilities = step.result();
  give_centred(step, mul(step.gradient(), probabilities), probabilities);
}

constexpr Rule kRules[] = {
    {"sum", total},
    {"mean", average},
    {"nansum", total_of_numbers, {kInput0}},
    {"nanmean", average_of_numbers, {kInput0}},
    {"prod", product, {kInput0}},
    {"extreme", extreme, {kInput0 | kResult}},
    {"logsumexp", log_sum_exp, {kInput0 | kResult}},
    {"norm", [](Backward& step) { give_over_result(step, step.input(0)); }, {kInput0 | kResult}},
    {"var", [](Backward& step) { give_scaled(step, mul(half_variance_slope(step), 2.0)); }, {kInput0}},
    {"std", [](Backward& step) { give_over_result(step, half_variance_slope(step)); }, {kInput0 | kResult}},
    {"cumsum", [](Backward& step) { step.give(0, sums_from_end(step.gradient(), step.integer(0))); }},
    {"cumprod", running_product, {kInput0 | kResult}},
    {"softmax", softmax_rule, {kResult}},
    {"logSoftmax", [](Backward& step) { give_centred(step, step.gradient(), unary(kExp, step.result())); }, {kResult}},
};
const RuleFamily kFamily(kRules);

}  // namespace
}  // namespace ft::autograd
