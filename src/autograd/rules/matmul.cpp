#include "ops/matmul.h"

#include "autograd/rule.h"
#include "ops/views.h"

namespace ft::autograd {
namespace {

Tensor transposed(const Tensor& x) { return swap_axes(x, -1, -2); }

// The rows of all of x's matrices, as one matrix.
Tensor stacked_rows(const Tensor& x) { return reshape(x, {x.shape().sub(0, x.rank() - 1).product(), x.dim(-1)}); }

// The sum of left' * right over the batch. For a matrix that the whole batch shares, one deep product
// does that without a result for each member.
Tensor summed_product(const Tensor& left, const Tensor& right, bool is_shared) {
  return is_shared ? matmul(transposed(stacked_rows(left)), stacked_rows(right)) : matmul(transposed(left), right);
}

void product(Backward& step) {
  const Tensor& gradient = step.gradient();
  if (step.wants(0)) {
    step.give(0, summed_product(transposed(gradient), transposed(step.stored_input(1)), step.shape(0).size() == 2));
  }
  if (step.wants(1)) step.give(1, summed_product(step.stored_input(0), gradient, step.shape(1).size() == 2));
}

constexpr Rule kRules[] = {{"matmul", product, {kInput1, kInput0}}};
const RuleFamily kFamily(kRules);

}  // namespace
}  // namespace ft::autograd
