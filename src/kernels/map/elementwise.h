#pragma once

#include <cstdint>

#include "base/specs/element_op.h"
#include "kernels/map/map.h"

namespace ft::kernels {

// The kernel for operands of a real `dtype`, which the op's traits must allow. It may work in a wider
// dtype: the strided driver converts.
MapKernel element_kernel(ElementOp op, DType dtype);

// out = a ? b : c, for a bool `a`.
MapKernel select_kernel(DType dtype);

}  // namespace ft::kernels
