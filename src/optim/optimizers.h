// Updates of leaves from their `grad`, in place, by PyTorch's formulas. A leaf without one is skipped,
// and the result says whether it had one. Moments are contiguous, and of the leaf's working_float.
#pragma once

#include <span>

#include "core/tensor.h"

namespace ft::optim {

// `velocity` is none if there is no momentum.
bool sgd_step(const Tensor& leaf, const Tensor& velocity, double rate, double momentum, double weight_decay,
              bool is_nesterov);

// `count` numbers this update of the leaf, from one. `is_decoupled` makes it AdamW.
bool adam_step(const Tensor& leaf, const Tensor& mean, const Tensor& square, double count, double rate, double beta1,
               double beta2, double epsilon, double weight_decay, bool is_decoupled);

// Scales the gradients down until their norm, taken all together, is at most `limit`. Returns what it was.
double clip_gradient_norm(std::span<const Tensor> leaves, double limit, double order);
void clip_gradient_values(std::span<const Tensor> leaves, double limit);

}  // namespace ft::optim
