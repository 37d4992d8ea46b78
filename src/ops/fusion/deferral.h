// Between `begin` and `end`, element-wise ops are put off, until another op, a read or the end needs their results.
// Each chain of them then runs as one Fused.
#pragma once

#include "primitives/fused.h"

namespace ft::fusion {

// True during a call of an op that expects deferred operands, and may give deferred results. Any other gets its
// operands settled.
inline bool is_on = false;
// From `begin` to `end`, which do not nest.
inline bool has_begun = false;

// `is_users` if the code that runs meanwhile may write through typed arrays.
void begin(bool is_users);
// Settles every deferred tensor that is left.
void end();

// Whether to `defer` an op with such a result. If not, the operands have been settled.
bool decide(primitives::TensorList operands, const Dims& shape, DType dtype, bool has_out);
inline bool defers(primitives::TensorList operands, const Dims& shape, DType dtype, bool has_out = false) {
  return is_on && decide(operands, shape, dtype, has_out);
}

// The result of a kCast, kMap or kSelect, which it does not record for gradients.
Tensor defer(const primitives::Step& step, primitives::TensorList operands, const Dims& shape, DType dtype);

// Runs a reduction of a tensor that is deferred.
void reduce(const primitives::Reduce& reduce, const Tensor& x, const Tensor& result);

}  // namespace ft::fusion
