#include "autograd/optimizers.h"

#include <cmath>

#include "autograd/pass.h"
#include "base/parallel.h"
#include "core/map.h"
#include "kernels/optimizers.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/reductions.h"

namespace ft::autograd {
namespace {

// The time of one element's update, in additions.
constexpr size_t kUpdateWork = 3;

bool update_leaf(const Tensor& leaf, const Tensor& first_moment, const Tensor& second_moment,
                 FunctionRef<void(const kernels::UpdateArrays&, size_t, size_t)> update) {
  if (!gradient_of(leaf)) return false;
  const GradDisabled disabled;
  const DType dtype = working_float(leaf.dtype());
  const Tensor gradient = dense(gradient_of(leaf), dtype);
  const Tensor values = dense(leaf, dtype);
  leaf.begin_write();
  const kernels::UpdateArrays arrays{dtype, values.data(), gradient.data(),
                                     first_moment ? first_moment.data() : nullptr,
                                     second_moment ? second_moment.data() : nullptr};
  parallel_ranges(leaf.size(), kUpdateWork, [&](size_t first, size_t last) { update(arrays, first, last); });
  copy(leaf, values);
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
  const kernels::SgdStep step{rate, momentum, weight_decay, is_nesterov};
  return update_leaf(leaf, velocity, {}, [&](const auto&... part) { kernels::update(step, part...); });
}

bool adam_step(const Tensor& leaf, const Tensor& mean, const Tensor& square, double count, double rate, double beta1,
               double beta2, double epsilon, double weight_decay, bool is_decoupled) {
  const kernels::AdamStep step{.rate = rate / (1 - std::pow(beta1, count)),
                               .beta1 = beta1,
                               .beta2 = beta2,
                               .epsilon = epsilon,
                               .root_correction = 1 / std::sqrt(1 - std::pow(beta2, count)),
                               .weight_decay = is_decoupled ? 0 : weight_decay,
                               .shrinkage = is_decoupled ? 1 - rate * weight_decay : 1};
  return update_leaf(leaf, mean, square, [&](const auto&... part) { kernels::update(step, part...); });
}

double clip_gradient_norm(std::span<const Tensor> leaves, double limit, double order) {
  const auto norm_of = [&](const Tensor& x) { return item(norm(x, {}, false, order)).number(); };
  const Tensor norms = zeros({std::ssize(leaves)}, DType::kFloat64);
  double* next = norms.data<double>();
  for_each_gradient(leaves, [&](const Tensor& each) { *next++ = norm_of(dense(each, working_float(each.dtype()))); });
  const double total = norm_of(norms);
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

}  // namespace ft::autograd
