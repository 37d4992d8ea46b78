#include "ops/shape/complex.h"

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/create/creation.h"
#include "ops/shape/copying.h"
#include "ops/shape/joining.h"
#include "ops/shape/views.h"

namespace ft {

Tensor as_pairs(const Tensor& z) {
  if (!is_complex(z.dtype())) fail(ErrorCode::kDtype, "needs a complex tensor, got {}", z.dtype());
  Layout layout = z.layout();
  for (int axis = 0; axis < z.rank(); ++axis) layout.strides[axis] *= 2;
  layout.shape.push_back(2);
  layout.strides.push_back(1);
  layout.offset *= 2;
  return record(primitives::Reinterpret{}, {z}, z.view_as(real_dtype(z.dtype()), layout));
}

Tensor from_pairs(const Tensor& x) {
  const int last = x.rank() - 1;
  if (last < 0 || x.dim(last) != 2) fail(ErrorCode::kShape, "needs shape [..., 2], got {}", x.shape());
  const DType dtype = complex_dtype(float_dtype(x.dtype()));
  Layout layout{x.shape().sub(0, last), x.strides().sub(0, last), x.offset() / 2};
  bool is_paired = x.dtype() == real_dtype(dtype) && x.strides()[last] == 1 && x.offset() % 2 == 0;
  for (int axis = 0; axis < last; ++axis) {
    is_paired = is_paired && (layout.strides[axis] % 2 == 0 || x.dim(axis) == 1);
    layout.strides[axis] /= 2;
  }
  if (!is_paired && x.size() != 0) return from_pairs(astype(x, real_dtype(dtype)));
  // A deferred tensor is seen only as its own dtype.
  x.settle();
  return record(primitives::Reinterpret{}, {x}, x.view_as(dtype, layout));
}

Tensor real(const Tensor& x) {
  require_numbers(x.dtype());
  return is_complex(x.dtype()) ? select(as_pairs(x), x.rank(), 0) : x;
}

Tensor imag(const Tensor& x) {
  require_numbers(x.dtype());
  return is_complex(x.dtype()) ? select(as_pairs(x), x.rank(), 1) : zeros(x.shape(), x.dtype());
}

Tensor complex(const Operand& re, const Operand& im) {
  const DType dtype = working_float(promote(re, im));
  std::array parts{re.to_tensor(dtype), im.to_tensor(dtype)};
  const Dims shape = broadcast_shapes(parts[0].shape(), parts[1].shape());
  for (Tensor& part : parts) part = broadcast_to(as_dtype(part, dtype), shape);
  return from_pairs(stack(parts, -1));
}

}  // namespace ft
