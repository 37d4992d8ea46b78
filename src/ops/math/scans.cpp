#include "ops/math/scans.h"

#include <algorithm>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/math/elementwise.h"
#include "ops/shape/copying.h"
#include "ops/shape/views.h"

namespace ft {
Tensor scan(ScanOp op, const Tensor& x, std::optional<int64_t> axis, Out out) {
  if (!axis) return scan(op, reshape(x, {static_cast<int64_t>(x.size())}), 0, out);
  const int along = normalize_axis(*axis, x.rank());
  const DType dtype = out.widened(sum_dtype(x.dtype()));
  return out.finish(run(primitives::Scan{op, along}, {x}, Tensor::empty(x.shape(), dtype)));
}

Tensor diff(const Tensor& x, int64_t times, int64_t axis) {
  require_numbers(x.dtype());
  const int along = normalize_axis(axis, x.rank());
  if (times < 0) fail(ErrorCode::kArgument, "n must not be negative, got {}", times);
  if (times == 0 || times >= x.dim(along) || x.size() == 0) {
    return clone(narrow(x, along, 0, std::max<int64_t>(0, x.dim(along) - times)));
  }
  Tensor result = x;
  for (; times > 0; --times) {
    const int64_t count = result.dim(along) - 1;
    result = binary(x.dtype() == DType::kBool ? ElementOp::kNe : ElementOp::kSub, narrow(result, along, 1, count),
                    narrow(result, along, 0, count));
  }
  return result;
}

Tensor softmax(SoftmaxForm form, const Tensor& x, int64_t axis, Out out) {
  const DType dtype = out.widened(float_dtype(x.dtype()));
  const int along = normalize_axis(axis, x.rank());
  return out.finish(run(primitives::Softmax{form == SoftmaxForm::kLog, along}, {x}, Tensor::empty(x.shape(), dtype)));
}

}  // namespace ft
