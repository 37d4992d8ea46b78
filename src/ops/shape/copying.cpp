#include "ops/shape/copying.h"

#include "core/copy.h"
#include "ops/common/run.h"
#include "ops/fusion/deferral.h"
#include "ops/shape/views.h"

namespace ft {

Tensor astype(const Tensor& x, DType dtype) {
  const bool is_deferred = fusion::defers({&x, 1}, x.shape(), dtype);
  return record(primitives::Copy{}, {x},
                is_deferred ? fusion::defer({primitives::Step::Kind::kCast, dtype}, {&x, 1}, x.shape(), dtype)
                            : copy_of(x, dtype));
}

Tensor clone(const Tensor& x) { return astype(x, x.dtype()); }

Tensor as_dtype(const Tensor& x, DType dtype) { return x.dtype() == dtype ? x : astype(x, dtype); }

Tensor contiguous(const Tensor& x) { return x.is_contiguous() && !x.is_read_only() ? reshape(x, x.shape()) : clone(x); }

void assign(const Tensor& target, const Operand& value) {
  Tensor source = value.to_tensor(target.dtype());
  // Integers have no gradient to lose.
  if (is_inexact(target.dtype())) refuse_recorded_value(source);
  target.begin_write();
  // As in NumPy, a source may have extra leading axes of size one.
  while (source.rank() > target.rank() && source.dim(0) == 1) source = select(source, 0, 0);
  copy(target, source);
}

void assign_at(const Tensor& target, const Dims& index, const Operand& value) {
  if (index.size() > target.rank()) fail_index_length(index, target.shape());
  target.begin_write();
  assign(target.view(target.layout().at(index)), value);
}

}  // namespace ft
