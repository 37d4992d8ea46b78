#include "ops/math/scans.h"

#include "autograd/rules.h"
#include "ops/math/elementwise.h"
#include "ops/math/reductions.h"
#include "ops/shape/views.h"

namespace ft::autograd {
namespace {

using enum ElementOp;

Tensor sums_from_end(const Tensor& x, int64_t axis) {
  return flip(scan(ScanOp::kSum, flip(x, Dims{axis}), axis), Dims{axis});
}

void running_sum(const Scan& primitive, Backward& step) {
  step.give(0, sums_from_end(step.gradient(), primitive.axis));
}

// Dividing by x serves all but the zeros, and of those only the first of a run changes any product.
void running_product(const Scan& primitive, Backward& step) {
  const Tensor& x = step.input(0);
  const int64_t axis = primitive.axis;
  const Tensor is_zero = binary(kEq, x, 0.0);
  const Tensor is_first_zero = binary(kLogicalAnd, is_zero, binary(kEq, scan(ScanOp::kSum, is_zero, axis), 1.0));
  const Tensor skipping_it = scan(ScanOp::kProduct, where(is_first_zero, 1.0, x), axis);
  const Tensor elsewhere = div(sums_from_end(mul(step.gradient(), step.result()), axis), where(is_zero, 1.0, x));
  step.give(0, where(is_first_zero, sums_from_end(mul(step.gradient(), skipping_it), axis), elsewhere));
}

// Both forms of softmax give `weighted` less the probabilities times its sum.
void give_centred(const Backward& step, int axis, const Tensor& weighted, const Tensor& probabilities) {
  const Tensor shares = mul(probabilities, sum(weighted, Dims{axis}, true));
  step.give(0, binary(kSub, weighted, shares, Out(shares)));
}

void softmax_rule(const Softmax& primitive, Backward& step) {
  const Tensor probabilities = step.result();
  give_centred(step, primitive.axis, mul(step.gradient(), probabilities), probabilities);
}

void log_softmax_rule(const Softmax& primitive, Backward& step) {
  give_centred(step, primitive.axis, step.gradient(), unary(kExp, step.result()));
}

}  // namespace

Rule<Scan> rule_of(const Scan& primitive) {
  if (primitive.op == ScanOp::kSum) return {"cumsum", running_sum};
  return {"cumprod", running_product, {kInput0 | kResult}};
}

Rule<Softmax> rule_of(const Softmax& primitive) {
  if (primitive.takes_log) return {"logSoftmax", log_softmax_rule, {kResult}};
  return {"softmax", softmax_rule, {kResult}};
}

}  // namespace ft::autograd
