// The normalising layers. A weight or a bias may be none. The result has x's float dtype.
#pragma once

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

}  // namespace ft
