#include "autograd/rule.h"
#include "core/map.h"
#include "kernels/derivatives.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"

namespace ft::autograd {
namespace {

// gradient * (one-hot - probabilities), in one pass over the logits.
void chosen_log_probability(Backward& step) {
  const Tensor& logs = step.input(1);
  const Tensor part = Tensor::empty(logs.shape(), logs.dtype());
  // The derivative of expm1 is the product that this needs: g * exp(v).
  kernels::MapKernel scaled_exp = kernels::derivative_kernel(ElementOp::kExpm1, 0, logs.dtype());
  const ElementParameters unused{};
  scaled_exp.parameters = unused.data();
  map(scaled_exp, part, std::array{unary(ElementOp::kNeg, step.gradient()), logs}, 4);
  add_along_axis(part, step.input(2), step.gradient(), static_cast<int>(step.integer(0)));
  step.give(0, part);
}

constexpr Rule kRules[] = {{"_crossEntropy", chosen_log_probability, {kInput1 | kInput2}}};
const RuleFamily kFamily(kRules);

}  // namespace
}  // namespace ft::autograd
