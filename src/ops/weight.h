#pragma once

#include "core/tensor.h"
#include "kernels/gemm/int8.h"

namespace ft {

// A layer's weight of shape [outputs, channels, taps...]: a tensor, or a snapshot that `pack` made.
class Weight {
 public:
  Weight(const Tensor& tensor, bool is_packed) : tensor_(tensor), is_packed_(is_packed) {}

  bool is_packed() const { return is_packed_; }
  // For a snapshot, its bytes.
  const Tensor& tensor() const { return tensor_; }
  const Dims& shape() const;
  // int8 for a quantised snapshot.
  DType dtype() const;
  bool is_quantized() const { return is_packed_ && dtype() == DType::kInt8; }

  // A snapshot's values as a tensor again. Quantised ones come back as float32.
  Tensor unpacked() const;
  // Only for a snapshot of floats.
  kernels::Factor panels() const;
  kernels::Int8Weights quantized() const;
  // How much each channel counts. Null unless it is a snapshot of float32 filters that are fit for that method.
  const float* winograd_scales() const;

 private:
  const Tensor& tensor_;
  bool is_packed_;
};

// A matrix as the kernels take it. It points to the tensor's memory.
kernels::Factor factor_of(const Tensor& matrix);

// A snapshot of a weight in the kernels' own layout. It keeps the weight's float dtype unless it quantises.
Tensor pack(const Tensor& weight, bool quantizes);

}  // namespace ft
