#include "ops/common/promotion.h"

#include <algorithm>

#include "base/error.h"

namespace ft {
namespace {

[[noreturn]] void fail_strings() { fail(ErrorCode::kDtype, "needs numbers, got a string tensor"); }

[[noreturn]] void fail_complex(DType dtype) {
  fail(ErrorCode::kDtype, "is not defined for {}; take real(), imag() or abs()", dtype);
}

DType promote_mixed_integers(DType with_sign, DType without_sign) {
  if (width_of(with_sign) > width_of(without_sign)) return with_sign;
  if (without_sign == DType::kUint64)
    fail(ErrorCode::kDtype, "no dtype holds both uint64 and {}; convert one with astype()", with_sign);
  return without_sign == DType::kUint8 ? DType::kInt16 : without_sign == DType::kUint16 ? DType::kInt32 : DType::kInt64;
}

DType promote_with_scalar(DType dtype, const Scalar& scalar) {
  if (dtype == DType::kString || dtype == DType::kBool || scalar.exact_dtype() == DType::kString) {
    return promote(dtype, scalar.inferred_dtype());
  }
  if (is_complex(scalar.exact_dtype())) return complex_dtype(dtype);
  return is_integer(dtype) && scalar.is_fraction() ? DType::kFloat32 : dtype;
}

}  // namespace

int kind_rank(DType dtype) {
  switch (kind_of(dtype)) {
    case Kind::kString:
    case Kind::kBool: return 0;
    case Kind::kInt:
    case Kind::kUint: return 1;
    case Kind::kFloat: return 2;
    case Kind::kComplex: return 3;
  }
}

DType promote(DType a, DType b) {
  if (a == b) return a;
  if (a == DType::kString || b == DType::kString) fail(ErrorCode::kDtype, "cannot combine {} with {}", a, b);
  if (is_complex(a) || is_complex(b)) return std::max(complex_dtype(a), complex_dtype(b));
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
  const auto floating = std::ranges::find_if(tensors, [](const Tensor& each) { return is_inexact(each.dtype()); });
  DType result = (floating != tensors.end() ? *floating : tensors.front()).dtype();
  for (const Tensor& each : tensors) result = promote(result, each.dtype());
  return result;
}

Tensor tensor_beside(const Operand& operand, const Tensor* peer) {
  if (operand.is_tensor()) return operand.tensor();
  const DType own = operand.scalar().inferred_dtype();
  const bool follows = peer != nullptr && peer->dtype() != DType::kString && kind_rank(own) > 0;
  return operand.to_tensor(follows ? promote(*peer, operand) : own);
}

DType promote_to_compare(const Operand& a, const Operand& b) {
  const DType dtype = promote(a, b);
  const auto has_integers = [](const Operand& each) { return each.is_tensor() && is_integer(each.tensor().dtype()); };
  if (!is_inexact(dtype) || !(has_integers(a) || has_integers(b))) return dtype;
  if (is_complex(dtype)) return DType::kComplex128;
  const auto fits_float32 = [](const Operand& each) {
    if (each.is_tensor()) return precise_float(each.tensor().dtype()) != DType::kFloat64;
    return !each.any_scalar([](const Scalar& value) { return static_cast<float>(value.number()) != value.number(); });
  };
  return fits_float32(a) && fits_float32(b) ? DType::kFloat32 : DType::kFloat64;
}

DType float_dtype(DType dtype) {
  switch (kind_of(dtype)) {
    case Kind::kFloat: return dtype;
    case Kind::kString: fail_strings();
    case Kind::kComplex: fail_complex(dtype);
    case Kind::kBool:
    case Kind::kInt:
    case Kind::kUint: return DType::kFloat32;
  }
}

DType precise_float(DType dtype) {
  return is_integer(dtype) && width_of(dtype) >= 4 ? DType::kFloat64 : float_dtype(dtype);
}

DType sum_dtype(DType dtype) {
  switch (kind_of(dtype)) {
    case Kind::kComplex:
    case Kind::kFloat: return dtype;
    case Kind::kString: fail_strings();
    case Kind::kBool:
    case Kind::kInt: return DType::kInt64;
    case Kind::kUint: return DType::kUint64;
  }
}

DType working_float(DType dtype) { return lane_dtype(float_dtype(dtype)); }

void require_numbers(DType dtype) {
  if (dtype == DType::kString) fail_strings();
}

void require_reals(DType dtype) {
  require_numbers(dtype);
  require_ordered(dtype);
}

void require_ordered(DType dtype) {
  if (is_complex(dtype)) fail_complex(dtype);
}

void require_floats(DType dtype, const char* what) {
  if (!is_float(dtype)) fail(ErrorCode::kDtype, "{} must have a float dtype, got {}", what, dtype);
}

}  // namespace ft
