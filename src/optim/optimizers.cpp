#include "optim/optimizers.h"

#include <cmath>

#include "autograd/pass.h"
#include "core/copy.h"
#include "core/elements.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/create/creation.h"
#include "ops/math/elementwise.h"
#include "ops/math/reductions.h"
#include "ops/shape/views.h"

namespace ft::optim {
namespace {

using autograd::gradient_of;

template <class Update>
bool update_leaf(const Tensor& leaf, const Update& update, const typename Update::Operands& operands) {
  if (!operands[0]) return false;
  require_reals(leaf.dtype());
  const NoGrad unrecorded;
  leaf.begin_write();
  run(update, operands, leaf);
  return true;
}

void for_each_gradient(std::span<const Tensor> leaves, FunctionRef<void(const Tensor&)> visit) {
  for (const Tensor& leaf : leaves) {
    const Tensor gradient = gradient_of(leaf);
    if (gradient && gradient.size() != 0) visit(gradient);
  }
}

}  // namespace

bool sgd_step(const Tensor& leaf, const Tensor& velocity, double rate, double momentum, double weight_decay,
              bool is_nesterov) {
  const SgdStep step{rate, momentum, weight_decay, is_nesterov};
  return update_leaf(leaf, primitives::Sgd{step}, {gradient_of(leaf), velocity});
}

bool adam_step(const Tensor& leaf, const Tensor& mean, const Tensor& square, double count, double rate, double beta1,
               double beta2, double epsilon, double weight_decay, bool is_decoupled) {
  const AdamStep step{.rate = rate / (1 - std::pow(beta1, count)),
                      .beta1 = beta1,
                      .beta2 = beta2,
                      .epsilon = epsilon,
                      .root_correction = 1 / std::sqrt(1 - std::pow(beta2, count)),
                      .weight_decay = is_decoupled ? 0 : weight_decay,
                      .shrinkage = is_decoupled ? 1 - rate * weight_decay : 1};
  return update_leaf(leaf, primitives::Adam{step}, {gradient_of(leaf), mean, square});
}

double clip_gradient_norm(std::span<const Tensor> leaves, double limit, double order) {
  const Tensor norms = zeros({std::ssize(leaves)}, DType::kFloat64);
  int64_t count = 0;
  for_each_gradient(leaves, [&](const Tensor& each) {
    copy(select(norms, 0, count++), norm(dense(each, working_float(each.dtype())), {}, false, order));
  });
  const double total = item(norm(norms, {}, false, order)).number();
  // PyTorch's guard against a zero norm.
  const double scale = limit / (total + 1e-6);
  const auto shrink = [&](const Tensor& each) {
    binary(ElementOp::kMul, each, Scalar(scale).to_tensor(working_float(each.dtype())), Out(each));
  };
  if (scale < 1) for_each_gradient(leaves, shrink);
  return total;
}

void clip_gradient_values(std::span<const Tensor> leaves, double limit) {
  for_each_gradient(leaves, [&](const Tensor& each) { clip(each, -limit, limit, Out(each)); });
}

}  // namespace ft::optim
