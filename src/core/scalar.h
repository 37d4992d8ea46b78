#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <string_view>

#include "core/tensor.h"

namespace ft {

// A value as JavaScript has it: a boolean, a number, a bigint, a complex number or a string, whose bytes are borrowed.
class Scalar {
 public:
  Scalar() = default;
  Scalar(double value) : dtype_(DType::kFloat64), number_(value) {}
  Scalar(int value) : Scalar(static_cast<double>(value)) {}
  explicit Scalar(int64_t value) : dtype_(DType::kInt64), integer_(value) {}
  explicit Scalar(uint64_t value)
      : dtype_(value > INT64_MAX ? DType::kUint64 : DType::kInt64), integer_(static_cast<int64_t>(value)) {}
  explicit Scalar(std::same_as<bool> auto value) : dtype_(DType::kBool), integer_(value ? 1 : 0) {}
  Scalar(double re, double im) : dtype_(DType::kComplex128), parts_{re, im} {}
  explicit Scalar(std::string_view value) : dtype_(DType::kString), text_(value) {}

  // The element of that dtype at `element`. 64-bit integers become bigints.
  static Scalar load(const void* element, DType dtype);

  // Fractions convert as in a cast, but an integer that the dtype cannot hold is a DTYPE error.
  void store(void* element, DType dtype) const;
  Tensor to_tensor(DType dtype) const;
  // What a number would be once stored in that dtype, and loaded again.
  Scalar converted(DType dtype) const;
  // Whether the dtype has this very value, or for a float dtype one that has not been rounded to zero or infinity.
  bool is_held_by(DType dtype) const;

  // The dtype that holds the value exactly: bool, float64, int64, uint64, complex128 or string.
  DType exact_dtype() const { return dtype_; }
  // The dtype of a tensor made from this alone.
  DType inferred_dtype() const {
    return is_number() ? DType::kFloat32 : dtype_ == DType::kComplex128 ? DType::kComplex64 : dtype_;
  }
  bool is_number() const { return dtype_ == DType::kFloat64; }
  // NaN and the infinities count as fractions.
  bool is_fraction() const;

  // A DTYPE error for a complex number or a string.
  double number() const;
  // For anything but a fraction or a string. A uint64 gives its bits.
  int64_t integer() const;
  std::string_view text() const { return text_; }
  // Of a complex number.
  const std::array<double, 2>& parts() const { return parts_; }

 private:
  bool fits(DType dtype) const;

  DType dtype_ = DType::kBool;
  union {
    int64_t integer_ = 0;
    double number_;
    std::array<double, 2> parts_;
    std::string_view text_;
  };
};

// The value of a float dtype that is next to `value`, once that is rounded to it.
double next_float(double value, bool rises, DType dtype);

}  // namespace ft
