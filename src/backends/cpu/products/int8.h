// Convolutions in integer products.
#pragma once

#include <vector>

#include "backends/cpu/products/convolve.h"
#include "kernels/quant/int8.h"

namespace ft::cpu {

// For one group, in float32, with a scale for each image. It marks the images that it has done: one scale does not suit
// the others, whose results are left undefined.
std::vector<uint8_t> convolve_int8(const ConvolutionJob& job, const kernels::Int8Weights& weights);

// The same from a job's x as words, four channels of a group in each. The images' quantisations are `stride` apart.
void convolve_words(const ConvolutionJob& job, const Tensor& words, const kernels::Quantization* quantization,
                    size_t stride, const kernels::Int8Weights& weights, const kernels::IntegerOutput& output);

}  // namespace ft::cpu
