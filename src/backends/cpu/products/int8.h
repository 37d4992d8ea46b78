// Layers that quantise their input, to meet an int8 weight in integer products.
#pragma once

#include "backends/cpu/products/convolve.h"
#include "kernels/quant/int8.h"

namespace ft::cpu {

// Into float32 sums, from dense float32 rows.
void multiply_int8(const Tensor& result, const Tensor& rows, const kernels::Int8Weights& weights,
                   const kernels::Epilogue& epilogue);

// For one group, in float32.
void convolve_int8(const ConvolutionJob& job, const kernels::Int8Weights& weights);

}  // namespace ft::cpu
