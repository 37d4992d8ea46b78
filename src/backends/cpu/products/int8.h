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

// The same from a job's x as words, four channels of a group in each. The images' quantisations are `stride` apart.
void convolve_words(const ConvolutionJob& job, const Tensor& words, const kernels::Quantization* quantization,
                    size_t stride, const kernels::Int8Weights& weights, const kernels::IntegerOutput& output);

}  // namespace ft::cpu
