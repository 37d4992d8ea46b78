#pragma once

#include <optional>

#include "core/scalar.h"

namespace ft {

// Without a dtype, the value's own is inferred.
Tensor full(const Dims& shape, const Scalar& value, std::optional<DType> dtype);
// Zeros, or empty strings.
Tensor zeros(const Dims& shape, DType dtype);
// Without a dtype, bigints give int64 and numbers float32.
Tensor arange(const Scalar& start, const Scalar& stop, const Scalar& step, std::optional<DType> dtype);
Tensor linspace(double start, double stop, int64_t count, bool includes_stop, std::optional<DType> dtype);
// Ones on the diagonal that lies `offset` above the main one.
Tensor eye(int64_t rows, int64_t columns, int64_t offset, DType dtype);

}  // namespace ft
