#pragma once

#include "base/specs/element_op.h"
#include "kernels/map/map.h"

namespace ft::kernels {

// As element_kernel, for an op that has the trait kComplex. All but the commonest work in complex128.
MapKernel complex_kernel(ElementOp op, DType dtype);

}  // namespace ft::kernels
