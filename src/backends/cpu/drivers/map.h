// The strided driver: it runs dense kernels over tensors of any layout and dtype.
#pragma once

#include <span>

#include "core/tensor.h"
#include "kernels/map/map.h"

namespace ft::cpu {

// out = kernel(inputs...). Inputs are broadcast to the shape of `out`, and all are converted to and
// from the kernel's dtypes. Inputs may overlap `out`. `work` is the kernel's cost for an element,
// in the units of kWorkPerTask.
void map(const kernels::MapKernel& kernel, const Tensor& out, std::span<const Tensor> inputs, size_t work = 1);

// Fills `ready` with what to read in place of each input: itself, or a copy if writing `out` could change it before it
// is read. A large transposed one may be put in `out`, since staged tiles are too small to read it fast.
void prepare_inputs(const Tensor& out, std::span<const Tensor> inputs, Tensor* ready, bool may_use_out = true);

// `map` without a kernel: what `copy` comes to on the host.
void copy_tiled(const Tensor& target, const Tensor& source);

}  // namespace ft::cpu
