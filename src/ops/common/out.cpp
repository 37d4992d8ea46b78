#include "ops/common/out.h"

#include "base/error.h"
#include "core/copy.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"

namespace ft {

DType Out::widened(DType dtype) const {
  DType wanted = tensor_ == nullptr ? dtype : tensor_->dtype();
  if (wanted == dtype || wanted == DType::kString || dtype == DType::kString) return dtype;
  if (!is_complex(dtype)) wanted = real_dtype(wanted);
  if (is_inexact(dtype)) return promote(dtype, wanted);
  const bool has_room = kind_rank(wanted) > kind_rank(dtype) || width_of(wanted) > width_of(dtype);
  if (!has_room || width_of(dtype) == 8) return dtype;
  const bool holds_operands = kind_of(wanted) == Kind::kInt || (is_integer(wanted) && kind_of(dtype) != Kind::kInt);
  return holds_operands ? wanted : DType::kInt64;
}

void Out::begin_write(const Dims& shape, DType dtype) const {
  const Tensor& out = *tensor_;
  if (out.shape() != shape)
    fail(ErrorCode::kShape, "out has shape {}, but the result has shape {}", out.shape(), shape);
  if (kind_rank(out.dtype()) < kind_rank(dtype) || (out.dtype() == DType::kString) != (dtype == DType::kString)) {
    fail(ErrorCode::kDtype, "out has dtype {}, which cannot hold a {} result", out.dtype(), dtype);
  }
  out.begin_write();
}

Tensor Out::target(const Dims& shape, DType dtype) const {
  if (tensor_ == nullptr || may_be_recorded_) return Tensor::empty(shape, dtype);
  begin_write(shape, dtype);
  return tensor_->dtype() == dtype ? *tensor_ : Tensor::empty(shape, dtype);
}

Tensor Out::dense_target(const Dims& shape, DType dtype, std::initializer_list<const Tensor*> inputs) const {
  Tensor result = target(shape, dtype);
  bool is_usable = result.is_contiguous();
  for (const Tensor* input : inputs) is_usable = is_usable && !(*input && input->may_overlap(result));
  return is_usable ? result : Tensor::empty(shape, dtype);
}

Tensor Out::finish(Tensor result) const {
  if (tensor_ == nullptr) return result;
  if (result.is_same(*tensor_)) {
    if (!wants_gradient({&result, 1})) return result;
    // Only this op can have linked `out` to the tape, or begin_write would have refused it.
    result.set_link(nullptr);
    fail_recorded_value();
  }
  refuse_recorded_value(result);
  begin_write(result.shape(), result.dtype());
  copy(*tensor_, result);
  return *tensor_;
}

}  // namespace ft
