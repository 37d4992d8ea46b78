#include "ops/shape/joining.h"

#include <vector>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

Tensor concat_changed(std::span<const Tensor> parts, int64_t axis, FunctionRef<Tensor(const Tensor&)> change) {
  std::vector<Tensor> changed(parts.size());
  for (size_t index = 0; index < parts.size(); ++index) changed[index] = change(parts[index]);
  return concat(changed, axis);
}

}  // namespace

Tensor concat(std::span<const Tensor> parts, std::optional<int64_t> axis) {
  if (parts.empty()) fail(ErrorCode::kArgument, "needs at least one tensor");
  if (!axis) return concat_changed(parts, 0, [](const Tensor& part) { return reshape(part, {-1}); });
  const Dims& first = parts.front().shape();
  const int along = normalize_axis(*axis, first.size());
  int64_t length = 0;
  for (const Tensor& part : parts) {
    if (part.rank() != first.size() || part.shape().with(along, first[along]) != first) {
      fail(ErrorCode::kShape, "shapes {} and {} must be equal except on axis {}", first, part.shape(), along);
    }
    length += part.dim(along);
  }
  return run(primitives::Concat{along}, parts, Tensor::empty(first.with(along, length), promote(parts)));
}

Tensor stack(std::span<const Tensor> parts, int64_t axis) {
  return concat_changed(parts, axis, [&](const Tensor& part) {
    if (part.shape() != parts.front().shape()) {
      fail(ErrorCode::kShape, "shapes {} and {} must be equal", parts.front().shape(), part.shape());
    }
    return expand_dims(part, {axis});
  });
}

}  // namespace ft
