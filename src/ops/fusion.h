#pragma once

#include <optional>
#include <string_view>

#include "kernels/elementwise.h"
#include "kernels/gemm/epilogue.h"
#include "ops/weight.h"

namespace ft {

// What `linear` and the convolutions do to their sums: activation(sums + bias + residual).
struct Fusion {
  Tensor bias;  // May be none, like the residual.
  Tensor residual;
  std::optional<std::string_view> activation;

  // Checks the shapes and the activation's name, and returns the dtype of the layer's result.
  DType check(const Tensor& x, const Weight& weight, int64_t outputs, const Dims& result_shape) const;

  // A gradient needs the value before the activation, so with one wanted only the bias is fused.
  bool needs_separate_steps(const Tensor& x, const Weight& weight) const;
  Fusion bias_only() const { return {bias, {}, {}}; }
  // The residual and the activation, as ordinary ops.
  Tensor finish_separately(const Tensor& biased) const;
};

// A fusion in the form that kernels take, and the memory that this points to.
class PreparedFusion {
 public:
  enum class Bias : uint8_t { kPerRow, kPerColumn };

  PreparedFusion(const Fusion& fusion, Bias bias, DType working, const Dims& result_shape);
  PreparedFusion(const PreparedFusion&) = delete;
  PreparedFusion& operator=(const PreparedFusion&) = delete;

  const kernels::Epilogue& epilogue() const { return epilogue_; }

 private:
  Tensor bias_;
  Tensor residual_;
  kernels::MapKernel activation_;
  kernels::Epilogue epilogue_;
};

// A weight as it is if kernels of that dtype can read it, and else converted.
Tensor readable_as(const Tensor& weight, DType working);
// Whether kernels of that dtype can use a snapshot without unpacking it.
bool is_usable_snapshot(const Weight& weight, DType working);

}  // namespace ft
