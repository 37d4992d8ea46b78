// What ops take besides tensors.
#pragma once

#include "core/scalar.h"

namespace ft {

// A borrowed tensor, or a scalar, which has no dtype until it meets a tensor.
class Operand {
 public:
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  Operand(const Scalar& scalar) : scalar_(scalar) {}
  Operand(double number) : scalar_(number) {}

  bool is_tensor() const { return tensor_ != nullptr; }
  const Tensor& tensor() const { return *tensor_; }
  const Scalar& scalar() const { return scalar_; }

  // A tensor as it is, whatever its dtype, or the scalar as a tensor of `dtype`.
  Tensor to_tensor(DType dtype) const { return is_tensor() ? *tensor_ : scalar_.to_tensor(dtype); }

 private:
  const Tensor* tensor_ = nullptr;
  // Left unset beside a tensor: clearing it would be most of the code at each call of an op.
  union {
    Scalar scalar_;
  };
};

// A tensor for which JavaScript may also pass an integer, or a flat list of integers or booleans.
struct Indices {
  const Tensor& tensor;
};

}  // namespace ft
