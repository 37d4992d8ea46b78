#include "ops/operand.h"

#include <algorithm>

#include "base/error.h"
#include "core/map.h"
#include "ops/record.h"

namespace ft {
namespace {

// A result may be stored in a dtype of its own rank or a higher one.
int kind_rank(DType dtype) { return is_float(dtype) ? 2 : is_integer(dtype) ? 1 : 0; }

DType promote_mixed_integers(DType with_sign, DType without_sign) {
  if (width_of(with_sign) > width_of(without_sign)) return with_sign;
  switch (without_sign) {
    case DType::kUint8: return DType::kInt16;
    case DType::kUint16: return DType::kInt32;
    case DType::kUint32: return DType::kInt64;
    default: fail(ErrorCode::kDtype, "no dtype holds both uint64 and {}; convert one with astype()", with_sign);
  }
}

DType promote_with_scalar(DType dtype, const Scalar& scalar) {
  if (dtype == DType::kString || dtype == DType::kBool || scalar.exact_dtype() == DType::kString) {
    return promote(dtype, scalar.inferred_dtype());
  }
  return is_integer(dtype) && scalar.is_fraction() ? DType::kFloat32 : dtype;
}

}  // namespace

DType promote(DType a, DType b) {
  if (a == b) return a;
  if (a == DType::kString || b == DType::kString) fail(ErrorCode::kDtype, "cannot combine {} with {}", a, b);
  if (kind_rank(a) != kind_rank(b)) return kind_rank(a) > kind_rank(b) ? a : b;
  if (kind_of(a) != kind_of(b))
    return kind_of(a) == Kind::kInt ? promote_mixed_integers(a, b) : promote_mixed_integers(b, a);
  if (is_half(a) && is_half(b)) return DType::kFloat32;
  return width_of(a) > width_of(b) ? a : b;
}

DType promote(const Operand& a, const Operand& b) {
  if (a.is_tensor() && b.is_tensor()) return promote(a.tensor().dtype(), b.tensor().dtype());
  if (a.is_tensor()) return promote_with_scalar(a.tensor().dtype(), b.scalar());
  if (b.is_tensor()) return promote_with_scalar(b.tensor().dtype(), a.scalar());
  return promote(a.scalar().inferred_dtype(), b.scalar().inferred_dtype());
}

DType promote(std::span<const Tensor> tensors) {
  // Starting from a float keeps the answer from depending on the order.
  const auto floating = std::ranges::find_if(tensors, [](const Tensor& each) { return is_float(each.dtype()); });
  DType result = (floating != tensors.end() ? *floating : tensors.front()).dtype();
  for (const Tensor& each : tensors) result = promote(result, each.dtype());
  return result;
}

DType promote_to_compare(const Operand& a, const Operand& b) {
  const DType dtype = promote(a, b);
  const auto has_integers = [](const Operand& each) { return each.is_tensor() && is_integer(each.tensor().dtype()); };
  if (!is_float(dtype) || !(has_integers(a) || has_integers(b))) return dtype;
  const auto fits_float32 = [](const Operand& each) {
    return each.is_tensor() ? precise_float(each.tensor().dtype()) != DType::kFloat64
                            : static_cast<float>(each.scalar().number()) == each.scalar().number();
  };
  return fits_float32(a) && fits_float32(b) ? DType::kFloat32 : DType::kFloat64;
}

DType float_dtype(DType dtype) {
  require_numbers(dtype);
  return is_float(dtype) ? dtype : DType::kFloat32;
}

DType precise_float(DType dtype) {
  return is_integer(dtype) && width_of(dtype) >= 4 ? DType::kFloat64 : float_dtype(dtype);
}

DType working_float(DType dtype) { return float_dtype(dtype) == DType::kFloat64 ? dtype : DType::kFloat32; }

void require_numbers(DType dtype) {
  if (dtype == DType::kString) fail(ErrorCode::kDtype, "needs numbers, got a string tensor");
}

void require_floats(DType dtype, const char* what) {
  if (!is_float(dtype)) fail(ErrorCode::kDtype, "{} must have a float dtype, got {}", what, dtype);
}

DType Out::widened(DType dtype) const {
  const DType wanted = tensor_ == nullptr ? dtype : tensor_->dtype();
  if (wanted == dtype || wanted == DType::kString || dtype == DType::kString) return dtype;
  if (is_float(dtype)) return promote(dtype, wanted);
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
