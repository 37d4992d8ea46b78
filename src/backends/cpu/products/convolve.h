#pragma once

#include <span>

#include "kernels/conv/window.h"
#include "kernels/gemm/epilogue.h"
#include "kernels/gemm/factor.h"
#include "primitives/products.h"

namespace ft::cpu {

// A convolution into a dense result that is not empty, from an x of the same dtype: float32 or float64.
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

// Each line of `filters` is an output's weights. `done`, unless it is empty, marks the images to leave out.
void convolve_filters(const ConvolutionJob& job, const kernels::Factor& filters, std::span<const uint8_t> done = {});

// The same, with a weight of any layout and dtype.
void convolve_plain(const ConvolutionJob& job, const Tensor& weight);

}  // namespace ft::cpu
