#pragma once

#include <optional>
#include <string_view>

#include "ops/nn/packing.h"
#include "primitives/products.h"

namespace ft {

// What `linear` and the convolutions do to their sums: activation(sums + bias + residual).
struct Fusion {
  Tensor bias;  // May be none, like the residual.
  Tensor residual;
  std::optional<std::string_view> activation;

  // Checks the shapes and the activation's name, and returns the dtype of the layer's result.
  DType check(const Tensor& x, const LayerWeight& weight, int64_t outputs, const Dims& result_shape) const;

  // A gradient needs the value before the activation, so with one wanted only the bias is fused.
  bool needs_separate_steps(const Tensor& x, const LayerWeight& weight) const;
  // Null for none.
  const primitives::Activation* find_activation() const;
  Fusion bias_only() const { return {bias, {}, {}}; }
  // The residual and the activation, as ordinary ops.
  Tensor finish_separately(const Tensor& biased) const;
};

}  // namespace ft
