// The strided driver: it runs dense kernels over tensors of any layout and dtype.
#pragma once

#include <span>

#include "core/tensor.h"
#include "kernels/map.h"

namespace ft {

// out = kernel(inputs...). Inputs are broadcast to the shape of `out`, and all are converted to and
// from the kernel's dtypes. Inputs may overlap `out`. `work` is the kernel's cost for an element,
// in the units of kWorkPerTask.
void map(const kernels::MapKernel& kernel, const Tensor& out, std::span<const Tensor> inputs, size_t work = 1);

// target = source, broadcast and converted, and right when the two overlap. Strings and numbers do
// not convert into each other.
void copy(const Tensor& target, const Tensor& source);

// A new contiguous tensor with the same values.
Tensor copy_of(const Tensor& source, DType dtype);

// `source` itself if it is contiguous and of that dtype, or else a copy that is.
Tensor dense(const Tensor& source, DType dtype);
inline Tensor dense(const Tensor& source) { return dense(source, source.dtype()); }

}  // namespace ft
