#include "autograd/rules.h"
#include "ops/common/run.h"
#include "ops/math/elementwise.h"
#include "ops/shape/indexing.h"

namespace ft::autograd {
namespace {

// gradient * (one-hot - probabilities), in one pass over the logits.
void log_likelihood(const LogLikelihood& primitive, Backward& step) {
  const Tensor logs = step.input(1);
  // The derivative of expm1 is the product that this needs: g * exp(v).
  const Tensor part =
      run(Derivative{ElementOp::kExpm1, 0, {}}, std::array{unary(ElementOp::kNeg, step.gradient()), logs},
          Tensor::empty(logs.shape(), logs.dtype()));
  add_along_axis(part, step.input(2), step.gradient(), primitive.axis);
  step.give(0, part);
}

}  // namespace

Rule<LogLikelihood> rule_of(const LogLikelihood&) { return {"crossEntropy", log_likelihood, {kInput1 | kInput2}}; }

}  // namespace ft::autograd
