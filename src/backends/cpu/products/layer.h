// What `linear` and the convolutions share.
#pragma once

#include "kernels/gemm/epilogue.h"
#include "kernels/gemm/factor.h"
#include "primitives/products.h"

namespace ft::cpu {

// What a layer does to its sums, in the form that kernels take, and the memory that this points to.
class LayerEpilogue {
 public:
  enum class Bias : uint8_t { kPerRow, kPerColumn };

  LayerEpilogue(const primitives::LayerOperands& operands, const primitives::Activation* activation, Bias bias,
                const Tensor& sums);
  LayerEpilogue(const LayerEpilogue&) = delete;
  LayerEpilogue& operator=(const LayerEpilogue&) = delete;

  const kernels::Epilogue& get() const { return epilogue_; }

 private:
  Tensor bias_;
  Tensor residual_;
  kernels::MapKernel activation_;
  kernels::Epilogue epilogue_;
};

// A tensor as it is if products in that dtype can read it, and else converted.
Tensor readable_as(const Tensor& x, DType working);

// A matrix as the kernels take it. It points to the tensor's memory.
kernels::Factor factor_of(const Tensor& matrix);

// sums = epilogue(rows * weight), where each line of `weight` is an output's.
void multiply_rows(const Tensor& sums, const Tensor& rows, const kernels::Factor& weight,
                   const kernels::Epilogue& epilogue);

}  // namespace ft::cpu
