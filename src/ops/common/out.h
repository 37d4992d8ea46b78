#pragma once

#include <initializer_list>

#include "core/tensor.h"

namespace ft {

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

  // `out` if it has this dtype, and else a new tensor. For primitives that take any layout and overlap.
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
