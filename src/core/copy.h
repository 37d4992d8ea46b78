// Copies between tensors, and from the host's memory into them. None is recorded for gradients.
#pragma once

#include "base/function_ref.h"
#include "core/tensor.h"

namespace ft {

// A DTYPE error for a conversion of complex numbers to real ones. To bool, they convert.
void refuse_to_drop_imaginary(DType from, DType to);

// target = source, broadcast and converted, and right when the two overlap. Strings and numbers do
// not convert into each other.
void copy(const Tensor& target, const Tensor& source);

// A new contiguous tensor with the same values.
Tensor copy_of(const Tensor& source, DType dtype);

// `source` itself if it is contiguous and of that dtype, or else a copy that is.
Tensor dense(const Tensor& source, DType dtype);
inline Tensor dense(const Tensor& source) { return dense(source, source.dtype()); }

// A new tensor, whose elements `fill` writes on the host, in row-major order.
Tensor from_host(const Dims& shape, DType dtype, FunctionRef<void(void* elements)> fill);

// A new vector, which `fill` writes in blocks of numbers of the dtype `exact`. Each is then converted once.
Tensor converted_from_host(int64_t size, DType dtype, DType exact,
                           FunctionRef<void(void* block, size_t first, size_t count)> fill);

}  // namespace ft
