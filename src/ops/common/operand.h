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
  Operand(const Scalar& scalar) : list_(nullptr), scalar_(scalar) {}
  Operand(double number) : list_(nullptr), scalar_(number) {}
  // `leader` is the scalar in the list that would promote a tensor furthest.
  Operand(const Scalar& leader, const void* list, ListReader read) : list_(list), scalar_(leader) { read_list_ = read; }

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

  // The same for every list. A copy in each operand would make it larger, and every small op slower.
  static inline ListReader read_list_ = nullptr;

  const Tensor* tensor_ = nullptr;
  const void* list_;
  // This and `list_` are left unset beside a tensor: clearing them would be most of the code at each call of an op.
  union {
    Scalar scalar_;
  };
};

// A tensor for which JavaScript may also pass an integer, or a flat list of integers or booleans.
struct Indices {
  const Tensor& tensor;
};

}  // namespace ft
