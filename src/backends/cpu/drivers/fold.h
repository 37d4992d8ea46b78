// The strided driver of reductions: it runs the kernels of kernels/reduce/fold.h over any axes of any layout.
#pragma once

#include "backends/cpu/drivers/program.h"
#include "core/tensor.h"
#include "kernels/reduce/fold.h"

namespace ft::cpu {

// Folds each line of x, taken as `lanes`, into an element of `result`: a contiguous tensor apart from x, with one
// element for each index of the axes that are not in the bit set `axes`. `centres` is like it, for the folds that
// have them; for kSumOfSquares, none stands for zeros. Positions count row-major through the folded axes, and must fit
// int32. With a `source`, x is a view of that program's result, which has no memory. The bits are the same as if it
// had.
void fold(kernels::Fold op, DType lanes, const Tensor& result, const Tensor& x, uint32_t axes,
          const Tensor& centres = {}, const Program* source = nullptr);

}  // namespace ft::cpu
