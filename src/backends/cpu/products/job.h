#pragma once

#include "kernels/conv/window.h"
#include "kernels/gemm/epilogue.h"
#include "primitives/products.h"

namespace ft::cpu {

// A convolution into a dense result that is not empty, from an x of the same dtype: float32 or float64. The layers
// on integers have dtypes of their own.
struct ConvolutionJob {
  ConvolutionJob(const Tensor& sums, const Tensor& input, const primitives::Convolution& geometry,
                 const kernels::Epilogue& finish);

  const Tensor& result;
  const Tensor& x;
  const kernels::Epilogue& epilogue;
  kernels::PaddedPlane plane;
  size_t images;
  size_t groups;
  size_t channels;  // In a group, like the outputs.
  size_t outputs;
  size_t depth;
  size_t work;
};

}  // namespace ft::cpu
