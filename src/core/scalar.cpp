#include "core/scalar.h"

#include <cmath>

#include "base/error.h"
#include "base/shared_bytes.h"
#include "core/copy.h"
#include "kernels/map/cast.h"

namespace ft {

Scalar Scalar::load(const void* element, DType dtype) {
  if (dtype == DType::kFloat32) return *static_cast<const float*>(element);
  switch (kind_of(dtype)) {
    case Kind::kString: return Scalar(static_cast<const SharedBytes*>(element)->view());
    case Kind::kBool: return Scalar(*static_cast<const uint8_t*>(element) != 0);
    case Kind::kInt:
    case Kind::kUint:
      if (dtype == DType::kInt64) return Scalar(*static_cast<const int64_t*>(element));
      if (dtype == DType::kUint64) return Scalar(*static_cast<const uint64_t*>(element));
      break;
    case Kind::kFloat: break;
    case Kind::kComplex: {
      Scalar both(0, 0);
      kernels::cast(&both.parts_, both.dtype_, element, dtype, 1);
      return both;
    }
  }
  double value = 0;
  kernels::cast(&value, DType::kFloat64, element, dtype, 1);
  return value;
}

Scalar Scalar::converted(DType dtype) const {
  alignas(kMaxWidth) std::byte element[kMaxWidth];
  store(element, dtype);
  return load(element, dtype);
}

bool Scalar::is_fraction() const { return is_number() && number_ - std::floor(number_) != 0; }

double Scalar::number() const {
  if (is_number()) return number_;
  if (dtype_ == DType::kString) fail(ErrorCode::kDtype, "needs a number, got a string");
  if (is_complex(dtype_)) fail(ErrorCode::kDtype, "needs a real number, got a complex one");
  return dtype_ == DType::kUint64 ? static_cast<double>(static_cast<uint64_t>(integer_))
                                  : static_cast<double>(integer_);
}

int64_t Scalar::integer() const {
  if (!is_number()) return integer_;
  return number_ >= 0x1p63 ? INT64_MAX : number_ <= -0x1p63 ? INT64_MIN : static_cast<int64_t>(number_);
}

bool Scalar::fits(DType dtype) const {
  const bool is_signed = kind_of(dtype) == Kind::kInt;
  const int bits = static_cast<int>(width_of(dtype)) * 8 - (is_signed ? 1 : 0);
  if (!is_number() && width_of(dtype) == 8) return is_signed ? dtype_ != DType::kUint64 : number() >= 0;
  const double limit = 2 * static_cast<double>(uint64_t{1} << (bits - 1));
  return number() < limit && number() >= (is_signed ? -limit : 0);
}

bool Scalar::is_held_by(DType dtype) const {
  // A mix of strings and numbers is for `store` to refuse.
  if (dtype == DType::kString || dtype_ == DType::kString) return true;
  if (is_complex(dtype)) return is_complex(dtype_) || is_held_by(real_dtype(dtype));
  if (dtype == DType::kBool) return number() == 0 || number() == 1;
  if (is_integer(dtype)) return !is_fraction() && fits(dtype);
  const double rounded = converted(dtype).number();
  return std::isinf(rounded) == std::isinf(number()) && (rounded == 0) == (number() == 0);
}

void Scalar::store(void* element, DType dtype) const {
  if ((dtype == DType::kString) != (dtype_ == DType::kString)) {
    fail(ErrorCode::kDtype, "cannot store a {} in a {} tensor", dtype == DType::kString ? "number" : "string", dtype);
  }
  refuse_to_drop_imaginary(dtype_, dtype);
  if (dtype == DType::kString) {
    *static_cast<SharedBytes*>(element) = SharedBytes(text_);
  } else if (dtype == DType::kFloat32 && is_number()) {
    *static_cast<float*>(element) = static_cast<float>(number_);
  } else if (is_integer(dtype) && !is_fraction() && !fits(dtype)) {
    fail(ErrorCode::kDtype, "{} does not fit in {}",
         dtype_ == DType::kInt64 ? MessagePart(integer_) : MessagePart(number()), dtype);
  } else {
    kernels::cast(element, dtype, &integer_, dtype_, 1);
  }
}

Tensor Scalar::to_tensor(DType dtype) const {
  return from_host({}, dtype, [&](void* element) { store(element, dtype); });
}

double next_float(double value, bool rises, DType dtype) {
  uint64_t bits = 0;
  Scalar(value).store(&bits, dtype);
  const uint64_t sign = uint64_t{1} << (8 * width_of(dtype) - 1);
  if ((bits & ~sign) == 0) bits = rises ? 0 : sign;
  // The bits of a float's magnitude count up through its values.
  bits = ((bits & sign) == 0) == rises ? bits + 1 : bits - 1;
  return Scalar::load(&bits, dtype).number();
}

}  // namespace ft
