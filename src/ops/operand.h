// What ops take, and the rules that decide the dtype of what they give.
#pragma once

#include <span>

#include "ops/scalar.h"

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
  Scalar scalar_;
};

// A tensor for which JavaScript may also pass an integer, or a flat list of integers or booleans.
struct Indices {
  const Tensor& tensor;
};

// The dtype that both convert to, or a DTYPE error.
DType promote(DType a, DType b);
DType promote(const Operand& a, const Operand& b);
// For one tensor or more.
DType promote(std::span<const Tensor> tensors);

// The dtype to compare them in. Where an integer meets a float, it is wide enough to round neither.
DType promote_to_compare(const Operand& a, const Operand& b);

// Bool and integers become float32; a string is a DTYPE error.
DType float_dtype(DType dtype);
// The same, but float64 for the integers that float32 would merge with their neighbours.
DType precise_float(DType dtype);
// The dtype that float arithmetic on `dtype` runs in: float64 for itself, and else float32.
DType working_float(DType dtype);

void require_numbers(DType dtype);
// `what` names the argument in the message.
void require_floats(DType dtype, const char* what);

// The optional `out` of an op. Ops compute into target(), and return finish() of that.
class Out {
 public:
  Out() = default;
  // A result that `may_be_recorded` for gradients is computed apart, so that refusing it leaves `out` as it was.
  explicit Out(const Tensor& tensor, bool may_be_recorded = false)
      : tensor_(tensor ? &tensor : nullptr), may_be_recorded_(may_be_recorded) {}

  explicit operator bool() const { return tensor_ != nullptr; }

  // The dtype to compute in, in place of `dtype`, so that nothing wraps or is rounded that `out` could hold.
  DType widened(DType dtype) const;

  // `out` if it has this dtype, and else a new tensor. For kernels that take any layout and overlap.
  Tensor target(const Dims& shape, DType dtype) const;
  // The same, but always contiguous, and apart from the inputs.
  Tensor dense_target(const Dims& shape, DType dtype, std::initializer_list<const Tensor*> inputs) const;
  // Returns `out`, after copying the result there unless it was computed there; or else the result.
  Tensor finish(Tensor result) const;

 private:
  void begin_write(const Dims& shape, DType dtype) const;

  const Tensor* tensor_ = nullptr;
  bool may_be_recorded_ = false;
};

}  // namespace ft
