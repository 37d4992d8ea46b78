// The normalising layers. A weight or a bias may be none. The result has x's float dtype.
#pragma once

#include <array>
#include <optional>

#include "core/tensor.h"

namespace ft {

// Over the last axes that `normalized_shape`, or else the weight or the bias, spans; or the last.
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                  const std::optional<Dims>& normalized_shape, double eps);
Tensor rms_norm(const Tensor& x, const Tensor& weight, const std::optional<Dims>& normalized_shape,
                std::optional<double> eps);
Tensor group_norm(const Tensor& x, int64_t groups, const Tensor& weight, const Tensor& bias, double eps);
// In training, the running mean and variance may be none, and are otherwise updated in place.
Tensor batch_norm(const Tensor& x, const Tensor& mean, const Tensor& variance, const Tensor& weight, const Tensor& bias,
                  bool is_training, double momentum, double eps);
Tensor normalize(const Tensor& x, double order, int64_t axis, double eps);
Tensor cosine_similarity(const Tensor& a, const Tensor& b, int64_t axis, double eps);

// They all end in the rule "normalization": inputs {x, weight, bias, mean, variance}, which have
// one dtype, and attributes {kind, count, eps}.
enum class NormKind : uint8_t { kLayer, kRms, kLength, kGroup, kBatch };

struct NormSettings {
  NormKind kind;
  int64_t count;  // Of the groups for kGroup, and else of the last axes.
  double eps;
};

struct NormInputs {
  Tensor x;
  Tensor weight;
  Tensor mean;
  Tensor variance;
};

// The gradients of x, the weight and the bias. The last two are flat.
std::array<Tensor, 3> normalization_backward(const Tensor& gradient, const NormInputs& inputs,
                                             const NormSettings& settings);

}  // namespace ft
