#include "ops/nn/embedding.h"

#include "base/error.h"
#include "ops/common/run.h"
#include "ops/math/elementwise.h"
#include "ops/math/reductions.h"
#include "ops/shape/copying.h"
#include "ops/shape/indexing.h"
#include "ops/shape/views.h"

namespace ft {

Tensor embedding(Indices indices, const Tensor& weight, std::optional<int64_t> padding_row) {
  if (weight.rank() != 2) fail(ErrorCode::kShape, "weight must be [count, depth], got shape {}", weight.shape());
  Tensor rows = take(weight, indices, 0);
  // `take` counts these from the end, but a negative token is a mistake, such as a label of -100.
  if (indices.tensor.size() != 0) {
    const Tensor lowest = reduce(Reduction::kMin, indices.tensor);
    require(binary(ElementOp::kGe, lowest, 0.0),
            {ErrorCode::kIndex, "index {} is out of range for {} rows", {lowest, weight.dim(0)}});
  }
  if (!padding_row) return rows;
  const Scalar padding(normalize_index(*padding_row, 0, weight.dim(0)));
  if (!rows.requires_grad()) return rows;
  const Tensor is_padding = binary(ElementOp::kEq, as_dtype(indices.tensor, DType::kInt64), padding);
  return where(expand_dims(is_padding, {-1}), rows.detached(), rows);
}

}  // namespace ft
