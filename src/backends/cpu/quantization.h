#pragma once

#include "core/tensor.h"
#include "kernels/quant/quantize.h"

namespace ft::cpu {

// The one scale and the one zero of integers of that dtype, as kernels take them. Either may be none.
kernels::Quantization quantization_of(const Tensor& scale, const Tensor& zero, DType integers);

}  // namespace ft::cpu
