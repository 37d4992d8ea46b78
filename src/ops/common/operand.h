// What ops take besides tensors.
#pragma once

#include "base/function_ref.h"
#include "core/scalar.h"

namespace ft {

// A borrowed tensor; or a scalar or a borrowed list of them, which has no dtype until it meets a tensor.
class Operand {
 public:
  using Visit = FunctionRef<void(const Scalar&)>;
  // Gives the shape of a nested list, and with `visit`, visits its scalars in row-major order.
  using ListReader = Dims (*)(const void* list, const Visit* visit);

  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  Operand(const Scalar& scalar) : scalar_(scalar), list_(nullptr) {}
  Operand(double number) : scalar_(number), list_(nullptr) {}
  // `leader` is the scalar in the list that would promote a tensor furthest.
  Operand(const Scalar& leader, const void* list, ListReader read) : scalar_(leader), list_(list), read_list_(read) {}

  bool is_tensor() const { return tensor_ != nullptr; }
  bool is_scalar() const { return tensor_ == nullptr && list_ == nullptr; }
  const Tensor& tensor() const { return *tensor_; }
  // Or a list's leader.
  const Scalar& scalar() const { return scalar_; }
  // For anything but a tensor.
  bool any_scalar(bool (*holds)(const Scalar&)) const;

  // A tensor as it is, whatever its dtype, or the scalars as a tensor of `dtype`.
  Tensor to_tensor(DType dtype) const;

 private:
  // Of a list.
  void for_each(Visit visit) const;

  const Tensor* tensor_ = nullptr;
  // Left unset beside a tensor: clearing it would be most of the code at each call of an op.
  union {
    Scalar scalar_;
  };
  // These too are unset where they do not apply.
  const void* list_;
  ListReader read_list_;
};

// A tensor for which JavaScript may also pass an integer, or a flat list of integers or booleans.
struct Indices {
  const Tensor& tensor;
};

}  // namespace ft
